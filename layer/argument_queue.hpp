#pragma once

#include <mutex>

#include "trace/short_argument.hpp"
#include "trace/spin_lock.hpp"

namespace clr::layer {

/// A driver sets an argument in less time than it takes to take a lock. So the first thread that sets any puts them
/// here without one, and whichever thread has another record to write passes them on first. The order is then that of
/// the calls. A process that dies loses only arguments which nothing has used.
class ArgumentQueue {
 public:
  /// `thread` is any address that is the calling thread's own.
  bool belongs_to(const void* thread) const { return owner_.load(std::memory_order_relaxed) == thread; }
  bool claim(const void* thread) {
    const void* nobody = nullptr;
    return belongs_to(thread) || (belongs_to(nullptr) && owner_.compare_exchange_strong(nobody, thread));
  }

  // These three are for the owner.

  bool is_full() const {
    return added_.load(std::memory_order_relaxed) - taken_.load(std::memory_order_acquire) == capacity;
  }
  ShortArgument& next() { return ring_[added_.load(std::memory_order_relaxed) % capacity]; }
  void add_next() { added_.store(added_.load(std::memory_order_relaxed) + 1, std::memory_order_release); }

  /// When it returns, all that was added before the call has been through `write`, in this thread or in another.
  template <class Write>
  void pass_on(const Write& write) {
    if (added_.load(std::memory_order_relaxed) == taken_.load(std::memory_order_acquire) || is_held) return;
    const std::lock_guard lock(mutex_);
    const size_t end = added_.load(std::memory_order_acquire);
    for (size_t at = taken_.load(std::memory_order_relaxed); at != end;) {
      const size_t count = std::min(end - at, capacity - at % capacity);
      write(std::span<const ShortArgument>(ring_).subspan(at % capacity, count));
      taken_.store(at += count, std::memory_order_release);
    }
  }
  bool is_busy() { return !std::unique_lock(mutex_, std::try_to_lock); }

  /// While a snapshot is written, since it has not yet made the kernels.
  std::atomic<bool> is_held{false};

 private:
  static constexpr size_t capacity = 256;

  std::atomic<const void*> owner_{nullptr};
  std::atomic<size_t> added_{0};
  std::atomic<size_t> taken_{0};
  SpinLock mutex_;
  std::array<ShortArgument, capacity> ring_;
};

}  // namespace clr::layer
