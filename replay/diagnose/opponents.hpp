#pragma once

#include "replay/diagnose/divergence.hpp"
#include "replay/diagnose/kernel_checks.hpp"

namespace clr {

/// What the suspect and a reference have made of one work.
struct Encounter {
  const Configuration* reference = nullptr;  ///< Null if none can run it.
  std::optional<Results> actual;             ///< Nothing if the suspect has not run it.
  std::optional<Results> expected;           ///< Nothing if the reference has run only slices.
  std::optional<Divergence> divergence;
  Differences differences;
  double reference_seconds = 0;
};

/// Runs work on the suspect and on the first reference that gets through it. Of a launch that takes the reference too
/// long, it runs slices.
class Opponents {
 public:
  Opponents(Testbed& testbed, KernelChecks& checks, Diagnosis& diagnosis);

  /// Throws MissingFeature if the suspect lacks one.
  Encounter meet(const Work& work, const State& before);
  /// Likewise for some groups of a launch, on the first reference.
  Encounter meet_in(const Slicer& slicer, const GroupBox& groups, const Work& launch, const State& before);
  /// The first that can run all of the works whole; null if there is none.
  const Configuration* reference_for(std::span<const Work> works) const;
  bool suspect_can_run(std::span<const Work> works) const;
  /// A stop of the suspect's, which narrowing a window down must not wait out again at every step if it is a hang.
  void remember(const Stop& stop);

  /// It is not asked about this launch's kernel again.
  void retire(const Work& launch, const Configuration& reference) { reaches_[key(launch, reference)] = Reach::none; }
  void retire_suspect(const Work& launch) { stopping_.insert(name_of(launch.effects.kernel)); }

 private:
  /// How much of a kernel's launches a reference runs.
  enum class Reach : uint8_t { whole, slices, none };
  using Key = std::pair<KernelName, const Configuration*>;

  static Key key(const Work& launch, const Configuration& reference) {
    return {name_of(launch.effects.kernel), &reference};
  }
  Reach reach(const Work& work, const Configuration& reference) const;
  /// These return why the reference cannot serve, if it cannot.
  std::optional<Stop> ask(const Configuration& reference, const Work& work, const State& before, Encounter& met);
  std::optional<Stop> ask_for_slices(const Slicer& slicer, const Work& work, const State& before, Encounter& met);
  std::optional<Stop> compare_slices(const Slicer& slicer, std::span<const GroupBox> boxes, const Work& work,
                                     const State& before, Encounter& met);

  Testbed& testbed_;
  KernelChecks& checks_;
  Diagnosis& diagnosis_;
  std::optional<Configuration> suspect_;
  std::vector<Configuration> references_;  ///< The last may be the suspect itself, unoptimised.
  std::map<Key, Reach> reaches_;
  std::set<KernelName> stopping_;
  std::optional<Stop> known_hang_;
};

}  // namespace clr
