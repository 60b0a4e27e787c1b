#include "replay/checks/checked_program.hpp"

#include "replay/rewrite/versions.hpp"

namespace clr {

CheckedProgram::CheckedProgram(std::shared_ptr<const PreprocessedProgram> program) : program_(std::move(program)) {
  uint32_t first_site = 0;
  for (const PreprocessedProgram::Unit& unit : program_->units()) {
    if (unit.syntax.has_errors) throw Error("libclang cannot parse it");
    first_sites_.push_back(first_site);
    first_site += static_cast<uint32_t>(unit.text.size());
  }
}

ProgramRef CheckedProgram::version_with(ArithmeticChecks checks) const {
  return program_->version([&](size_t unit) {
    checks.first_site = first_sites_[unit];
    return with_arithmetic_checks(program_->units()[unit].syntax, checks);
  });
}

std::optional<Work> CheckedProgram::checking(Work launch, const std::set<FaultKind>& kinds,
                                             const Substitution& substitution) {
  const bool is_plain = substitution.flipped_bits == 0;
  if (is_plain && !versions_.contains(kinds)) versions_[kinds] = version_with({kinds});
  const ProgramRef version = is_plain ? versions_.at(kinds) : version_with({kinds, substitution});
  if (version == launch.kernel->info->program) return std::nullopt;
  return with_program(std::move(launch), version);
}

SourcePlace CheckedProgram::place_of(uint32_t site) const {
  const size_t unit = std::ranges::upper_bound(first_sites_, site) - first_sites_.begin() - 1;
  return program_->place_of(unit, site - first_sites_[unit]);
}

}  // namespace clr
