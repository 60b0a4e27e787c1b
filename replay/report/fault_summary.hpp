#pragma once

#include "replay/reduce/oracle.hpp"

namespace clr {

/// What the checks that every step passed say about the fault. It runs nothing.
FaultSummary dossier_of(const Devices& devices, const Standard& standard, const Evidence& evidence, Cause cause);

/// Runs the case on every other device that is here, and notes which are right and which wrong.
void poll_devices(FaultSummary& fault_summary, const TestCase& test, const Observation& expected, const Oracle& oracle,
                  Lab& lab);

}  // namespace clr
