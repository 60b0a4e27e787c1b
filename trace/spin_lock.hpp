#pragma once

#include <atomic>
#include <thread>

namespace clr {

/// A lock that costs one atomic operation and no call. Its waiters poll, at first eagerly: it is held for nanoseconds,
/// but for the moments when a frame is written.
class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) wait_and_lock();
  }
  bool try_lock() { return !held_.exchange(true, std::memory_order_acquire); }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait_and_lock() {
    for (uint64_t tries = 0; held_.load(std::memory_order_relaxed) || held_.exchange(true, std::memory_order_acquire);
         ++tries) {
      if (tries >= 2000) std::this_thread::sleep_for(std::chrono::microseconds(50));
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace clr
