#pragma once

#include "replay/archive/results.hpp"
#include "replay/archive/sidecar.hpp"

namespace clr {

/// One cell of the matrix: a trace with one flag set on one device.
struct ArchiveEntry {
  Sidecar sidecar;
  Target target;
  std::optional<Target> reference;
  EntryResult result;  ///< It names the trace and the flags, and is a failure until the entry has been judged.
  std::vector<std::string> gaps;  ///< What is missing from the trace.
  CLR_FIELDS(sidecar, target, reference, result, gaps)
};

/// Fills in the gaps, and what the result says of the run.
void judge_entry(ArchiveEntry& entry, Catalog& catalog);

}  // namespace clr
