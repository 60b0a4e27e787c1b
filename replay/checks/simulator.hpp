#pragma once

#include "replay/checks/examination.hpp"

namespace clr {

/// What one run under Oclgrind looks for, besides bounds, barriers, and whatever arithmetic the source itself checks.
struct Checks {
  bool races = false;
  bool values = false;           ///< Uninitialised ones.
  bool fills_variables = false;  ///< One without a value holds what no other implementation will agree with.
  bool optimised = false;        ///< That hides some faults from Oclgrind, and invents others.
  bool sampled = false;

  auto operator<=>(const Checks&) const = default;  // NOLINT(modernize-use-nullptr): a false alarm of clang-tidy 14
};

/// Runs things under Oclgrind, with a bench for each set of checks. Every examination has its results.
class Simulator {
 public:
  Simulator(BenchContext benches, Target oclgrind);

  /// Memory that is not in `before` counts as uninitialised.
  Examination examine(const Checks& checks, std::span<const Work> works, const State& before, double timeout);
  Examination examine(const Checks& checks, std::span<const Step> steps, double timeout);
  /// Memory is kept between runs, so the simulator has to hear of releases.
  void release(std::span<const Work> works);

 private:
  Bench& bench_for(const Checks& checks, double timeout);

  BenchContext context_;
  Target oclgrind_;
  std::map<Checks, Bench> benches_;
};

}  // namespace clr
