#pragma once

#include "replay/run/test_case.hpp"

namespace clr {

/// What tells one crash, hang or refusal from another: how it ended, in what kind of command, and the driver's message
/// without the numbers that vary.
std::string stop_signature(const TestCase& test, const Stop& stop);

}  // namespace clr
