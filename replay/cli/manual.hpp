#pragma once

// The man pages and the bash completion, made from what the commands declare.

#include <string>
#include <vector>

namespace clr {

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

struct Manual {
  std::string summary;
  std::string notes;
  std::string examples;
  /// The first is the one that needs no name.
  std::vector<CommandPage> commands;
};

/// Writes man/man1/*.1 and bash-completion/completions/clreplay below the folder.
void write_manual(const Manual& manual, const std::string& folder);

}  // namespace clr
