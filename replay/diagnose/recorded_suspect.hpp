#pragma once

#include "replay/diagnose/ancestry.hpp"
#include "replay/diagnose/explainer.hpp"

namespace clr {

/// Where the recorded device is absent, its read-backs are all that is known of it. This holds them against the
/// reference, and narrows a difference down to the launches since those bytes were last seen right.
class RecordedSuspect {
 public:
  RecordedSuspect(Testbed& testbed, Explainer& explainer, Diagnosis& diagnosis)
      : trace_(testbed.trace), testbed_(testbed), explainer_(explainer), diagnosis_(diagnosis) {}

  /// `results` are the reference's, from `before`. `reference` is null for a window of several commands.
  void follow(std::span<const Work> works, const State& before, const Results& results, const Configuration* reference);
  /// Puts what a read-back showed into the state, so that later launches start from the suspect's own inputs.
  void adopt(const Work& work, State& state, const Configuration& reference);
  /// Reports the differences that no finding accounts for.
  void finish();
  std::vector<const State*> kept_states() const { return {&before_last_launch_, &of_last_launch_.after}; }

 private:
  struct Unexplained {
    Finding finding;
    Ancestors launches;
  };

  void compare(const Work& read, const Results& results, const Configuration& reference);

  const OpenTrace& trace_;
  Testbed& testbed_;
  Explainer& explainer_;
  Diagnosis& diagnosis_;
  Contents contents_;
  Ancestry ancestry_;
  std::optional<Work> last_launch_;
  State before_last_launch_;
  Results of_last_launch_;
  std::optional<Run> poisoned_;
  bool differed_ = false;
  std::vector<Unexplained> unexplained_;
};

}  // namespace clr
