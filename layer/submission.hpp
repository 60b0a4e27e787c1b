#pragma once

#include "layer/destinations.hpp"
#include "layer/host_watch.hpp"
#include "layer/intercept.hpp"
#include "layer/pending.hpp"
#include "layer/registry.hpp"

namespace clr::layer {

/// The arguments that every enqueue function shares.
struct EnqueueArgs {
  cl_command_queue queue = nullptr;
  cl_uint count = 0;
  const cl_event* list = nullptr;
  cl_event* event = nullptr;
  cl_bool blocking = CL_FALSE;
};

enum class Access : uint8_t { read, write, read_write };

/// One enqueue call on its way to the driver: say what it uses, issue() it, attach actions if that succeeded, and
/// return what finish() returns. The command is in the trace before the driver is entered.
class Submission {
 public:
  explicit Submission(const EnqueueArgs& given);
  Submission(const Submission&) = delete;
  Submission& operator=(const Submission&) = delete;
  ~Submission();

  /// A null `memory` is an object that the layer did not see made. `range` is in the root.
  void uses(const MemoryRef& memory, Access access, Range range);
  void uses(const MemoryRef& memory, const Place& place, const Shape& shape, Access access, uint32_t pixel_size = 1);
  /// As uses(), for work done by the device itself, which sees the host's stores to an open mapping on some drivers.
  void device_uses(const MemoryRef& memory, Access access, Range range);
  /// A driver that keeps a copy of a host pointer may bring more of it up to date than the command names.
  void may_refresh_host_pointer(const MemoryRef& memory);
  /// The application reads the memory with this call.
  void shows_to_host(const MemoryRef& memory);
  /// Needed before issue() if on_completion() or a layer read will follow.
  void follow_completion() { wants_event_ = true; }

  template <class Driver>
  bool issue(Command&& command, const Driver& driver) {
    return end_issue(driver(begin_issue({&command, 1})));
  }
  /// For one call that stands for several commands, which run one after another.
  template <class Driver>
  bool issue_all(std::vector<Command> commands, const Driver& driver) {
    if (commands.empty()) commands.emplace_back(Migrate{});
    return end_issue(driver(begin_issue(commands)));
  }

  void on_completion(Pending::Action action);
  /// A command of the layer's own, enqueued behind this one.
  void track_after(const std::shared_ptr<Pending>& follower) { followers_.push_back(follower); }
  /// Waits, if the call is a blocking one that was issued without blocking.
  cl_int finish();

  const std::shared_ptr<Queue>& queue() const { return queue_; }
  Id in_order_queue() const { return queue_ && queue_->in_order ? queue_->id : 0; }
  Dependencies dependencies() const { return {.in_order_queue = in_order_queue(), .has_wait_list = given_.count > 0}; }
  bool blocking() const { return given_.blocking != CL_FALSE; }
  /// Whether a user event that is not yet set holds the command back.
  bool waits_for_user_event();
  const UserEvents& user_events() const { return user_events_; }
  std::vector<CommandNumber> numbers() const;
  /// That of the last command.
  CommandNumber number() const { return number_; }
  /// After follow_completion() and a successful issue. Null if the queue is unknown.
  const std::shared_ptr<Pending>& pending() const;

 private:
  struct Use {
    MemoryRef memory;
    std::shared_ptr<HostWatch> watch;
    Access access;
    Range range;
    bool is_side_effect = false;  ///< It only keeps the watch away: the content of the memory object stays.
  };

  const EnqueueArgs& begin_issue(std::span<Command> commands);
  bool end_issue(cl_int status);
  void lock_queue();
  void inherit_user_events(const Command& command);
  void prepare_memory(std::span<const Command> commands);
  void order_after_layer_reads(Memory& root);
  void record(std::span<Command> commands);

  EnqueueArgs given_;
  EnqueueArgs passed_;
  std::shared_ptr<Queue> queue_;
  std::unique_lock<std::recursive_mutex> queue_lock_;
  std::vector<std::shared_ptr<Event>> waited_;
  std::vector<cl_event> extended_list_;
  std::vector<std::shared_ptr<Pending>> waited_layer_reads_;
  std::vector<Use> uses_;
  std::vector<std::shared_ptr<WatchedWrite>> watched_writes_;
  std::vector<CommandNumber> earlier_numbers_;
  CommandNumber number_ = 0;
  std::shared_ptr<Pending> pending_;
  std::vector<std::shared_ptr<Pending>> followers_;
  UserEvents user_events_;
  uint64_t position_ = 0;
  uint64_t launches_ = 0;
  Id event_id_ = 0;
  cl_event own_event_ = nullptr;
  cl_int status_ = CL_SUCCESS;
  bool wants_event_ = false;
  bool owes_wait_ = false;
  bool unknown_object_ = false;
  bool return_means_complete_ = true;
};

}  // namespace clr::layer
