#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace clr {

/// Declares one command's options. Each function returns the place where the value will be once they are parsed, so a
/// command's arguments are a struct that derives from this class and has one member for each option, in the order of
/// the help. It keeps CLI11, which is slow to compile, in a single file.
class Options {
 public:
  using Flag = const bool&;
  using Text = const std::string&;
  using Texts = const std::vector<std::string>&;
  using Number = const std::optional<double>&;

  explicit Options(CLI::App& command) : command_(command) {}

  Text positional(const char* name, std::string help);
  Texts positionals(const char* name, std::string help);
  Flag flag(const char* name, std::string help);
  Text text(const char* name, const char* placeholder, std::string help);
  /// The first choice is the default.
  Text choice(const char* name, std::vector<std::string> choices, std::string help);
  /// May be given several times.
  Texts texts(const char* name, const char* placeholder, std::string help);
  /// Finite, and not negative.
  Number number(const char* name, const char* placeholder, std::string help);

 private:
  CLI::App& command_;
};

struct Invocation {
  bool json = false;
  std::vector<std::string> after_dashes;

  /// The given words, and then those after the dashes.
  std::vector<std::string> with_rest(std::vector<std::string> words) const {
    words.insert(words.end(), after_dashes.begin(), after_dashes.end());
    return words;
  }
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

void add_command(int place, CommandSpec spec);

/// Each command's file defines one of these, which adds it to the program. Help lists commands by rising `place`.
struct CommandEntry {
  template <class Arguments>
  CommandEntry(int place, const char* name, int (*run)(const Arguments&, const Invocation&), const char* summary,
               const char* examples, std::set<CommonOption> does_not_take = {}) {
    const auto declare = [run](Options& options) -> Action {
      const Arguments arguments{options};
      return std::bind_front(run, arguments);
    };
    add_command(place, {name, summary, examples, declare, std::move(does_not_take)});
  }
};

/// Parses and runs. A first word that is no command's name is a trace for the first command.
int run_command_line(std::vector<std::string> arguments);

}  // namespace clr
