#include "layer/submission.hpp"

#include <utility>

#include "layer/destinations.hpp"
#include "trace/text.hpp"

namespace clr::layer {
namespace {

using Clock = std::chrono::steady_clock;

/// Ample for a thread that has entered the driver to get its command into the queue.
constexpr auto time_to_enqueue = std::chrono::milliseconds(50);

bool may_read(Access access) { return access != Access::write; }
bool may_write(Access access) { return access != Access::read; }

template <class... Kinds>
bool has(std::span<const Command> commands) {
  return std::ranges::any_of(commands,
                             [](const Command& each) { return (std::holds_alternative<Kinds>(each) || ...); });
}

WriteCause cause_of_writes(std::span<const Command> commands) {
  if (has<Launch>(commands)) return has<Copy, Fill>(commands) ? WriteCause::device_work : WriteCause::launch;
  if (has<Copy>(commands)) return WriteCause::device_work;
  return has<Write, Fill>(commands) ? WriteCause::upload : WriteCause::hand_over;
}

}  // namespace

Submission::Submission(const EnqueueArgs& given) : given_(given), passed_(given), queue_(find<Queue>(given.queue)) {
  unknown_object_ = !queue_;
  if (!queue_ || given.list == nullptr) return;
  for (cl_uint index = 0; index < given.count; ++index) {
    if (auto event = find<Event>(given.list[index])) {
      user_events_.add(event->user_events);
      waited_.push_back(std::move(event));
    } else {
      unknown_object_ = true;
    }
  }
}

Submission::~Submission() {
  for (const auto& write : watched_writes_) or_stop([&] { write->watch->end_write(*write, 0, 0); });
  // The layer has failed in between, and the application still expects its call to have blocked.
  if (!owes_wait_) return;
  if (queue_lock_) queue_lock_.unlock();
  next.clWaitForEvents(1, passed_.event);
}

void Submission::uses(const MemoryRef& memory, Access access, Range range) {
  if (!memory) {
    unknown_object_ = true;
  } else if (memory->root().watch || may_write(access)) {
    if (may_write(access)) memory->root().written.add(range);
    const std::shared_ptr<HostWatch>& watch = memory->root().watch;
    uses_.push_back({memory, watch, access, range});
    // Whatever the command does, the watch has to look before it, and cannot look again until it has ended.
    if (watch && watch->is_migrating() && access != Access::read_write)
      uses_.push_back({.memory = memory, .watch = watch, .access = Access::read_write, .is_side_effect = true});
  }
}

void Submission::may_refresh_host_pointer(const MemoryRef& memory) {
  const std::shared_ptr<HostWatch> watch = memory ? memory->root().watch : nullptr;
  if (const std::optional<Range> stale = watch ? watch->stale_part() : std::nullopt)
    uses_.push_back(
        {.memory = memory, .watch = watch, .access = Access::read_write, .range = *stale, .is_side_effect = true});
}

void Submission::shows_to_host(const MemoryRef& memory) {
  if (memory && memory->root().watch) memory->root().watch->show_by_call();
}

void Submission::uses(const MemoryRef& memory, const Place& place, const Shape& shape, Access access,
                      uint32_t pixel_size) {
  uses(memory, access, memory ? memory->in_root(place, shape, pixel_size) : Range{});
}

void Submission::device_uses(const MemoryRef& memory, Access access, Range range) {
  uses(memory, access, range);
  if (!memory) return;
  Memory& root = memory->root();
  const std::lock_guard lock(root.mutex);
  for (const auto& [key, mapping] : root.mappings) {
    if (!mapping->writable || !mapping->in_root.overlaps(range) || !mapping->pending->done()) continue;
    if (!mapping->watch)
      mapping->watch = std::make_shared<HostWatch>(mapping->id, mapping->region, HostWatch::Kind::mapping);
    uses_.push_back({memory, mapping->watch, access, {0, mapping->region.size()}});
  }
}

bool Submission::waits_for_user_event() {
  if (!queue_) return false;
  const std::lock_guard lock(queue_->mutex);
  return user_events_.any_unset() || queue_->inherited_user_events.any_unset();
}

// A blocking call cannot keep the queue's lock. So once a second thread uses a queue, blocking calls on it become an
// enqueue under the lock and a wait outside it; and that thread lets a call already under way reach the queue first.
void Submission::lock_queue() {
  queue_lock_ = std::unique_lock(queue_->mutex);
  const std::thread::id self = std::this_thread::get_id();
  if (queue_->last_thread != self && queue_->last_thread != std::thread::id()) {
    queue_->shared_by_threads = true;
    while (Clock::now() < queue_->blocked_since.load() + time_to_enqueue) {
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  }
  queue_->last_thread = self;
  if (blocking() && queue_->shared_by_threads) {
    passed_.blocking = CL_FALSE;
    wants_event_ = true;
  }
}

void Submission::inherit_user_events(const Command& command) {
  const auto* marker = std::get_if<Marker>(&command);
  user_events_.add(marker != nullptr && given_.count == 0 ? queue_->all_user_events : queue_->inherited_user_events);
}

void Submission::order_after_layer_reads(Memory& root) {
  if ((given_.count == 0) != (given_.list == nullptr)) return;
  std::vector<std::shared_ptr<Pending>> reads;
  {
    const std::lock_guard lock(root.mutex);
    std::erase_if(root.layer_reads, [](const auto& read) { return read.expired(); });
    for (const auto& read : root.layer_reads) reads.push_back(read.lock());
  }
  for (auto& read : reads) {
    // If a user event holds the read back but not this command, they are unordered, and waiting could deadlock.
    if (!read || read->done() || read->queue() == in_order_queue() || !user_events_.includes(read->user_events()))
      continue;
    if (extended_list_.empty()) extended_list_.assign(given_.list, given_.list + given_.count);
    extended_list_.push_back(read->event());
    waited_layer_reads_.push_back(std::move(read));
    passed_.count = static_cast<cl_uint>(extended_list_.size());
    passed_.list = extended_list_.data();
  }
}

void Submission::prepare_memory(std::span<const Command> commands) {
  for (const Use& use : uses_) {
    if (!use.watch || !may_read(use.access)) continue;
    use.watch->scan_if_due(use.range);
    use.watch->scan_before_setting(user_events_);
  }
  for (const Use& use : uses_) {
    if (!may_write(use.access)) continue;
    if (!use.is_side_effect) order_after_layer_reads(use.memory->root());
    if (!use.watch) continue;
    if (!use.is_side_effect && !has<Map>(commands)) invalidate_destinations(use.watch->span_of(use.range));
    watched_writes_.push_back(use.watch->begin_write(use.range, user_events_, cause_of_writes(commands)));
  }
  wants_event_ |= !watched_writes_.empty();
}

void Submission::record(std::span<Command> commands) {
  std::vector<Id> wait;
  for (const auto& event : waited_) wait.push_back(event->id);
  Id link = 0;
  for (Command& command : commands) {
    const bool last = &command == &commands.back();
    const Id previous_link = std::exchange(link, last || in_order_queue() != 0 ? 0 : new_id());
    if (last && given_.event != nullptr) event_id_ = new_id();
    *enqueue_of(command) = {.queue = id_of(queue_),
                            .wait = std::move(wait),
                            .event = last ? event_id_ : link,
                            .blocking = last && blocking()};
    wait.clear();
    number_ = emit_command(command);
    launches_ += std::holds_alternative<Launch>(command) ? 1 : 0;
    if (!last) earlier_numbers_.push_back(number_);
    if (previous_link != 0) emit(Release{previous_link});
    if (link != 0) wait = {link};
  }
  Call::current()->recorded_as(number());
}

const EnqueueArgs& Submission::begin_issue(std::span<Command> commands) {
  const auto* marker = std::get_if<Marker>(&commands.back());
  const bool holds_back_later = in_order_queue() != 0 || (marker != nullptr && marker->barrier);
  const bool risky = std::holds_alternative<Launch>(commands.back()) || commands.size() > 1;
  // A blocking write may return as soon as its source is free, except to an allocation, which the host may then use.
  return_means_complete_ =
      !std::holds_alternative<Write>(commands.back()) || (!uses_.empty() && uses_.front().memory->allocation);
  if (queue_) {
    lock_queue();
    inherit_user_events(commands.back());
    if (!uses_.empty()) prepare_memory(commands);
    position_ = queue_->enqueued + commands.size();
    queue_->enqueued.store(position_, std::memory_order_release);
    queue_->all_user_events.add(user_events_);
    for (const auto& user_event : user_events_.all()) user_event->hold_command();
    if (holds_back_later) queue_->inherited_user_events.add(user_events_);
    if (wants_event_ && given_.event == nullptr) passed_.event = &own_event_;
  }
  record(commands);
  if (risky) sync_if_asked();
  if (queue_lock_ && passed_.blocking != CL_FALSE) {
    queue_->blocked_since = Clock::now();
    queue_lock_.unlock();
  }
  return passed_;
}

bool Submission::end_issue(cl_int status) {
  status_ = status;
  owes_wait_ = status == CL_SUCCESS && blocking() && passed_.blocking == CL_FALSE;
  if (is_windowed && launches_ > 0) after_launches(launches_, status == CL_SUCCESS);
  if (queue_ && passed_.blocking != CL_FALSE) queue_->blocked_since = Clock::time_point();
  if (status != CL_SUCCESS) {
    for (const CommandNumber earlier : earlier_numbers_) emit(Outcome{earlier, status, {}});
    return false;
  }
  if (unknown_object_) {
    note(NoteKind::gap, formatted("{} used an object whose creation was not recorded", Call::current()->function()));
  }
  if (queue_ && wants_event_) {
    if (given_.event != nullptr) next.clRetainEvent(*given_.event);
    pending_ = std::make_shared<Pending>(*passed_.event, *queue_, position_, user_events_);
  }
  if (given_.event != nullptr) {
    auto event = std::make_shared<Event>();
    event->id = event_id_;
    event->owner = queue_;
    if (in_order_queue() != 0) event->position = position_;
    event->user_events = user_events_;
    event->pending = pending_;
    bind_handle(*given_.event, event);
  }
  if (!watched_writes_.empty()) {
    const uint64_t order = in_order_queue() != 0 ? 2 * in_order_queue() : 2 * number() + 1;
    auto begun = std::exchange(watched_writes_, {});
    on_completion([writes = std::move(begun), command = number(), order](Completion completion) {
      for (const auto& write : writes)
        write->watch->end_write(*write, completion == Completion::succeeded ? command : 0, order);
    });
  }
  return true;
}

std::vector<CommandNumber> Submission::numbers() const {
  std::vector<CommandNumber> all = earlier_numbers_;
  all.push_back(number_);
  return all;
}

const std::shared_ptr<Pending>& Submission::pending() const {
  expect_or_stop(pending_ || !queue_, "a command whose completion matters has an event");
  return pending_;
}

void Submission::on_completion(Pending::Action action) {
  if (pending()) pending_->on_completion(std::move(action));
}

cl_int Submission::finish() {
  if (pending_) track(pending_);
  for (const auto& follower : followers_) track(follower);
  if (queue_lock_) queue_lock_.unlock();
  if (!blocking()) return status_;
  if (std::exchange(owes_wait_, false)) {
    cl_event event = pending_->event();
    status_ = next.clWaitForEvents(1, &event);
    Call::current()->recorded_as(0);
  }
  if (status_ == CL_SUCCESS) {
    emit(Await{number()});
    if (in_order_queue() != 0 && return_means_complete_) queue_->completed_up_to(position_);
    if (pending_ && return_means_complete_) pending_->complete(Completion::succeeded);
  }
  poll_pending();
  return status_;
}

}  // namespace clr::layer
