#include "replay/run/wrapper.hpp"

#include <algorithm>
#include <filesystem>

#include "replay/os/console.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/run/worker/wrapped.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

Wrapper Wrapper::parse(const std::string& command, bool prints_to_stderr) {
  if (command.empty()) return {};
  Wrapper wrapper{os::split_command(command), prints_to_stderr};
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

WrappedLaunch::WrappedLaunch(const Wrapper& wrapper, Launching& launching)
    : name_(wrapper.words.at(0)), terminal_loan_(os::lend_terminal()), standard_error_(os::standard_error()) {
  launching.arguments.insert(launching.arguments.begin(), wrapper.words.begin(), wrapper.words.end());
  launching.environment[worker::wrapped_variable] = "1";
  launching.helper = false;
  launching.input = launching.errors = nullptr;
  launching.output = wrapper.prints_to_stderr ? &standard_error_ : nullptr;
}

Exit WrappedLaunch::wait(Process& process) {
  while (!process.poll(std::chrono::milliseconds(10))) throw_if_interrupted();
  return process.wait();
}

void WrappedLaunch::require_crash(Process& process, uint64_t command, const std::string& diagnostics) const {
  const Exit exit = wait(process);
  if (exit.how_killed() == Killed::by_ctrl_c) throw Interrupted::by_ctrl_c();
  if (exit.how_killed() != Killed::no && command != 0) return;
  const std::string when =
      command == 0 ? "before the replay had begun" : formatted("with the replay at command {}", command);
  throw Error(formatted("{} {} {}, so there is no verdict{}{}", name_, exit.text(), when,
                        trimmed(diagnostics).empty() ? "" : "; the driver's process said:\n", trimmed(diagnostics)));
}

}  // namespace clr
