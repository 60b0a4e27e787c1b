#pragma once

// Commands whose bytes cannot be captured until they complete. The layer never waits for one. Instead, wherever the
// application could learn of a completion, poll_pending() runs before control returns to it: after that it may
// overwrite or free the memory.

#include <functional>

#include "layer/objects.hpp"

namespace clr::layer {

enum class Completion : uint8_t { succeeded, aborted };

class Pending {
 public:
  using Action = std::function<void(Completion)>;

  /// Takes over one reference to the event. It is complete at the latest when `position` commands of the queue are.
  Pending(cl_event event, const Queue& queue, uint64_t position, UserEvents user_events);
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;
  ~Pending();

  cl_event event() const { return event_; }
  Id queue() const { return queue_; }
  bool in_order() const { return in_order_; }
  const UserEvents& user_events() const { return user_events_; }
  bool done() const { return done_; }
  /// Only before track(): after it, another thread may be running the actions.
  void on_completion(Action action);
  /// Runs the actions once. A second thread waits for the first, as its caller could free the memory mid-copy.
  void complete(Completion completion);
  /// Asks the driver, and completes if it can. Returns done().
  bool poll();

 private:
  friend void track(const std::shared_ptr<Pending>& pending);

  cl_event event_;
  Id queue_;
  bool in_order_;
  uint64_t position_;
  std::shared_ptr<std::atomic<uint64_t>> known_complete_;
  UserEvents user_events_;
  std::vector<Action> actions_;
  bool tracked_ = false;
  std::mutex mutex_;
  std::atomic<bool> done_{false};
};

void track(const std::shared_ptr<Pending>& pending);
/// Completes every tracked command that the driver has completed. Polling them all spares us the closure of whatever
/// the application waited for.
void poll_pending();
/// Whether the last poll left a tracked command.
bool has_pending();
/// Rises at each poll_pending(): the host can have stored to memory in use by commands only after one.
uint64_t synchronisation_count();

}  // namespace clr::layer
