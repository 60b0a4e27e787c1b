#pragma once

#include "replay/diagnose/explainer.hpp"

namespace clr {

/// Where the recorded device is absent, its read-backs are all that is known of it. This holds them against the
/// reference, and narrows a difference down to the launches since those bytes were last seen right.
class RecordedSuspect {
 public:
  RecordedSuspect(const OpenTrace& trace, Testbed& testbed, Explainer& explainer, Diagnosis& diagnosis);

  /// `results` are the reference's, from `before`. `reference` is null for a window of several commands.
  void follow(std::span<const Work> works, const State& before, const Results& results, const Configuration* reference);
  /// Puts what a read-back showed into the state, so that later launches start from the suspect's own inputs.
  void adopt(const Work& work, State& state, Bench& bench);
  /// Reports the differences that no finding accounts for.
  void finish();
  std::vector<const State*> kept_states() const { return {&before_last_launch_, &of_last_launch_.after}; }

 private:
  /// The launches behind a root's content that no read-back has vouched for.
  struct Unverified {
    uint64_t first = 0;  ///< Zero if there are none.
    uint64_t last = 0;
    std::map<KernelKey, KernelRef> kernels;

    void add(const Unverified& other) {
      if (other.first == 0) return;
      first = first == 0 ? other.first : std::min(first, other.first);
      last = std::max(last, other.last);
      kernels.insert(other.kernels.begin(), other.kernels.end());
    }
  };
  struct Unexplained {
    Finding finding;
    Unverified launches;
  };

  void compare(const Work& read, const Results& results, const Configuration& reference);

  const OpenTrace& trace_;
  Testbed& testbed_;
  Explainer& explainer_;
  Diagnosis& diagnosis_;
  Contents contents_;
  /// The read-backs that depend on something that the trace lacks, and so may rightly differ.
  std::set<CommandNumber> tainted_reads_;
  std::map<Id, Unverified> unverified_;
  std::optional<Work> last_launch_;
  State before_last_launch_;
  Results of_last_launch_;
  std::optional<Run> poisoned_;
  bool differed_ = false;
  std::vector<Unexplained> unexplained_;
};

}  // namespace clr
