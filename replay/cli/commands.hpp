#pragma once

#include "replay/cli/command_line.hpp"

namespace clr {

/// Each command's file defines one of these, which adds it to the program. Help lists commands by rising `place`.
struct CommandEntry {
  CommandEntry(int place, CommandSpec spec);
};

std::vector<CommandSpec> all_commands();

}  // namespace clr
