#pragma once

#include "replay/checks/device_checker.hpp"
#include "replay/checks/simulated_checker.hpp"

namespace clr {

/// Asks whether a launch is well defined: first the kernel itself, on a device, and then Oclgrind for a second opinion.
class LaunchChecker {
 public:
  /// The kernel runs on the first of the devices, and on the second where the first cannot check all of it.
  LaunchChecker(const BenchContext& benches, const std::vector<Configuration>& devices,
                const std::optional<Target>& oclgrind, const CompareOptions& compare);

  Examination examine(const Work& launch, const State& before, Effort effort);
  const KernelFeatures& features(const KernelRef& kernel);
  void release(std::span<const Work> works);

 private:
  Examination probe(const Work& launch, const State& before, Effort effort);

  const BenchContext& benches_;
  std::deque<DeviceChecker> probes_;
  std::optional<SimulatedChecker> simulator_;
  std::map<KernelKey, KernelFeatures> features_;
};

}  // namespace clr
