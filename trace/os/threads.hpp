#pragma once

#include <cstddef>
#include <functional>

namespace clr::os {

/// How many cores this thread is allowed to run on: one at least.
size_t usable_cores();

/// Starts a detached thread, which the system never picks to handle something that is sent to the process as a whole:
/// that is for the application's own threads. Debuggers show `name`, which has to be a literal of up to 15 characters.
/// Throws std::exception if there can be no more threads.
void start_background_thread(const char* name, std::function<void()> run);

/// From now on this thread, and those that it starts, run only on cores that nothing else wants.
void use_only_idle_cores();

/// Windows ends a process's other threads, wherever they are, before it lets its libraries clean up.
bool other_threads_are_dead();
/// Whether this is not such a system.
bool threads_run_during_exit();

/// While one exists, a request to cancel this thread has to wait. It does nothing on a system without such requests.
class CancellationGuard {
 public:
  CancellationGuard();
  CancellationGuard(const CancellationGuard&) = delete;
  CancellationGuard& operator=(const CancellationGuard&) = delete;
  ~CancellationGuard();

 private:
  [[maybe_unused]] int state_before_ = 0;
};

}  // namespace clr::os
