#pragma once

#include "replay/checks/examination.hpp"
#include "replay/compare/traces.hpp"
#include "replay/run/test_case.hpp"

namespace clr {

/// The faults of a test case that show without running it: what libclang says of its editable sources, and memory that
/// its commands use with nothing to order them, or while it is mapped. Those sources get checks for the `arithmetic`
/// kinds, for a simulator to run.
std::vector<Fault> prepare_checks(TestCase& test, const std::set<FaultKind>& arithmetic, const ChunkSource& chunks);

/// Has every launch of a case check itself on a device. It stops at the first that cannot be checked in full.
Examination probe_case(const TestCase& test, const BenchContext& benches, const Configuration& device,
                       const CompareOptions& compare);

}  // namespace clr
