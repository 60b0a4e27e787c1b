#include "replay/run/wrapper.hpp"

#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <filesystem>

#include "replay/os/interrupt.hpp"
#include "replay/run/worker/wrapped.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

Wrapper Wrapper::parse(const std::string& command, bool prints_to_stderr) {
  Wrapper wrapper{{}, prints_to_stderr};
  if (command.empty()) return wrapper;
  wordexp_t split{};
  if (wordexp(command.c_str(), &split, WRDE_NOCMD) == 0) {
    wrapper.words.assign(split.we_wordv, split.we_wordv + split.we_wordc);
    wordfree(&split);
  }
  if (wrapper.words.empty()) {
    throw Error(formatted("--wrap {}: give one program and its options, with quotes closed and no pipe or redirection",
                          command));
  }
  // Without this, gdb takes the worker's first argument for a core file.
  if (std::filesystem::path(wrapper.words[0]).filename().string().ends_with("gdb") &&
      std::ranges::none_of(wrapper.words, [](const std::string& word) { return word == "--args" || word == "-args"; }))
    wrapper.words.emplace_back("--args");
  return wrapper;
}

WrappedLaunch::WrappedLaunch(const Wrapper& wrapper, Launching& launching) : name_(wrapper.words.at(0)) {
  launching.arguments.insert(launching.arguments.begin(), wrapper.words.begin(), wrapper.words.end());
  launching.environment[worker::wrapped_variable] = "1";
  launching.helper = false;
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) launching.descriptors.erase(stream);
  if (wrapper.prints_to_stderr) launching.descriptors[STDOUT_FILENO] = STDERR_FILENO;
  if (termios modes{}; tcgetattr(STDIN_FILENO, &modes) == 0 && tcgetpgrp(STDIN_FILENO) == getpgrp()) terminal_ = modes;
  // A handler, since the wrapper would inherit SIG_IGN.
  struct sigaction overlook {};
  overlook.sa_handler = [](int) {};
  sigaction(SIGINT, &overlook, &on_interrupt_);
}

WrappedLaunch::~WrappedLaunch() {
  sigaction(SIGINT, &on_interrupt_, nullptr);
  // A debugger that had to be killed leaves the terminal in its own modes.
  if (terminal_ && tcgetpgrp(STDIN_FILENO) == getpgrp()) tcsetattr(STDIN_FILENO, TCSANOW, &*terminal_);
}

Exit WrappedLaunch::wait(Process& process) {
  while (!process.poll()) {
    throw_if_interrupted();
    usleep(10'000);
  }
  return process.wait();
}

void WrappedLaunch::check_early_end(Process& process, uint64_t command, const std::string& diagnostics) const {
  const Exit exit = wait(process);
  // A shell passes a signal on as 128 plus its number.
  const int signal = exit.signal != 0 ? exit.signal : exit.code - 128;
  if (signal == SIGINT) throw Interrupted{SIGINT};
  if (signal > 0 && signal < SIGRTMIN && command != 0) return;
  const std::string when =
      command == 0 ? "before the replay had begun" : formatted("with the replay at command {}", command);
  throw Error(formatted("{} {} {}, so there is no verdict{}{}", name_, exit.text(), when,
                        trimmed(diagnostics).empty() ? "" : "; the driver's process said:\n", trimmed(diagnostics)));
}

}  // namespace clr
