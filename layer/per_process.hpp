#pragma once

#include <atomic>

namespace clr::layer {

/// Raised in the child of a fork, while it has one thread.
inline unsigned fork_generation = 0;

template <class T>
struct ProcessInstance {
  static inline std::atomic<ProcessInstance*> current;

  [[gnu::noinline]] static T& replace(ProcessInstance* seen) {
    auto* made = new ProcessInstance;
    if (current.compare_exchange_strong(seen, made)) return made->value;
    delete made;
    return seen->value;
  }

  unsigned generation = fork_generation;
  T value;
};

/// The process's one T. It is never destroyed, because applications call OpenCL after static destructors have run.
/// A forked child gets a new one: the parent's may have been locked by a thread that the child does not have.
template <class T>
[[gnu::always_inline]] inline T& per_process() {
  auto* seen = ProcessInstance<T>::current.load(std::memory_order_acquire);
  return seen != nullptr && seen->generation == fork_generation ? seen->value : ProcessInstance<T>::replace(seen);
}

}  // namespace clr::layer
