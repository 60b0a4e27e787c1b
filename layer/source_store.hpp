#pragma once

// Applications cache their binaries from one run to the next. The store remembers, across recordings, how each binary
// that a recorded application took was built. It is a cache: whatever goes wrong with it, a binary is merely unknown.

#include "layer/recipe.hpp"
#include "trace/opencl.hpp"

namespace clr::layer {

void remember_source(cl_device_id device, ByteSpan binary, const Recipe& recipe);
/// Empty unless the binary was built by this version of the driver, under the same settings.
Recipe recall_source(cl_device_id device, ByteSpan binary);

}  // namespace clr::layer
