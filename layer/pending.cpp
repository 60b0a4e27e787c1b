#include "layer/pending.hpp"

#include <deque>

#include "layer/intercept.hpp"
#include "layer/per_process.hpp"

namespace clr::layer {
namespace {

using PendingRef = std::shared_ptr<Pending>;

// The lock is never held while the driver is asked: it may be running a callback that is waiting in poll_pending().
struct Tracked {
  std::mutex mutex;
  std::atomic<bool> any{false};
  std::atomic<uint64_t> synchronisations{1};
  std::map<Id, std::deque<PendingRef>> by_queue;
};

/// Forgets what is done, and returns what could complete next: on an in-order queue, only the first.
std::vector<PendingRef> candidates(Tracked& tracked, Id queue) {
  std::vector<PendingRef> finished;
  const std::lock_guard lock(tracked.mutex);
  const auto found = tracked.by_queue.find(queue);
  if (found == tracked.by_queue.end()) return {};
  std::deque<PendingRef>& list = found->second;
  const bool in_order = list.front()->in_order();
  if (!in_order) std::stable_partition(list.begin(), list.end(), [](const PendingRef& each) { return each->done(); });
  for (; !list.empty() && list.front()->done(); list.pop_front()) finished.push_back(std::move(list.front()));
  if (!list.empty()) return {list.begin(), in_order ? list.begin() + 1 : list.end()};
  tracked.by_queue.erase(found);
  tracked.any = !tracked.by_queue.empty();
  return {};
}

}  // namespace

Pending::Pending(cl_event event, const Queue& queue, uint64_t position, UserEvents user_events)
    : event_(event),
      queue_(queue.id),
      in_order_(queue.in_order),
      position_(position),
      known_complete_(queue.known_complete),
      user_events_(std::move(user_events)) {}

Pending::~Pending() { next.clReleaseEvent(event_); }

void Pending::on_completion(Action action) {
  if (expect_or_stop(!tracked_, "actions are added before a command is tracked")) actions_.push_back(std::move(action));
}

void Pending::complete(Completion completion) {
  std::vector<Action> actions;
  const std::lock_guard lock(mutex_);
  actions.swap(actions_);
  // Once recording has stopped we miss synchronisations, so the application's memory may be gone.
  for (const Action& action : actions) action(recording() ? completion : Completion::aborted);
  done_ = true;
}

bool Pending::poll() {
  if (done_) return true;
  cl_int status = CL_QUEUED;
  next.clGetEventInfo(event_, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
  if (status <= CL_COMPLETE || position_ <= *known_complete_)
    complete(status >= CL_COMPLETE ? Completion::succeeded : Completion::aborted);
  return done_;
}

void track(const std::shared_ptr<Pending>& pending) {
  pending->tracked_ = true;
  auto& tracked = per_process<Tracked>();
  const std::lock_guard lock(tracked.mutex);
  tracked.by_queue[pending->queue()].push_back(pending);
  tracked.any = true;
}

void poll_pending() {
  auto& tracked = per_process<Tracked>();
  ++tracked.synchronisations;
  if (!tracked.any || !recording()) return;
  std::vector<Id> queues;
  {
    const std::lock_guard lock(tracked.mutex);
    for (const auto& [queue, list] : tracked.by_queue) queues.push_back(queue);
  }
  for (const Id queue : queues) {
    for (bool progress = true; progress;) {
      progress = false;
      for (const PendingRef& pending : candidates(tracked, queue)) progress |= pending->poll();
    }
  }
}

bool has_pending() { return per_process<Tracked>().any; }
uint64_t synchronisation_count() { return per_process<Tracked>().synchronisations; }

}  // namespace clr::layer
