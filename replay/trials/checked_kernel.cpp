#include "replay/trials/checked_kernel.hpp"

namespace clr {

CheckedKernel::CheckedKernel(std::shared_ptr<const PreprocessedProgram> program, KernelRef kernel,
                             const InstrumentOptions& options)
    : program_(std::move(program)), kernel_(std::move(kernel)) {
  std::vector<const Syntax*> units;
  for (const PreprocessedProgram::Unit& unit : program_->units()) units.push_back(&unit.syntax);
  code_ = instrument(units, kernel_->name, options);
}

const KernelRef& CheckedKernel::version(const Variant& variant) {
  KernelRef& version = versions_[variant];
  if (version) return version;
  const std::string start = prologue(code_, variant);
  const ProgramRef program = program_->version([&](size_t unit) { return start + code_.sources[unit]; });
  return version = std::make_shared<const KernelInfo>(KernelInfo{kernel_->name, program, kernel_->parameters});
}

CheckedKernel& CheckedKernel::following(uint32_t object) {
  std::unique_ptr<CheckedKernel>& kernel = following_[object];
  if (!kernel) kernel = std::make_unique<CheckedKernel>(program_, kernel_, InstrumentOptions{object});
  return *kernel;
}

const SourcePlace& CheckedKernel::place_of(const Spot& spot) {
  const auto [entry, is_new] = places_.try_emplace({spot.unit, spot.token});
  if (is_new)
    entry->second = program_->place_of(spot.unit, program_->units()[spot.unit].syntax.tokens[spot.token].offset);
  return entry->second;
}

CheckedKernel::Line CheckedKernel::line_of(uint32_t site) const {
  const Spot& spot = code_.sites[site].spot;
  const PreprocessedProgram::Unit& unit = program_->units()[spot.unit];
  return {spot.unit, unit.text.rfind('\n', unit.syntax.tokens[spot.token].offset)};
}

std::vector<uint32_t> CheckedKernel::sites_beside(uint32_t site) const {
  const Line line = line_of(site);
  std::vector<uint32_t> sites;
  for (uint32_t other = 0; other < code_.sites.size(); ++other) {
    if (code_.sites[other].function == code_.sites[site].function && line_of(other) == line) sites.push_back(other);
  }
  return sites;
}

Incident CheckedKernel::incident_at(uint32_t site, uint32_t chain) {
  Incident incident{.place = place_of(code_.sites[site].spot)};
  for (const auto& [callee, spot] : code_.calls_to(code_.sites[site], chain))
    incident.calls.push_back({callee, place_of(spot)});
  return incident;
}

}  // namespace clr
