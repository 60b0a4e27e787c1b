
#include <array>
#include <csignal>

#include "replay/os/process.hpp"

namespace clr {
namespace {

constexpr std::array passed_signals{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM};

volatile std::sig_atomic_t application = 0;
volatile std::sig_atomic_t early_signal = 0;

void pass_on(int signal, siginfo_t* details, void*) {
  if (application == 0) {
    early_signal = signal;
    return;
  }
  // The terminal signals the whole foreground group, so the application has had those.
  if (details->si_code != SI_KERNEL && details->si_pid != application) kill(application, signal);
}

/// Passes signals on for as long as it lives. One that is ignored stays so, for the application to inherit.
class Forwarding {
 public:
  Forwarding() {
    struct sigaction action {};
    action.sa_sigaction = pass_on;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    for (size_t index = 0; index < passed_signals.size(); ++index) {
      sigaction(passed_signals[index], nullptr, &before_[index]);
      if (before_[index].sa_handler != SIG_IGN) sigaction(passed_signals[index], &action, nullptr);
    }
  }
  Forwarding(const Forwarding&) = delete;
  Forwarding& operator=(const Forwarding&) = delete;
  ~Forwarding() {
    for (size_t index = 0; index < passed_signals.size(); ++index)
      sigaction(passed_signals[index], &before_[index], nullptr);
    application = 0;
  }

 private:
  std::array<struct sigaction, passed_signals.size()> before_{};
};

}  // namespace

Exit run_application(const std::vector<std::string>& arguments, const Environment& environment) {
  const Forwarding forwarding;
  Process process({arguments, environment});
  application = process.id();
  if (early_signal != 0) kill(application, early_signal);
  return process.wait();
}

}  // namespace clr
