#pragma once

#include <string>

namespace clr {

/// If the scratch folder holds grants, confines this process for good, as far as the system can: its files, its system
/// calls and its privileges. It has to have one thread. Throws Error.
void confine_if_asked(const std::string& scratch);

}  // namespace clr
