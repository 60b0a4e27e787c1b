#pragma once

#include "replay/diagnose/kernel_checks.hpp"
#include "replay/trials/screen.hpp"

namespace clr {

/// Chooses what each kernel is held against on the suspect itself. At first that is its unoptimised build, in other
/// groups if it cannot tell. Where that keeps raising false alarms it is a plain repeat, and in the end nothing.
class Screening {
 public:
  Screening(Testbed& testbed, KernelChecks& checks, Diagnosis& diagnosis)
      : testbed_(testbed), checks_(checks), diagnosis_(diagnosis) {}

  /// Only the launches that `wanted` holds for get a twin, and are in `twinned` afterwards.
  Screen::Outcome run(std::span<const Work> works, const State& before, const std::function<bool(const Work&)>& wanted,
                      Screen::Stride stride, std::set<uint64_t>& twinned);
  /// Its twin has differed or stopped, and nothing was wrong with it.
  void note_false_alarm(const Work& launch);
  void give_up_twin(const Work& launch);

 private:
  static constexpr int alarms_of_twin = 2;

  std::optional<Work> twin_of(const Work& launch);

  Testbed& testbed_;
  KernelChecks& checks_;
  Diagnosis& diagnosis_;
  std::map<KernelName, int> false_alarms_;
};

}  // namespace clr
