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
/// Empty if there is one, or if it is off.
std::string why_no_sandbox();
/// The same line, for what another machine has said.
void announce_missing_sandbox(const std::string& machine, const std::string& reason);

/// For a path that the user has named on the command line. No other thread may be running.
void open_to_sandbox(const std::string& path);
bool is_named_on_command_line(const std::string& path);
/// Those, and the ones in the two variables.
Grants users_grants();

}  // namespace clr
