#pragma once

#include "replay/reduce/reduce.hpp"

namespace clr {

/// What the checks that every step passed say about the fault.
FaultSummary fault_summary_of(const Reduction& reduction);
/// Empty if there are none.
std::string objections_text(const Objections& objections);

}  // namespace clr
