#pragma once

#include "trace/opencl.hpp"

namespace clr::layer {

/// Puts a short cut in front of the table's clSetKernelArg, by which a number goes straight into the ArgumentQueue.
void add_short_cut_for_numbers(cl_icd_dispatch& table);

}  // namespace clr::layer
