// The answer to "is this launch well defined, and how much of it was examined?".
#pragma once

#include "replay/run/bench.hpp"

namespace clr {

/// Why the absence of faults does not clear a launch.
struct Omission {
  enum class Kind : uint8_t {
    no_source,
    replay_stops,  ///< At `detail`, before the launch.
    // Of a kernel that checks itself.
    not_parsed,      ///< `detail` says why.
    not_rewritable,  ///< It has `detail`, at `line`.
    too_many_items,
    probes_failed,  ///< `detail` says how.
    probes_change_results,
    plain_launch_stops,
    unconfirmed,   ///< The probes on the device in `detail` report something at `line` that no witness shows.
    unnamed_race,  ///< At `line`.
    history_too_long,
    unfollowed_barriers,
    results_vary,
    cut_short_by_suppressions,
    // Of the simulator.
    shared_memory,  ///< Or pipes.
    too_large,
    too_large_for_races,
    sampled,  ///< Only the first and the last work-group ran.
    cut_short,
    local_memory_with_images,
    unknown_report,  ///< Oclgrind reports `detail`, at `line`.
    simulator_failed,
  };
  Kind kind = Kind::no_source;
  std::string detail;
  uint32_t line = 0;
};

struct Coverage {
  std::vector<Omission> omissions;  ///< The weightiest last.
  bool arithmetic = false;          ///< Its integer divisions were checked too.
  std::string probed_on;            ///< The device where the kernel has checked all of itself, if there is one.
  bool is_simulated = false;        ///< The simulator has checked all of it.

  bool is_full() const { return omissions.empty(); }
  bool omits(Omission::Kind kind) const { return std::ranges::count(omissions, kind, &Omission::kind) > 0; }
};

struct Examination {
  std::vector<Fault> faults;
  Coverage coverage;
  std::optional<Results> results;  ///< The simulator's own.
  // Only a kernel that checks itself tells the rest.
  std::vector<Fault> suppressed;
  std::vector<Fault> same_values;  ///< Stores that would race if they stored different values.
  Size3 groups{};                  ///< Their size, unless the driver chooses it and the kernel cannot tell.
  bool overruns = false;           ///< Without probes the launch may crash, or harm other memory.

  bool has(FaultKind kind) const { return std::ranges::count(faults, kind, &Fault::kind) > 0; }
};

}  // namespace clr
