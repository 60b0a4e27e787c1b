#pragma once

// Each entry is judged by another clreplay process, so whatever it changes, prints or dies of stays there.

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
  bool has_lost_connection = false;
  CLR_FIELDS(sidecar, target, reference, result, gaps)
};

/// What makes clreplay such a process. A folder follows it.
inline constexpr std::string_view entry_option = "--judge-entry";

class EntryProcess {
 public:
  /// The process gets the catalog as it is, and so does not ask the drivers again.
  EntryProcess(ArchiveEntry& entry, const Catalog& catalog, size_t jobs);
  ~EntryProcess();

  /// Once the process has ended, fills in the entry's result and gaps, and returns true.
  bool collect();

 private:
  ArchiveEntry& entry_;
  ScratchFolder scratch_;  ///< The process's own scratch files are in it too, and so are removed however it ends.
  std::optional<Process> process_;
};

/// The work of that process. Returns the exit status.
int judge_entry_in(const std::string& folder);

}  // namespace clr
