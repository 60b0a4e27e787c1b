#include "replay/reduce/requirements.hpp"

#include <cmath>

#include "replay/checks/arithmetic.hpp"

namespace clr {

void Objections::add(const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    // What Oclgrind reports has incidents, and its headline goes on with sizes and addresses.
    const size_t kept = fault.incidents.empty()          ? fault.detail.size()
                        : fault.kind == FaultKind::other ? fault.detail.find_first_of("0123456789")
                                                         : 0;
    kinds.emplace(fault.kind, fault.detail.substr(0, kept));
  }
}

void Requirements::follow(const Reproduction& best) {
  constexpr double least_simulator_seconds = 3;
  // Arithmetic that is known to be undefined is not checked, so its absence proves nothing.
  std::erase_if(objections.kinds,
                [&](const auto& each) { return !best.objections.kinds.contains(each) && !is_arithmetic(each.first); });
  objections.cut_short &= best.objections.cut_short;
  if (simulates) simulator_timeout = std::max(least_simulator_seconds, patience * best.simulator_seconds);
}

int Requirements::tries() const {
  constexpr int most_tries = 40;
  if (failures == attempts) return 1;
  const double rate = static_cast<double>(failures) / attempts;
  return std::clamp(static_cast<int>(std::ceil(std::log(0.05) / std::log(1 - rate))), 2, most_tries);
}

std::set<FaultKind> Requirements::arithmetic_to_check() const {
  std::set kinds{FaultKind::division_by_zero, FaultKind::signed_overflow};
  std::erase_if(kinds, [&](FaultKind kind) { return !checks_arithmetic || objections.has(kind); });
  return kinds;
}

}  // namespace clr
