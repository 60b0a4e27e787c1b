#pragma once

#include <mutex>

#include "layer/thread_state.hpp"
#include "trace/number_arguments.hpp"
#include "trace/short_argument.hpp"
#include "trace/spin_lock.hpp"

namespace clr::layer {

/// A driver sets an argument in less time than it takes to take a lock. So the first thread that sets any puts them
/// here without one, and whichever thread has another record to write passes them on first. The order is then that of
/// the calls. A process that dies loses only arguments which nothing has used.
class ArgumentQueue {
 public:
  /// Once the owner has ended, a new thread may get its mark. That one inherits the queue and the owner's state.
  bool is_own() const { return owners_mark_.load(std::memory_order_relaxed) == thread_mark(); }
  bool claim() {
    if (is_own()) return true;
    if (owners_mark_.load(std::memory_order_relaxed) != nullptr) return false;
    ThreadState& state = this_threads_state();
    const void* nobody = nullptr;
    if (!owners_mark_.compare_exchange_strong(nobody, thread_mark())) return false;
    owner_ = &state;
    return true;
  }

  /// The handle may be about to mean something else.
  void forget(const void* handle) {
    if (is_last_kernel(handle)) last_kernel_.store(this, std::memory_order_relaxed);
  }

  // These are for the owner.

  ThreadState& owner() const { return *owner_; }
  /// A kernel's arguments are set one after another, so it is looked up only for the first.
  bool is_last_kernel(const void* handle) const { return last_kernel_.load(std::memory_order_relaxed) == handle; }
  void set_last_kernel(const void* handle, Id id) {
    of_last_kernel_ = NumberArguments(id);
    last_kernel_.store(handle, std::memory_order_relaxed);
  }

  bool is_full() const { return bytes_in(added_.load(std::memory_order_relaxed)) > capacity; }
  void add(const ShortArgument& argument) {
    add_record([&](uint8_t* record) { return argument.put(record); });
  }
  void add_to_last_kernel(uint32_t index, ByteSpan number) {
    add_record([&](uint8_t* record) { return of_last_kernel_.put(record, index, number); });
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
    write(ArgumentRecords{{&records_[bytes_in(begin)], bytes_in(end - begin)},
                          static_cast<uint32_t>((end - begin) / one_record)});
    taken_.store(end, std::memory_order_release);
  }
  bool is_busy() { return !std::unique_lock(mutex_, std::try_to_lock); }

  /// While a snapshot is written, since it has not yet made the kernels.
  std::atomic<bool> is_held{false};

 private:
  static constexpr size_t capacity = 8192;
  /// A place in the queue: the number of records before it in the high half, and their bytes in the low one.
  using Mark = uint64_t;
  static constexpr Mark one_record = Mark{1} << 32;
  static uint32_t bytes_in(Mark mark) { return static_cast<uint32_t>(mark); }

  void add_record(const auto& put) {
    const Mark end = added_.load(std::memory_order_relaxed);
    added_.store(end + one_record + put(&records_[bytes_in(end)]), std::memory_order_release);
  }

  std::atomic<const void*> owners_mark_{nullptr};
  ThreadState* owner_ = nullptr;
  std::atomic<const void*> last_kernel_{this};  ///< For none it is this queue, since a handle may be null.
  NumberArguments of_last_kernel_;
  std::atomic<Mark> added_{};
  std::atomic<Mark> taken_{};
  SpinLock mutex_;
  std::array<uint8_t, capacity + ShortArgument::longest_record> records_{};
};

/// Not a per_process(), whose indirection would cost much here. A forked child makes it anew.
inline constinit ArgumentQueue argument_queue;

}  // namespace clr::layer
