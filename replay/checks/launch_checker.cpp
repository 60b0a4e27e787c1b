#include "replay/checks/launch_checker.hpp"

namespace clr {

LaunchChecker::LaunchChecker(const BenchContext& benches, const std::vector<Configuration>& devices,
                             const std::optional<Target>& oclgrind, const ProbeOptions& options)
    : benches_(benches) {
  std::vector<Configuration> witnesses = devices;
  if (oclgrind) witnesses.push_back(unoptimised(*oclgrind));
  for (size_t index = 0; index < std::min<size_t>(devices.size(), 2); ++index)
    probes_.emplace_back(benches, devices[index], witnesses, options);
  if (oclgrind) simulator_.emplace(benches, *oclgrind);
}

const KernelFeatures& LaunchChecker::features(const KernelRef& kernel) {
  const auto [entry, is_new] = features_.try_emplace(name_of(kernel));
  if (is_new) entry->second = features_of(*kernel, benches_.pool);
  return entry->second;
}

void LaunchChecker::release(std::span<const Work> works) {
  for (DeviceChecker& checker : probes_) checker.release(works);
  if (simulator_) simulator_->release(works);
}

Examination LaunchChecker::probe(const Work& launch, const State& before, CheckEffort effort) {
  std::optional<Examination> first;
  for (DeviceChecker& checker : probes_) {
    // Where the devices differ, the plain launch is what is under suspicion.
    Examination found =
        checker.examine(launch, before, effort == CheckEffort::thorough ? Baseline::none : Baseline::plain);
    if (found.coverage.is_full() && found.faults.empty()) {
      found.coverage.probed_on = checker.device().label();
      found.coverage.arithmetic = true;
    }
    if (found.coverage.is_full() || !found.faults.empty()) return found;
    if (!first) first = std::move(found);
  }
  return std::move(*first);
}

Examination LaunchChecker::simulate(const Work& launch, const State& before) {
  Examination simulated = simulator_->examine(launch, features(launch.effects.kernel), before, CheckEffort::confirming);
  // What Oclgrind could not look at has been looked at. What it objects to stands.
  Coverage& coverage = simulated.coverage;
  coverage.is_simulated = coverage.is_full() && simulated.faults.empty();
  std::erase_if(coverage.omissions, [](const Omission& each) { return each.kind != Omission::Kind::unknown_report; });
  return simulated;
}

Examination LaunchChecker::examine(const Work& launch, const State& before, CheckEffort effort) {
  std::optional<Examination> probed;
  if (!probes_.empty()) probed = probe(launch, before, effort);
  if (!simulator_ || (probed && (!probed->faults.empty() || probed->coverage.is_full()))) return *probed;

  Examination simulated = simulator_->examine(launch, features(launch.effects.kernel), before, effort);
  Coverage& coverage = simulated.coverage;
  coverage.is_simulated = coverage.is_full() && std::ranges::all_of(simulated.faults, [](const Fault& each) {
                            return each.kind == FaultKind::signed_overflow;
                          });
  if (probed && probed->coverage.omits(Omission::Kind::unconfirmed)) {
    // The probes see faults that Oclgrind does not, so its silence cannot clear what they have reported.
    std::ranges::copy(probed->coverage.omissions, std::back_inserter(coverage.omissions));
  } else if (probed && !coverage.is_full() && !coverage.omits(Omission::Kind::unknown_report)) {
    coverage.omissions.push_back(probed->coverage.omissions.back());
  }
  if (probed) simulated.suppressed = std::move(probed->suppressed);
  return simulated;
}

}  // namespace clr
