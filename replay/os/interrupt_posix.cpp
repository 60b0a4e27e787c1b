#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <initializer_list>

#include "replay/os/interrupt.hpp"

namespace clr {
namespace {

volatile std::sig_atomic_t received = 0;

}  // namespace

Interrupted Interrupted::by_ctrl_c() { return {SIGINT}; }
Interrupted Interrupted::by_closed_output() { return {SIGPIPE}; }

void catch_interrupts() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    action = {};
    // It stays in place: one request often arrives twice, sent to the process and to its group.
    action.sa_handler = [](int caught) {
      // A write past the file-size limit then fails, and is reported like any other.
      if (caught != SIGXFSZ) received = caught;
    };
    sigaction(signal, &action, nullptr);
  }
}

void throw_if_interrupted() {
  if (received != 0) throw Interrupted{received};
}

void die_of(const Interrupted& interrupted) {
  const int signal = interrupted.cause;
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::raise(signal);
  _exit(128 + signal);
}

}  // namespace clr
