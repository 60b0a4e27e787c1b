#pragma once

#include "replay/run/run_trace.hpp"

namespace clr {

struct LaunchRange {
  uint64_t first = 0;
  uint64_t last = 0;

  /// "7" or "7-12". Throws Error.
  static LaunchRange parse(const std::string& text, uint64_t launches);
};

/// Writes a trace of just these launches and the commands among them. Its uploads are what their memory held on
/// `device`, and its read-backs what they left there. Returns how the device stopped in them, if it did.
std::optional<Stop> trim(const OpenTrace& trace, LaunchRange range, const Target& device, double timeout, File output);

}  // namespace clr
