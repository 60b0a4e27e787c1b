#pragma once

// The man pages and the bash completion, made from what the commands declare.

#include <string>
#include <vector>

namespace clr {

inline constexpr const char* general_summary =
    "Records an OpenCL application, replays it on any device, and compares the results.";
inline constexpr const char* first_examples =
    "clreplay record -o app.cltrace -- ./app\nclreplay app.cltrace --device cpu\nclreplay diagnose app.cltrace";
inline constexpr const char* general_notes =
    "\"clreplay TRACE\" is short for \"clreplay replay TRACE\", and \"clreplay COMMAND --help\" has examples.\n"
    "Exit status: 0 if nothing is wrong, 1 for a difference, failure, crash or hang, 2 if the job could not be done.";

struct OptionEntry {
  std::vector<std::string> names;  ///< With their dashes; none for a positional argument.
  std::string placeholder;         ///< Empty for a flag.
  std::string help;
  bool repeats = false;
};

struct CommandPage {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<OptionEntry> options;
};

/// Writes man/man1/*.1 and bash-completion/completions/clreplay below the folder. The first command needs no name.
void write_manual(const std::vector<CommandPage>& commands, const std::string& folder);

}  // namespace clr
