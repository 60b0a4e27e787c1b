#pragma once

#include "replay/checks/device_checker.hpp"
#include "replay/checks/simulated_checker.hpp"

namespace clr {

/// Asks whether a launch is well defined: first the kernel itself, on a device, and Oclgrind where that falls short.
class LaunchChecker {
 public:
  /// The kernel runs on the first of the devices, and on the second where the first cannot check all of it.
  LaunchChecker(const BenchContext& benches, const std::vector<Configuration>& devices,
                const std::optional<Target>& oclgrind, const ProbeOptions& options);

  Examination examine(const Work& launch, const State& before, CheckEffort effort);
  /// For a launch, or a slice of one, that has checked itself in full. There has to be a simulator.
  Examination simulate(const Work& launch, const State& before);
  /// In seconds, for one command on a device.
  void limit_probes(double timeout) {
    for (DeviceChecker& checker : probes_) checker.rig().bench().with_timeout(timeout);
  }
  const KernelFeatures& features(const KernelRef& kernel);
  void release(std::span<const Work> works);

 private:
  Examination probe(const Work& launch, const State& before, CheckEffort effort);

  const BenchContext& benches_;
  std::deque<DeviceChecker> probes_;
  std::optional<SimulatedChecker> simulator_;
  std::map<KernelName, KernelFeatures> features_;
};

}  // namespace clr
