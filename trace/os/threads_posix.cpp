#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <csignal>
#include <thread>

#include "trace/os/threads.hpp"

namespace clr::os {
namespace {

/// A new thread inherits the mask. Faults stay open: a blocked one would kill the process past its own handler.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

size_t usable_cores() {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return std::max(std::thread::hardware_concurrency(), 1U);
  return static_cast<size_t>(CPU_COUNT(&cores));
}

void start_background_thread(const char* name, std::function<void()> run) {
  const SignalsBlocked blocked;
  std::thread([name, work = std::move(run)] {
    pthread_setname_np(pthread_self(), name);
    work();
  }).detach();
}

void use_only_idle_cores() {
  const sched_param none{};
  pthread_setschedparam(pthread_self(), SCHED_IDLE, &none);
}

bool other_threads_are_dead() { return false; }
bool threads_run_during_exit() { return true; }

CancellationGuard::CancellationGuard() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state_before_); }
CancellationGuard::~CancellationGuard() { pthread_setcancelstate(state_before_, nullptr); }

}  // namespace clr::os
