#pragma once

#include "replay/run/oclgrind_log.hpp"
#include "replay/state/work.hpp"

namespace clr {

/// The simulator's reports as findings, in terms of the user's own files. Reports that follow from another are left
/// out.
std::vector<Finding> kernel_faults(const SimulatorLog& log, const Work& work, const ChunkSource& chunks);

}  // namespace clr
