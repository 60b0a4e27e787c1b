#pragma once

#include "replay/cli/command_line.hpp"
#include "replay/edit/edits.hpp"

namespace clr {

/// How the commands that replay change what they replay.
struct EditArguments : Options {
  explicit EditArguments(const Options& options) : Options(options) {}

  Text source =
      text("--source", "DIR",
           "Use the sources and options in this folder, which \"clreplay extract\" wrote, as you have edited them");
  Texts values = texts("--set-arg", "KERNEL.ARG=VALUE",
                       "Give a kernel's argument another value; ARG is its name or its number from 0");
};

/// Build options as one text. Builds run in a scratch folder, so the user's own paths are made absolute, and
/// opened to the sandbox.
std::string anchored(const std::vector<std::string>& flags);

}  // namespace clr
