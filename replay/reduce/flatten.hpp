#pragma once

#include "replay/reduce/runner.hpp"

namespace clr {

/// The case with one program's includes and macros resolved, as the compiler of `device` would resolve them, and so
/// editable. The macros of OpenCL C itself stay, since they read better. Throws Error with the reason if that cannot be
/// done.
TestCase flattened(const TestCase& test, Id program, const Runner& device, const ChunkSource& chunks, double timeout);

}  // namespace clr
