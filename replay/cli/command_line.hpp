#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace clr {

/// One command's options. It keeps CLI11, which is slow to compile, in a single file.
class Options {
 public:
  explicit Options(CLI::App& command) : command_(command) {}

  void positional(const std::string& name, std::string& value, const std::string& help);
  void positionals(const std::string& name, std::vector<std::string>& values, const std::string& help);
  void flag(const std::string& name, bool& value, const std::string& help);
  void text(const std::string& name, const std::string& placeholder, std::string& value, const std::string& help);
  void choice(const std::string& name, const std::vector<std::string>& choices, std::string& value,
              const std::string& help);
  /// May be given several times.
  void texts(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
             const std::string& help);
  /// Finite, and not negative.
  void number(const std::string& name, const std::string& placeholder, std::optional<double>& value,
              const std::string& help);

 private:
  CLI::App& command_;
};

struct Invocation {
  bool json = false;
  std::vector<std::string> after_dashes;
};

/// Returns the exit status.
using Action = std::function<int(const Invocation&)>;

enum class CommonOption : unsigned char { json, no_sandbox };

struct CommandSpec {
  std::string name;
  std::string summary;
  std::string examples;
  /// Declares the options, and returns what to run once they are parsed.
  std::function<Action(Options&)> declare;
  std::set<CommonOption> does_not_take;
};

/// A `declare` that keeps the arguments from the parsing until the run.
template <class Arguments, class Run>
auto with_arguments(void (*declare)(Options&, Arguments&), Run run) {
  return [=](Options& options) -> Action {
    const auto arguments = std::make_shared<Arguments>();
    declare(options, *arguments);
    return [=](const Invocation& invocation) { return run(*arguments, invocation); };
  };
}

/// Each command's file defines one of these, which adds it to the program. Help lists commands by rising `place`.
struct CommandEntry {
  CommandEntry(int place, CommandSpec spec);
};

/// Parses and runs. A first word that is no command's name is a trace for the first command.
int run_command_line(std::vector<std::string> arguments);

}  // namespace clr
