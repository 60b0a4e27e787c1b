// The answer to "is this launch well defined, and how much of it was examined?".
#pragma once

#include "replay/run/bench.hpp"

namespace clr {

/// Why the absence of faults does not clear a launch.
struct Omission {
  enum class Kind : uint8_t {
    no_simulator,
    no_source,
    shared_memory,  ///< Or pipes.
    too_large,
    too_large_for_races,
    sampled,  ///< Only the first and the last work-group ran.
    cut_short,
    local_memory_with_images,
    unknown_report,  ///< Oclgrind reports `detail`, at `line`.
    simulator_failed,
  };
  Kind kind = Kind::no_simulator;
  std::string detail;
  uint32_t line = 0;
};

struct Coverage {
  std::vector<Omission> omissions;  ///< The weightiest last.
  bool arithmetic = false;          ///< Its integer divisions were checked too.

  bool is_full() const { return omissions.empty(); }
  bool omits(Omission::Kind kind) const { return std::ranges::count(omissions, kind, &Omission::kind) > 0; }
};

struct Examination {
  std::vector<Fault> faults;
  Coverage coverage;
  std::optional<Results> results;  ///< The simulator's own.

  bool has(FaultKind kind) const { return std::ranges::count(faults, kind, &Fault::kind) > 0; }
};

}  // namespace clr
