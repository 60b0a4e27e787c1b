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
  Flag no_contraction = flag("--no-contraction", "Keep compilers from fusing a multiplication and an addition");

  Edits edits() const { return {.source = source, .arguments = values, .stops_contraction = no_contraction}; }
};

/// For the commands that examine a trace, whose flags are for every device.
struct ExaminedEdits : EditArguments {
  explicit ExaminedEdits(const Options& options) : EditArguments(options) {}

  Texts flags = texts("--flags", "F", "Add build options, on every device");
  Texts drop_flags = texts("--drop-flags", "F", "Remove recorded build options, on every device");
  Text stop_at = text("--stop-at", "N", "End after this launch and the read-backs that follow it");

  /// Its warnings, and what was edited, go to `remarks`.
  EditedTrace applied_to(std::unique_ptr<OpenTrace> trace, Remarks& remarks) const;
};

/// Build options as one text. Builds run in a scratch folder, so the user's own paths are made absolute, and
/// opened to the sandbox.
std::string anchored(const std::vector<std::string>& flags);

}  // namespace clr
