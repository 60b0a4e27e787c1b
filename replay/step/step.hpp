#pragma once

#include "replay/diagnose/finding.hpp"
#include "replay/diagnose/step_list.hpp"

namespace clr {

struct StepOptions {
  std::string device;
  std::string reference;  ///< Empty to step on one device only.
  JudgeOptions judge;
  uint64_t launch = 0;
  std::vector<uint64_t> item;  ///< A global id; empty to have one chosen.
  StepFilter filter;
};

/// Logs the steps of one work-item and, with a reference, finds where the two devices part. Throws Error if there is no
/// such launch or work-item, or if the kernel cannot be watched.
Stepping step_through(const OpenTrace& trace, const StepOptions& options);

}  // namespace clr
