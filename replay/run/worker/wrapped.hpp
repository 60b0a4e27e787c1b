#pragma once

// The worker's side of running under a debugger or profiler.

#include <string>

namespace clr::worker {

inline constexpr const char* wrapped_variable = "CLREPLAY_WRAPPED";

/// Under a wrapper, leaves the terminal to it and writes to the session's files. `has_run` is whether an earlier worker
/// has used up the steps.
void settle_under_wrapper(const std::string& scratch, bool has_run);
/// Under a wrapper, exits in full: profilers write their results at exit, in the working directory.
void exit_if_wrapped();

}  // namespace clr::worker
