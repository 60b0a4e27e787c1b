#pragma once

#include "replay/checks/checked_program.hpp"
#include "replay/checks/simulator.hpp"
#include "replay/source/language_features.hpp"

namespace clr {

enum class Effort : uint8_t {
  routine,   ///< For a launch that shows no difference.
  thorough,  ///< Larger launches are run whole and for longer, and signed overflow is looked for too.
};

/// Examines single launches of a trace, one kind of fault after another, since each makes the next unreliable.
class LaunchChecker {
 public:
  LaunchChecker(const BenchContext& benches, const std::optional<Target>& oclgrind);

  /// The faults are in terms of the user's own files, without those that follow from another, and without arithmetic
  /// whose result changes no output. There are results only if the whole launch ran.
  Examination examine(const Work& launch, const State& before, Effort effort);
  /// Where the last of the launches uses an uninitialised value. Memory that is not in `before` is uninitialised.
  std::optional<Fault> find_uninitialised(std::span<const Work> launches, const State& before);
  const KernelFeatures& features(const KernelRef& kernel);
  void release(std::span<const Work> works) {
    if (simulator_) simulator_->release(works);
  }
  bool has_simulator() const { return simulator_.has_value(); }

 private:
  /// One launch, and how its runs are limited.
  struct Subject {
    const Work& launch;
    State before;
    bool sampled = false;
    double timeout = 0;
  };
  Examination run(const Subject& subject, const Work& version, Checks checks);
  Examination examine_values(const Subject& subject);
  void examine_arithmetic(const Subject& subject, const std::set<FaultKind>& kinds, Examination& examination);
  std::vector<Fault> placed(const Examination& examination, const Work& launch) const;

  const BenchContext& benches_;
  std::optional<Target> oclgrind_;
  std::optional<Simulator> simulator_;
  std::map<KernelKey, KernelFeatures> features_;
  std::map<ProgramRef, std::optional<CheckedProgram>> checked_programs_;
};

}  // namespace clr
