// Checks every launch of a trace on one device, with kernels that check themselves.
#pragma once

#include "replay/run/catalog.hpp"
#include "replay/sanitize/suppressions.hpp"
#include "replay/text/numbers.hpp"

namespace clr {

struct SanitizeOptions {
  std::set<Cause> checks{sanitized_causes.begin(), sanitized_causes.end()};
  NumberRange launches;
  std::string kernel;  ///< Empty for all.
  JudgeOptions judge;

  bool selects(uint64_t launch, const std::string& name) const {
    return launches.holds(launch) && (kernel.empty() || kernel == name);
  }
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
