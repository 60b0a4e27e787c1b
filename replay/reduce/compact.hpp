#pragma once

#include "replay/run/test_case.hpp"

namespace clr {

/// Beyond this a case's memory makes every candidate slow, and too large for the simulator to watch.
inline constexpr uint64_t most_bytes_uncompacted = 2U << 20;

/// Ways to leave a slice of a large launch only a little memory, the plainest first. Each is a guess at which bytes the
/// slice uses, so the checks have to pass it. `position` is how far into the launch the slice lies, from 0 to 1.
std::vector<TestCase> compactions(const TestCase& test, double position, ChunkPool& pool);

}  // namespace clr
