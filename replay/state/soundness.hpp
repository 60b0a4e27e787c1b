#pragma once

// What is checked of each command before anything acts on it.

#include "replay/state/tracker.hpp"

namespace clr {

/// Applies a step of a file to the tracker. Throws Error, which names the file and the command, if the step is past a
/// limit or is something that no recorder writes.
const Effects& apply_validated(Tracker& tracker, const Step& step, const std::string& path);

/// Why the command's enumerations, flags and sizes are not valid OpenCL, whatever objects it names; null if they are.
/// A lenient driver may have let an application do it, so that makes an obstacle, and no error.
const char* invalid_value(const Command& command);

}  // namespace clr
