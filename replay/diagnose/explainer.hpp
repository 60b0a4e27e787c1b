#pragma once

#include "replay/diagnose/experiments.hpp"

namespace clr {

/// Hears of each launch that differs, once it has its finding. It may throw to end the search.
using OnExplained = std::function<void(const Finding&, const Divergence&)>;

/// Runs experiments on each launch that differs until one names the cause, and adds that to the diagnosis.
class Explainer {
 public:
  Explainer(Testbed& testbed, KernelChecks& checks, Diagnosis& diagnosis, OnExplained on_explained)
      : testbed_(testbed), checks_(checks), diagnosis_(diagnosis), on_explained_(std::move(on_explained)) {}

  /// A difference that is passed over is counted.
  Standing explain(const Divergence& divergence);
  /// For a launch that no device gets through. `stop` is the suspect's, if that is here.
  void explain_unopposed(const Work& launch, const State& before, const std::optional<Stop>& stop);
  /// Whether the kernel's differences have been explained by a fault, and would only be explained again.
  bool is_settled(const KernelName& kernel) { return histories_[kernel].settled; }
  /// Likewise, where that fault is not the kernel's own.
  bool is_wrong_on_suspect(const KernelName& kernel) { return histories_[kernel].is_wrong_on_suspect; }

 private:
  struct History {
    bool settled = false;
    bool is_wrong_on_suspect = false;
    int harmless = 0;
    double harmless_error = 0;
    std::vector<Experiment> explained_by;
    double seconds_on_repeats = 0;
  };

  /// Returns the experiment that concluded; null if the verdict was reached by elimination.
  Experiment investigate(Investigation& investigation);
  void explain_stopped_build(const Divergence& divergence);
  /// Adds what the investigation has found to the diagnosis.
  void record(Investigation& investigation, History& history);
  void look_past_concurrency(Investigation& investigation);

  Testbed& testbed_;
  KernelChecks& checks_;
  Diagnosis& diagnosis_;
  OnExplained on_explained_;
  std::map<KernelName, History> histories_;
};

/// For a build that crashed, hung or failed on the suspect. Returns its finding, which is in the diagnosis. Throws
/// MissingFeature if the suspect merely lacks something.
Finding& explain_build(const Testbed& testbed, const ProgramRef& program, const Stop& stop, Diagnosis& diagnosis);

}  // namespace clr
