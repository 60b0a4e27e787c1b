#pragma once

#include "replay/diagnose/divergence.hpp"
#include "replay/diagnose/kernel_checks.hpp"

namespace clr {

/// What an investigation has made of the reference.
enum class Standing : uint8_t {
  upheld,
  blamed,   ///< The other implementations side with the suspect.
  rejected  ///< Its word counts for nothing on this kernel, which has to be put to another.
};

/// One divergence under examination, and what the experiments have shown so far.
struct Investigation {
  Testbed& testbed;
  KernelChecks& checks;
  Divergence subject;       ///< Experiments may narrow it to a slice, and sort its results.
  Differences differences;  ///< As they were first seen.
  bool is_repeat = false;   ///< It only has to be told whether an earlier explanation holds again.
  std::vector<Evidence> evidence;
  std::vector<Evidence> doubts;
  std::optional<Results> simulated;
  /// The roots whose order follows that of atomics, with the size of a value. They are sorted in every result.
  std::map<Id, uint32_t> unordered;
  std::vector<Results> reordered;  ///< The reference's, with the work-items in other orders.
  /// The reference's and the suspect's results where both have to round alike.
  std::optional<std::pair<Results, Results>> pinned;
  std::optional<WrongValues::Value> unexplained;  ///< The worst value that nothing permitted has moved.
  bool is_probed = false;                         ///< All of the launch has checked itself, and found nothing.
  bool has_taken_latitude = false;
  bool varies = false;
  bool cured_unoptimised = false;
  bool divisions_unchecked = false;
  std::vector<Evidence> doubts_unless_cured;  ///< The suspect's own unoptimised build lifts them if it is right.
  bool is_excused = false;                    ///< By a fault of the kernel's that the user has suppressed.
  Standing standing = Standing::upheld;
  std::string rejection;  ///< Why the reference is rejected.
  std::vector<Finding> findings;

  const Work& work() const { return subject.work; }
  const std::optional<Target>& suspect() const { return testbed.devices.suspect; }
  const KernelFeatures& features() const { return checks.features(subject.work); }
  bool is_over() const { return !findings.empty() || is_excused || standing == Standing::rejected; }
  /// Whether the device has to run the whole launch to show the difference.
  bool runs_whole(const Target& device) const;
  /// What a device has made of the work, in the form that is compared.
  Results as_compared(const Target& device, Results results) const;
  Results sorted(Results results) const;
  Results run(const Configuration& device, const std::string& prelude = {}, double timeout = INFINITY) const;
  Differences compare(const Results& first, const Results& second) const {
    return testbed.comparer.compare(work(), first, second);
  }
  bool agree(const Results& first, const Results& second) const {
    return !first.stop && !second.stop && compare(first, second).agree();
  }
  void note(Evidence::Kind kind, Particulars about = {}) { evidence.push_back({kind, std::move(about)}); }
  void doubt(Evidence::Kind kind, Particulars about = {}) { doubts.push_back({kind, std::move(about)}); }
  void reject_reference(std::string reason) {
    standing = Standing::rejected;
    rejection = std::move(reason);
  }
  void conclude(Finding finding);
  void conclude(Cause cause, Conclusion conclusion, Particulars about = {}, std::optional<Fault> place = {});
};

// The experiments. Each adds evidence or doubt, or concludes. explainer.cpp lists them in the order that they run.
using Experiment = void (*)(Investigation&);
// experiments_program.cpp
void check_arguments(Investigation& investigation);
void check_kernel(Investigation& investigation);
void guard_buffers(Investigation& investigation);
void fix_group_size(Investigation& investigation);
void share_macros(Investigation& investigation);
void simulate(Investigation& investigation);
void drop_assumptions(Investigation& investigation);
// experiments_order.cpp
void compare_unordered(Investigation& investigation);
void reorder_work_items(Investigation& investigation);
// experiments_float.cpp
void drop_fast_math(Investigation& investigation);
void nudge_inputs(Investigation& investigation);
// experiments_latitude.cpp
void round_alike(Investigation& investigation);
void take_latitude(Investigation& investigation);
// experiments_driver.cpp
void repeat(Investigation& investigation);
void narrow(Investigation& investigation);
void disable_optimiser(Investigation& investigation);
void find_needed_options(Investigation& investigation);
void vote(Investigation& investigation);

/// Names the work-group of a divergence that is a slice.
Evidence slice_evidence(const Divergence& divergence);
/// Those that the launch's program was built with.
std::vector<std::string> fast_math_options(const Work& work);
/// For a launch that was built with fast-math options and is equally wrong everywhere: does it survive without them?
std::optional<Finding> check_fast_math(Testbed& testbed, KernelChecks& checks, const Configuration& device,
                                       const Work& work, const State& before, const Results& results);

}  // namespace clr
