#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace clr::layer {

class HostWatch;

/// A user event holds back the commands that wait for it, until the application sets it.
struct UserEvent {
  std::atomic<bool> is_set{false};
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
