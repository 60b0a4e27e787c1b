#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "layer/per_process.hpp"

namespace clr::layer {

class HostWatch;

/// A user event holds back the commands that wait for it, until the application sets it.
struct UserEvent {
  void hold_command() {
    const std::lock_guard lock(mutex);
    if (!is_set && !std::exchange(holds_commands, true)) ++per_process<Holding>().events;
  }
  void set() {
    const std::lock_guard lock(mutex);
    is_set = true;
    if (std::exchange(holds_commands, false)) --per_process<Holding>().events;
  }
  static bool any_holds_commands() { return per_process<Holding>().events > 0; }

  struct Holding {
    std::atomic<uint64_t> events{0};
  };

  std::atomic<bool> is_set{false};
  bool holds_commands = false;
  std::mutex mutex;
  /// Host memory that the held commands use, and that the host may change until it sets the event.
  std::vector<std::weak_ptr<HostWatch>> watches;
};

/// The user events that a command waits for, directly or not.
class UserEvents {
 public:
  void add(const std::shared_ptr<UserEvent>& event) {
    if (!event->is_set && !has(event)) events_.push_back(event);
  }
  void add(const UserEvents& other) {
    if (events_.empty() && other.events_.empty()) return;
    std::erase_if(events_, [](const auto& event) { return event->is_set.load(); });
    for (const auto& event : other.events_) add(event);
  }
  bool any_unset() const { return !UserEvents().includes(*this); }
  /// Whether every unset event of `other` is among these.
  bool includes(const UserEvents& other) const {
    return std::all_of(other.events_.begin(), other.events_.end(),
                       [&](const auto& event) { return event->is_set || has(event); });
  }
  const std::vector<std::shared_ptr<UserEvent>>& all() const { return events_; }

 private:
  bool has(const std::shared_ptr<UserEvent>& event) const {
    return std::find(events_.begin(), events_.end(), event) != events_.end();
  }

  std::vector<std::shared_ptr<UserEvent>> events_;
};

}  // namespace clr::layer
