#pragma once

#include <string>

namespace clr::os {

/// The operating system, its version and the processor's architecture, in words.
std::string system_name();

}  // namespace clr::os
