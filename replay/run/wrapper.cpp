#include "replay/run/wrapper.hpp"

#include <algorithm>

#include "replay/os/console.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/run/protocol.hpp"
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
  const auto is_args = [](const std::string& word) { return word == "--args" || word == "-args"; };
  if (wrapper.words[0].ends_with("gdb") && std::ranges::none_of(wrapper.words, is_args))
    wrapper.words.emplace_back("--args");
  return wrapper;
}

std::shared_ptr<void> Wrapper::wrap(Launching& launching, const os::Handle& standard_error) const {
  launching.arguments.insert(launching.arguments.begin(), words.begin(), words.end());
  launching.environment[wrapped_variable].emplace("1");
  launching.helper = false;
  launching.input = launching.errors = nullptr;
  launching.output = prints_to_stderr ? &standard_error : nullptr;
  return os::lend_terminal();
}

Exit Wrapper::wait(Process& process) {
  while (!process.poll(std::chrono::milliseconds(10))) throw_if_interrupted();
  return process.wait();
}

void Wrapper::require_crash(Process& process, uint64_t command, const std::string& diagnostics) const {
  const Exit exit = wait(process);
  if (exit.how_killed() == Killed::by_ctrl_c) throw Interrupted::by_ctrl_c();
  if (exit.how_killed() != Killed::no && command != 0) return;
  const std::string when =
      command == 0 ? "before the replay had begun" : formatted("with the replay at command {}", command);
  throw Error(formatted("{} {} {}, so there is no verdict{}{}", words.at(0), exit.text(), when,
                        trimmed(diagnostics).empty() ? "" : "; the driver's process said:\n", trimmed(diagnostics)));
}

}  // namespace clr
