#pragma once

// Whether this process confines what it starts, and what the user has opened to it. docs/safety.md has the promises.

#include "replay/sandbox/confined/confine.hpp"

namespace clr {

inline constexpr const char* sandbox_read_variable = "CLREPLAY_SANDBOX_READ";
inline constexpr const char* sandbox_write_variable = "CLREPLAY_SANDBOX_WRITE";

void switch_sandbox_off();
bool is_sandboxed();
/// One line on standard error, once, if the sandbox is on and this system cannot provide all of it.
void announce_missing_sandbox();

/// For a path that the user has named on the command line. No other thread may be running.
void open_to_sandbox(const std::string& path);
/// Those, and the ones in the two variables.
Grants users_grants();

}  // namespace clr
