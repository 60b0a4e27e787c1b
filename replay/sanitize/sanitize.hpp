// Checks every launch of a trace on one device, with kernels that check themselves.
#pragma once

#include "replay/diagnose/suppressions.hpp"
#include "replay/run/catalog.hpp"

namespace clr {

/// The causes that it looks for.
inline constexpr std::array sanitized_causes{Cause::out_of_bounds, Cause::race,      Cause::barrier_divergence,
                                             Cause::uninitialized, Cause::undefined, Cause::host_sync};

struct SanitizeOptions {
  std::set<Cause> checks{sanitized_causes.begin(), sanitized_causes.end()};
  Selection selection;
  JudgeOptions judge;
};

/// Launches of one kernel that were not checked in full, for one reason.
struct Shortfall {
  std::string kernel;
  Omission omission;
  uint64_t first_launch = 0;
  uint64_t launches = 0;
};

struct Sanitization {
  /// Its device is the suspect. It counts the launches and the kernels that the options select, and is complete if all
  /// of those were checked in full.
  Diagnosis diagnosis;
  SanitizeOptions options;
  uint64_t launches_checked = 0;
  std::vector<Shortfall> shortfalls;
  Diagnosis suppressed;
  Diagnosis same_values;  ///< Its findings are stores that race with stores of the same value.

  /// Takes in the results for another process of the same application.
  void add(Sanitization other);
};

Sanitization sanitize(const OpenTrace& trace, const Target& device, Catalog& catalog, const SanitizeOptions& options,
                      Suppressions& suppressions);

}  // namespace clr
