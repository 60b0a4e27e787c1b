#pragma once

#include "replay/checks/checked_program.hpp"
#include "replay/checks/simulator.hpp"
#include "replay/source/language_features.hpp"

namespace clr {

enum class CheckEffort : uint8_t {
  routine,     ///< For a launch that shows no difference.
  thorough,    ///< Larger launches are run whole and for longer, and signed overflow is looked for too.
  confirming,  ///< For a launch that has checked itself: only its results, and what else is cheap.
};

/// Examines single launches under Oclgrind, one kind of fault after another, since each makes the next unreliable.
class SimulatedChecker {
 public:
  SimulatedChecker(const BenchContext& benches, const Target& oclgrind)
      : benches_(benches), oclgrind_(oclgrind), simulator_(benches, oclgrind) {}

  /// The faults are in terms of the user's own files, without those that follow from another, and without arithmetic
  /// whose result changes no output. There are results only if the whole launch ran.
  Examination examine(const Work& launch, const KernelFeatures& features, const State& before, CheckEffort effort);
  void release(std::span<const Work> works) { simulator_.release(works); }

 private:
  /// One launch, and how its runs are limited.
  struct Subject {
    const Work& launch;
    const KernelFeatures& features;
    State before;
    bool sampled = false;
    double timeout = 0;
  };
  Examination run(const Subject& subject, const Work& version, Checks checks);
  Examination examine_values(const Subject& subject);
  void examine_arithmetic(const Subject& subject, const std::set<FaultKind>& kinds, Examination& examination);
  std::vector<Fault> placed(const Examination& examination, const Work& launch) const;

  const BenchContext& benches_;
  Target oclgrind_;
  Simulator simulator_;
  std::map<ProgramRef, std::optional<CheckedProgram>> checked_programs_;
};

}  // namespace clr
