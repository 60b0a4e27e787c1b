#pragma once

#include "replay/verdict/verdict.hpp"

namespace clr {

struct Proof {
  uint64_t readbacks = 0;
  uint64_t errors = 0;  ///< That the compiler reports at the same lines of both.
  std::string stop;     ///< Where and how both stopped; empty if they ran to the end.

  bool shows_anything() const { return readbacks > 0 || errors > 0 || !stop.empty(); }
};

/// Replays a trace and its copy on one device. Throws Error unless they read back the same bytes and end alike.
Proof prove_same_results(const OpenTrace& original, const OpenTrace& copy, const Configuration& device, double timeout,
                         Catalog& catalog, Remarks& remarks);

}  // namespace clr
