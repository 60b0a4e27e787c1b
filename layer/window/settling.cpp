#include "layer/window/settling.hpp"

#include "layer/destinations.hpp"
#include "layer/intercept.hpp"
#include "layer/pending.hpp"
#include "layer/registry.hpp"
#include "layer/window/excerpt.hpp"

namespace clr::layer {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto long_patience = 60s;
/// Where the host can be seen to take part in what the device does.
constexpr auto short_patience = 2s;
constexpr auto patience_with_waiting_callback = 200ms;

class Polling {
 public:
  Clock::duration waited() const { return Clock::now() - start_; }
  void rest() const { std::this_thread::sleep_for(std::clamp<Clock::duration>(waited() / 16, 10us, 5ms)); }

 private:
  Clock::time_point start_ = Clock::now();
};

bool device_may_wait_for_host() {
  const auto allows_atomics = [](const MemoryRef& each) { return (each->flags & CL_MEM_SVM_ATOMICS) != 0; };
  const auto is_pipe = [](const MemoryRef& each) { return each->is_pipe; };
  return has_callback_inside() || std::ranges::any_of(all_allocations(), allows_atomics) ||
         std::ranges::any_of(all_of_kind<Memory>(), is_pipe) || excerpt().ledger().has_unsupported_calls();
}

/// Each with a reference of the layer's own, since a callback may release the application's.
class HeldQueues {
 public:
  HeldQueues() {
    for (const auto& object : retained_objects(ObjectKind::queue, [](void* handle) {
           next.clRetainCommandQueue(static_cast<cl_command_queue>(handle));
         })) {
      queues_.push_back(std::static_pointer_cast<Queue>(object));
    }
  }
  HeldQueues(const HeldQueues&) = delete;
  HeldQueues& operator=(const HeldQueues&) = delete;
  ~HeldQueues() {
    for (const auto& queue : queues_) next.clReleaseCommandQueue(static_cast<cl_command_queue>(queue->handle));
  }

  auto begin() const { return queues_.begin(); }
  auto end() const { return queues_.end(); }

 private:
  std::vector<std::shared_ptr<Queue>> queues_;
};

/// Another thread may be waiting for a command that a paused thread was about to flush.
void flush_all() {
  for (const auto& queue : HeldQueues()) {
    if (queue->enqueued > queue->followed) next.clFlush(static_cast<cl_command_queue>(queue->handle));
  }
}

void follow_up_to(Queue& queue, uint64_t position) {
  if (position == queue.followed) return;
  auto* handle = static_cast<cl_command_queue>(queue.handle);
  const auto* context = static_cast<const Context*>(queue.owner.get());
  cl_event marker = nullptr;
  const cl_int status = context != nullptr && context->api_version >= 120
                            ? next.clEnqueueMarkerWithWaitList(handle, 0, nullptr, &marker)
                            : next.clEnqueueMarker(handle, &marker);
  if (status != CL_SUCCESS) return;
  const auto pending = std::make_shared<Pending>(marker, queue, UINT64_MAX, UserEvents());
  track(pending);
  next.clFlush(handle);
  queue.followed = position;
}

/// Returns whether all is at rest. If it is not, callbacks have been admitted again.
bool follow_new_commands(Pause& pause) {
  const HeldQueues queues;
  // Only while no thread is in a call has every command that a queue counts reached the driver.
  std::vector<std::pair<Queue*, uint64_t>> unfollowed;
  for (const auto& queue : queues) {
    if (queue->enqueued != queue->followed) unfollowed.emplace_back(queue.get(), queue->enqueued);
  }
  if (unfollowed.empty() && !has_pending() && !excerpt().ledger().has_build_under_way()) return true;
  pause.admit_callbacks();
  for (const auto& [queue, position] : unfollowed) follow_up_to(*queue, position);
  return false;
}

}  // namespace

const char* reason_for(Obstacle obstacle) {
  if (obstacle == Obstacle::user_event) return "commands were waiting for a user event";
  if (obstacle == Obstacle::callback) return "the driver was waiting for a callback of the application";
  return "commands, builds or calls of other threads did not come to an end";
}

void follow_to_end(Queue& queue) { follow_up_to(queue, queue.enqueued); }

Obstacle settle(Pause& pause) {
  bool has_flushed = false;
  for (const Polling polling; !UserEvent::any_holds_commands(); polling.rest()) {
    poll_pending();
    if (pause.be_alone()) {
      if (!UserEvent::any_holds_commands() && follow_new_commands(pause)) return Obstacle::none;
    } else if (polling.waited() > 1ms && !std::exchange(has_flushed, true)) {
      flush_all();
    }
    if (polling.waited() > long_patience || (polling.waited() > short_patience && device_may_wait_for_host()))
      return Obstacle::time;
  }
  return Obstacle::user_event;
}

Obstacle wait_for(Pending& pending) {
  for (const Polling polling; !pending.poll(); polling.rest()) {
    if (has_callback_waiting() && polling.waited() > patience_with_waiting_callback) return Obstacle::callback;
    if (polling.waited() > long_patience) return Obstacle::time;
  }
  return Obstacle::none;
}

}  // namespace clr::layer
