#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <set>
#include <unordered_map>

#include "replay/run/worker/api.hpp"
#include "replay/run/worker/channel.hpp"

namespace clr::worker {

struct Job;
using JobRef = std::shared_ptr<Job>;

/// Launches in a row on an in-order queue that have no event. The next job of the queue stands for them.
struct Group {
  uint64_t launches = 0;
  CommandNumber first = 0;
  CommandNumber last = 0;

  bool spans(CommandNumber number) const { return launches > 0 && first <= number && number <= last; }
};

struct Queue {
  Owned<cl_command_queue> handle;
  bool in_order = true;
  std::map<uint64_t, JobRef> open;  ///< By sequence.
  std::weak_ptr<Job> fence;         ///< What every later command waits for.
  uint64_t submitted = 0;
  Group group;
};
using QueueRef = std::shared_ptr<Queue>;

/// An enqueued command or a user event.
struct Job {
  CommandNumber number = 0;
  uint64_t sequence = 0;
  uint64_t place_in_queue = 0;
  QueueRef queue;
  Owned<cl_event> event;
  std::vector<std::weak_ptr<Job>> after;
  std::set<Id> gates;  ///< The user events, not yet set, that hold it back.
  Group group;
  bool is_launch = false;
  bool done = false;
  bool aborted = false;
  std::function<void()> on_completion;
  std::shared_ptr<void> storage;
  uint64_t stored_bytes = 0;
  uint64_t issued_at = 0;  ///< Only if times are wanted.
};

/// The commands in flight. Waiting goes launch by launch through what the wait covers anyway, so that a hang or a
/// failure is pinned on the right one, and the timeout applies to each. A job that a user event holds back is never
/// waited for: only a later step can set the event, so no trace, however cut or rewritten, can deadlock the worker.
class Jobs {
 public:
  explicit Jobs(Channel& channel) : channel_(channel) {}

  /// A job that is not yet enqueued. With `after_all` it waits for every earlier command of its queue.
  JobRef prepare(CommandNumber number, const QueueRef& queue, const std::vector<JobRef>& waits, bool after_all);
  /// Waits for the launches that the job depends on.
  void approach(Job& job);
  /// With `fence`, every later command of its queue waits for it.
  void submitted(const JobRef& job, bool fence);
  /// On a GPU an event doubles the cost of a small launch. So once many have been quick, most go without one.
  bool may_join_group(const Queue& queue) const;
  void submitted_to_group(CommandNumber number, const QueueRef& queue);
  void wait_for_command(CommandNumber number);

  void wait(const std::vector<JobRef>& jobs) {
    for (const JobRef& job : closure(jobs)) wait_for(job);
  }
  /// Leaves out the queue's last `overtaken` commands.
  void finish(const QueueRef& queue, uint64_t overtaken);
  void drain();
  /// Lets go of what the driver has completed, without waiting.
  void reap();
  void open_gate(Id event, bool succeeded);
  /// After a user event has failed, drivers may refuse or abort whatever depends on it.
  bool has_aborted() const { return has_aborted_; }
  void working_on(CommandNumber number) { channel_.working_on(number, open_launches_ + grouped_launches_); }

 private:
  std::vector<JobRef> closure(std::vector<JobRef> open) const;
  void wait_for_launches(const std::vector<JobRef>& jobs, const Queue* waiting_queue);
  void wait_for(const JobRef& job);
  void complete(const JobRef& job);
  void forget(const JobRef& job);
  void limit_backlog();
  void close_group(QueueRef queue);
  void close_groups();
  Group take_group(const QueueRef& queue);
  void forget_group(const Group& group);
  void note_wait(std::chrono::steady_clock::time_point since, uint64_t launches);

  Channel& channel_;
  std::map<uint64_t, JobRef> open_;
  std::unordered_map<CommandNumber, JobRef> by_number_;
  uint64_t sequence_ = 0;
  uint64_t open_launches_ = 0;
  uint64_t grouped_launches_ = 0;
  uint64_t quick_launches_ = 0;  ///< Since the last long wait.
  std::vector<QueueRef> queues_with_group_;
  uint64_t stored_bytes_ = 0;
  bool has_aborted_ = false;
  std::vector<std::shared_ptr<void>> abandoned_;
};

}  // namespace clr::worker
