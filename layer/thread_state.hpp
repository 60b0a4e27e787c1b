#pragma once

namespace clr::layer {

class Call;

/// Never freed, so that it can be read once its thread is dead.
struct ThreadState {
  Call* call = nullptr;
  ThreadState* older = nullptr;
};

ThreadState& this_threads_state();

/// Differs among the threads that are alive, and is much quicker to get than a thread's variable.
inline const void* thread_mark() {
#ifdef CLR_HAS_THREAD_POINTER
  return __builtin_thread_pointer();
#else
  static thread_local char place = 0;
  return &place;
#endif
}

}  // namespace clr::layer
