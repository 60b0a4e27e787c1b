#pragma once

#include <algorithm>
#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

namespace clr::layer {

class HostWatch;

/// A user event, seen as something that holds commands back.
struct Gate {
  std::atomic<bool> open{false};
  std::mutex mutex;
  /// Host memory that the held commands use, and that the host may change until it opens the gate.
  std::vector<std::weak_ptr<HostWatch>> watches;
};

/// The user events that a command waits for, directly or not.
class Gates {
 public:
  void add(const std::shared_ptr<Gate>& gate) {
    if (!gate->open && !has(gate)) gates_.push_back(gate);
  }
  void add(const Gates& other) {
    if (gates_.empty() && other.gates_.empty()) return;
    std::erase_if(gates_, [](const auto& gate) { return gate->open.load(); });
    for (const auto& gate : other.gates_) add(gate);
  }
  bool any_shut() const { return !Gates().includes(*this); }
  /// Whether every shut gate of `other` is among these.
  bool includes(const Gates& other) const {
    return std::all_of(other.gates_.begin(), other.gates_.end(),
                       [&](const auto& gate) { return gate->open || has(gate); });
  }
  const std::vector<std::shared_ptr<Gate>>& all() const { return gates_; }

 private:
  bool has(const std::shared_ptr<Gate>& gate) const {
    return std::find(gates_.begin(), gates_.end(), gate) != gates_.end();
  }

  std::vector<std::shared_ptr<Gate>> gates_;
};

}  // namespace clr::layer
