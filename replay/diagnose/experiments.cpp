#include "replay/diagnose/experiments.hpp"

namespace clr {

Results Investigation::run(const Configuration& configuration, const State& before, const std::string& prelude) const {
  KeptBenches own;
  KeptBenches& benches = kept_benches != nullptr ? *kept_benches : own;
  const auto entry = benches.try_emplace(configuration.label() + prelude, testbed.benches(), configuration,
                                         BenchOptions{.prelude = prelude});
  return entry.first->second.run(work(), before);
}

void Investigation::conclude(Finding finding) {
  finding.evidence.insert(finding.evidence.end(), evidence.begin(), evidence.end());
  finding.difference = differences.first();
  findings.push_back(std::move(finding));
}

}  // namespace clr
