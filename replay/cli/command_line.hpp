#pragma once

#include <functional>
#include <optional>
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

struct CommandSpec {
  std::string name;
  std::string summary;
  std::string examples;
  bool reports = true;  ///< It takes --json.
  /// Declares the options, and returns what to run once they are parsed.
  std::function<Action(Options&)> declare;
  bool can_confine = true;  ///< It takes --no-sandbox.
};

/// Parses and runs. A first word that is no command's name is a trace for the first command.
int run_command_line(const std::vector<CommandSpec>& commands, std::vector<std::string> arguments);

}  // namespace clr
