#pragma once

#include <atomic>

namespace clr::layer {

/// Raised in the child of a fork, while it has one thread.
inline unsigned fork_generation = 0;

/// The process's one T. It is never destroyed, because applications call OpenCL after static destructors have run.
/// A forked child gets a new one: the parent's may have been locked by a thread that the child does not have.
template <class T>
T& per_process() {
  struct Instance {
    unsigned generation = fork_generation;
    T value;
  };
  static std::atomic<Instance*> current;
  Instance* seen = current.load(std::memory_order_acquire);
  if (seen != nullptr && seen->generation == fork_generation) return seen->value;
  auto* made = new Instance;
  if (current.compare_exchange_strong(seen, made)) return made->value;
  delete made;
  return seen->value;
}

}  // namespace clr::layer
