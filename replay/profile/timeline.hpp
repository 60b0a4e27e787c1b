#pragma once

#include "replay/profile/profile.hpp"

namespace clr {

/// Writes Chrome trace JSON, which Perfetto opens: a process for each run, from time zero, and a thread for each queue.
void write_timeline(File output, const TraceFile& trace, const std::vector<TimedRun>& runs);

}  // namespace clr
