#include "replay/checks/loose_kernel.hpp"

namespace clr {

LooseKernel::LooseKernel(const KernelRef& kernel, const BenchContext& benches, const Configuration& device)
    : program_(std::make_shared<const PreprocessedProgram>(kernel->program, benches, device)),
      kernel_(program_, kernel, {.takes_latitude = true}) {}

std::vector<uint32_t> LooseKernel::sites_with(uint32_t kinds) const {
  std::vector<uint32_t> found;
  for (uint32_t site = 0; site < kernel_.code().sites.size(); ++site) {
    if ((kernel_.code().sites[site].latitude & kinds) != 0) found.push_back(site);
  }
  return found;
}

std::optional<Fault> LooseKernel::unfollowed() {
  const std::vector<Site>& sites = kernel_.code().sites;
  const auto site = std::ranges::find(sites, SiteKind::unfollowed, &Site::kind);
  if (site != sites.end()) return fault_at(static_cast<uint32_t>(site - sites.begin()), FaultKind::undefined_result);
  for (const PreprocessedProgram::Unit& unit : program_->units()) {
    if (unit.syntax.diagnostics.contains("-Wunsequenced"))
      return Fault{FaultKind::compiler_diagnostic, "the order of two changes to one variable in an expression"};
    if (unit.syntax.diagnostics.contains("-Wreturn-type"))
      return Fault{FaultKind::compiler_diagnostic, "the result of a function that ends without a return"};
  }
  return std::nullopt;
}

Fault LooseKernel::fault_at(uint32_t site, FaultKind kind) {
  const Site& found = kernel_.code().sites[site];
  return {.kind = kind, .detail = found.name, .incidents = {{.place = kernel_.place_of(found.spot)}}, .site = site};
}

Results LooseKernel::run(Rig& rig, const Work& launch, const State& before, const Moves& moves) {
  const Subject subject(kernel_, launch);
  Trial trial{.variant = subject.variant({}),
              .fill = static_cast<uint8_t>(moves.seed),
              .varied = {0, moves.sites},
              .latitude = moves.kinds};
  // Probes need registers, and a GPU's compiler leaves room for large groups only if it is told of them.
  if (subject.local != Size3{})
    std::ranges::transform(subject.local, trial.variant.required_group.begin(),
                           [](uint64_t size) { return std::max<uint64_t>(size, 1); });
  rig.add(subject, trial, Rig::Effect::kept);
  return rig.run(before).results;
}

}  // namespace clr
