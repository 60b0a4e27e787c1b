#pragma once

// The options by which the commands that replay change what they replay.

#include "replay/cli/command_line.hpp"
#include "replay/edit/edits.hpp"

namespace clr {

void declare_edits(Options& options, Edits& edits);
/// Build options as one text. Builds run in a scratch folder, so the user's own paths are made absolute, and
/// opened to the sandbox.
std::string anchored(const std::vector<std::string>& flags);

}  // namespace clr
