#pragma once

#include "replay/diagnose/kernel_checks.hpp"

namespace clr {

/// A launch whose results on the suspect differ from the reference's, from identical inputs.
struct Divergence {
  const Work& work;
  const State& before;
  Configuration reference;
  Results expected;
  Results actual;            ///< It may be a stop.
  bool is_narrowed = false;  ///< Part of a launch that has a fault of its own elsewhere.
};

/// Benches by their configuration and prelude, for experiments that are repeated on many launches.
using KeptBenches = std::map<std::string, Bench>;

/// One divergence under examination, and what the experiments have shown so far.
struct Investigation {
  Testbed& testbed;
  KernelChecks& checks;
  const Divergence& subject;
  Differences differences;
  KeptBenches* kept_benches = nullptr;  ///< Without them, each run has a process of its own.
  std::vector<Evidence> evidence;
  std::vector<Evidence> doubts;
  std::optional<Results> simulated;
  bool varies = false;
  bool cured_unoptimised = false;
  bool divisions_unchecked = false;
  bool reference_is_wrong = false;
  std::vector<Finding> findings;

  const Work& work() const { return subject.work; }
  const std::optional<Target>& suspect() const { return testbed.devices.suspect; }
  const KernelFeatures& features() const { return checks.checker().features(subject.work.effects.kernel); }
  Results run(const Configuration& configuration, const State& before, const std::string& prelude = {}) const;
  Results run(const Configuration& configuration) const { return run(configuration, subject.before); }
  Differences compare(const Results& first, const Results& second) const {
    return testbed.comparer.compare(work(), first, second);
  }
  bool agree(const Results& first, const Results& second) const {
    return !first.stop && !second.stop && compare(first, second).agree();
  }
  void note(Evidence::Kind kind, Particulars about = {}) { evidence.push_back({kind, std::move(about)}); }
  void doubt(Evidence::Kind kind, Particulars about = {}) { doubts.push_back({kind, std::move(about)}); }
  void conclude(Finding finding);
  void conclude(Cause cause, Conclusion conclusion, Particulars about = {}) {
    conclude(finding_about(work(), cause, conclusion, std::move(about)));
  }
};

// The experiments. Each adds evidence or doubt, or concludes. explainer.cpp lists them in the order that they run.
using Experiment = void (*)(Investigation&);
void repeat(Investigation& investigation);
void check_kernel(Investigation& investigation);
void guard_buffers(Investigation& investigation);
void compare_unordered(Investigation& investigation);
void fix_group_size(Investigation& investigation);
void drop_fast_math(Investigation& investigation);
void round_alike(Investigation& investigation);
void nudge_inputs(Investigation& investigation);
void wrap_signed_overflow(Investigation& investigation);
void disable_optimiser(Investigation& investigation);
void vote(Investigation& investigation);

/// For a launch that was built with fast-math options and is equally wrong everywhere: does it survive without them?
std::optional<Finding> check_fast_math(Testbed& testbed, KernelChecks& checks, const Configuration& device,
                                       const Work& work, const State& before, const Results& results);

}  // namespace clr
