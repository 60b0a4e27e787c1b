#pragma once

#include "replay/run/test_case.hpp"
#include "replay/state/fault.hpp"

namespace clr {

/// The faults of a test case that show without running it: what libclang says of its editable sources, and memory that
/// its commands use with nothing to order them, or while it is mapped. Those sources get checks for the `arithmetic`
/// kinds, for a simulator to run.
std::vector<Fault> prepare_checks(TestCase& test, const std::set<FaultKind>& arithmetic, const ChunkSource& chunks);

}  // namespace clr
