#pragma once

#include <string>

namespace clr {

/// Why system calls cannot be filtered here; empty if they can.
std::string why_no_call_filter();

/// For good, for this process and its children: only the calls that compiling and computing need. Throws Error.
void restrict_system_calls();

}  // namespace clr
