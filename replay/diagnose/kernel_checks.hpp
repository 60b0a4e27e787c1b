#pragma once

#include "replay/checks/launch_checker.hpp"
#include "replay/checks/loose_kernel.hpp"
#include "replay/diagnose/testbed.hpp"

namespace clr {

/// Decides which launches are worth examining for faults of their own, and keeps the diagnosis's account of them.
class KernelChecks {
 public:
  KernelChecks(Testbed& testbed, Diagnosis& diagnosis);

  /// Whether a launch that shows no difference is still worth checking: each kernel's first, and within an allowance
  /// those with other sizes or arguments, and a few repeats.
  bool wants(const Work& work) const;
  /// Checks get some multiple of the time that the kernel has taken without them.
  void note_plain_run(const Work& launch, double seconds);
  Examination examine(const Work& launch, const State& before, CheckEffort effort);
  LaunchChecker& checker() { return checker_; }
  const KernelFeatures& features(const Work& launch) { return checker_.features(launch.effects.kernel); }
  /// Throws Error if the kernel cannot be rewritten.
  LooseKernel& loose(const Work& launch, const Configuration& device);

 private:
  struct History {
    uint64_t checks = 0;
    uint64_t work_items = 0;
    double seconds = 0;
    double longest_plain_run = 0;
    bool checked_in_full = false;
    std::map<uint64_t, uint64_t> shapes;  ///< How often each was checked, by its hash.
  };

  Testbed& testbed_;
  LaunchChecker checker_;
  Diagnosis& diagnosis_;
  std::map<KernelName, History> histories_;
  std::map<std::pair<KernelKey, std::string>, LooseKernel> loose_;
};

/// One for each fault that is certain. Signed overflow is not: it nearly always wraps, as its author meant it to.
std::vector<Finding> findings_of(const Examination& examination, const Work& launch);

}  // namespace clr
