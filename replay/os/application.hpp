#pragma once

#include "replay/os/process.hpp"

namespace clr {

/// Runs a program with this process's standard streams, passing on the signals that are sent to this process.
Exit run_application(const std::vector<std::string>& arguments, const Environment& environment);

}  // namespace clr
