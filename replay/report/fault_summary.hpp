#pragma once

#include "replay/reduce/reduce.hpp"

namespace clr {

/// What the checks that every step passed say about the fault.
FaultSummary fault_summary_of(const Reduction& reduction);
/// What a trace is to keep of its diagnosis. It adds to what a reduction has found of the same suspect.
FaultSummary summary_of_diagnosis(const Diagnosis& diagnosis, const Survey& survey);
/// Empty if there are none.
std::string objections_text(const Objections& objections);

}  // namespace clr
