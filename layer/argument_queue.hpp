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

  /// The handle may be about to mean something else.
  void forget(const void* handle) {
    if (is_last_kernel(handle)) last_kernel_.store(nullptr, std::memory_order_relaxed);
  }

  // These are for the owner.

  /// A kernel's arguments are set one after another, so it is looked up only for the first.
  bool is_last_kernel(const void* handle) const { return last_kernel_.load(std::memory_order_relaxed) == handle; }
  Id last_kernel_id() const { return last_kernel_id_; }
  void set_last_kernel(const void* handle, Id id) {
    last_kernel_id_ = id;
    last_kernel_.store(handle, std::memory_order_relaxed);
  }
  bool is_full() const { return added_.load(std::memory_order_relaxed).bytes > capacity; }
  void add(const ShortArgument& argument) {
    const Mark end = added_.load(std::memory_order_relaxed);
    const auto size = static_cast<uint32_t>(argument.put(&records_[end.bytes]));
    added_.store({end.bytes + size, end.count + 1}, std::memory_order_release);
  }
  /// Makes room, if all has been passed on.
  void rewind() {
    const std::lock_guard lock(mutex_);
    if (added_.load() == taken_.load()) added_ = taken_ = Mark();
  }

  /// When it returns, all that was added before the call has been through `write`, in this thread or in another.
  template <class Write>
  void pass_on(const Write& write) {
    if (added_.load(std::memory_order_relaxed) == taken_.load(std::memory_order_acquire) || is_held) return;
    const std::lock_guard lock(mutex_);
    const Mark begin = taken_.load(std::memory_order_relaxed);
    const Mark end = added_.load(std::memory_order_acquire);
    if (begin == end) return;
    write(ArgumentRecords{{&records_[begin.bytes], end.bytes - begin.bytes}, end.count - begin.count});
    taken_.store(end, std::memory_order_release);
  }
  bool is_busy() { return !std::unique_lock(mutex_, std::try_to_lock); }

  /// While a snapshot is written, since it has not yet made the kernels.
  std::atomic<bool> is_held{false};

 private:
  static constexpr size_t capacity = 8192;
  struct alignas(8) Mark {
    uint32_t bytes;
    uint32_t count;
    bool operator==(const Mark&) const = default;
  };

  std::atomic<const void*> owner_{nullptr};
  std::atomic<const void*> last_kernel_{nullptr};
  Id last_kernel_id_ = 0;
  std::atomic<Mark> added_{};
  std::atomic<Mark> taken_{};
  SpinLock mutex_;
  std::array<uint8_t, capacity + ShortArgument::longest_record> records_{};
};

/// Not a per_process(), whose indirection would cost much here. A forked child makes it anew.
inline constinit ArgumentQueue argument_queue;

}  // namespace clr::layer
