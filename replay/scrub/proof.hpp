#pragma once

#include "replay/run/run_trace.hpp"

namespace clr {

struct Proof {
  uint64_t readbacks = 0;
  std::string stop;  ///< Where and how both stopped; empty if they ran to the end.
};

/// Replays a trace and its copy on one device. Throws Error unless they read back the same bytes and end alike.
Proof prove_same_results(const OpenTrace& original, const OpenTrace& copy, const Configuration& device, double timeout,
                         Remarks& remarks);

}  // namespace clr
