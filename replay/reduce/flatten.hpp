#pragma once

#include "replay/run/test_case.hpp"

namespace clr {

/// The case with one program preprocessed as `compiler` would do it, and so editable. Throws Error with the reason if
/// that cannot be done.
TestCase flattened(TestCase test, Id program, const BenchContext& benches, const Configuration& compiler);

}  // namespace clr
