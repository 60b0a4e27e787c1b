#pragma once

#include "trace/opencl.hpp"

/// Gives the driver behind `table` ways that only the drivers of some GPUs have.
void add_quirks(cl_icd_dispatch& table);
