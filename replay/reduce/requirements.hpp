#pragma once

#include "replay/verdict/comparer.hpp"

namespace clr {

/// The kinds of fault that the checks have found in a case. Places are left out, since every edit moves them.
struct Objections {
  std::set<std::pair<FaultKind, std::string>> kinds;  ///< With the detail, where a kind covers several things.
  bool cut_short = false;                             ///< Oclgrind stopped reporting, so there may be more.

  void add(const std::vector<Fault>& faults);
  bool has(FaultKind kind) const { return kinds.contains({kind, ""}); }
  bool has_arithmetic() const { return has(FaultKind::division_by_zero) || has(FaultKind::signed_overflow); }
  bool cover(const Objections& others) const {
    return std::ranges::includes(kinds, others.kinds) && (cut_short || !others.cut_short);
  }
};

/// How a candidate has shown the fault.
struct Reproduction {
  Results expected;
  Results actual;
  std::optional<Difference> difference;
  Objections objections;
  double simulator_seconds = 0;
};

/// What the best case so far has, and so what a candidate has to have.
struct Requirements {
  std::optional<std::string> stop;  ///< The signature of the suspect's stop; nothing for wrong values.
  bool hangs = false;
  int attempts = 0;  ///< In fresh processes.
  int failures = 0;
  bool needs_fresh_worker = false;
  Objections objections;  ///< A candidate may have these, and no others.
  bool simulates = false;
  bool checks_values = true;  ///< Oclgrind takes pixels, among other things, for uninitialised.
  bool checks_arithmetic = true;
  bool simulator_agrees = false;
  /// Optimising gives Oclgrind false alarms and bugs of its own, and a vendor who sees one will look no further.
  bool quiet_when_optimised = false;
  std::optional<size_t> second_opinion;  ///< Among the other devices. Only where the simulator cannot give it.
  bool cured_unoptimised = false;
  double simulator_timeout = 0;
  double device_timeout = 0;

  /// An edit can make a loop endless, so a candidate gets this many times what its parent took.
  static constexpr double patience = 8;

  /// Follows the best case as it gets smaller: an objection that has gone may not come back.
  void follow(const Reproduction& best);
  /// How often to run a candidate, for a fault as frequent as this one to show 19 times in 20.
  int tries() const;
  /// Those that are known to be undefined get no check, since it would print a line each time.
  std::set<FaultKind> arithmetic_to_check() const;
  /// Whether an edit that changes what the kernel does can be trusted.
  bool guards_meaning() const { return sees_all() && (simulator_agrees || second_opinion); }
  /// Whether the simulator runs the case, and is still reporting at its end.
  bool sees_all() const { return simulates && !objections.cut_short; }
};

}  // namespace clr
