#include "replay/checks/simulator.hpp"

#include "replay/checks/arithmetic.hpp"
#include "replay/trials/regroup.hpp"

namespace clr {
namespace {

Step& step_of(Step& step) { return step; }
Step& step_of(Work& work) { return work.step; }

/// Left to itself Oclgrind runs groups of one, in which nothing local can race. A kernel may refuse other groups.
template <class Item>
Results run_in_groups(std::span<const Item> items, const std::function<Results(std::span<const Item>)>& run) {
  std::vector<Item> grouped(items.begin(), items.end());
  bool is_regrouped = false;
  for (Item& item : grouped) is_regrouped |= choose_plausible_groups(step_of(item));
  Results results = run(grouped);
  return is_regrouped && results.stopped_as(StopKind::failed) && results.stop->log.empty() ? run(items) : results;
}

Examination examination_of(Results results, const Checks& checks) {
  using enum Omission::Kind;
  Examination examination{results.log.faults};
  for (Fault& fault : arithmetic_faults(results.output)) examination.faults.push_back(std::move(fault));
  std::vector<Omission>& omissions = examination.coverage.omissions;
  if (results.log.cut_short) omissions.push_back({cut_short});
  if (checks.sampled) omissions.push_back({sampled});
  for (const Fault& each : examination.faults) {
    if (each.kind == FaultKind::other) omissions.push_back({unknown_report, each.detail, each.incidents[0].place.line});
  }
  if (results.stop || !results.log.fatal.empty())
    omissions.push_back({simulator_failed, results.log.fatal.empty() ? results.stop->reason : results.log.fatal});
  examination.results = std::move(results);
  return examination;
}

}  // namespace

Simulator::Simulator(BenchContext benches, Target oclgrind)
    : context_(std::move(benches)), oclgrind_(std::move(oclgrind)) {
  context_.guard = {};  // Room beside a buffer would hide an overrun.
}

Bench& Simulator::bench_for(const Checks& checks, double timeout) {
  Configuration configuration{oclgrind_, {checks.optimised ? "" : "-cl-opt-disable", ""}};
  if (checks.fills_variables) configuration.flags.add += " -ftrivial-auto-var-init=pattern";
  Environment& environment = configuration.target.driver.environment;
  environment["OCLGRIND_DATA_RACES"] = checks.races ? "1" : "0";
  environment["OCLGRIND_UNINITIALIZED"] = checks.values ? "1" : "0";
  environment["OCLGRIND_QUICK"] = checks.sampled ? "1" : "0";
  environment["OCLGRIND_MAX_ERRORS"] = "50000";
  environment["OCLGRIND_LOG"] = std::nullopt;
  const BenchOptions options{.fill = {}, .reads_log = true};
  return benches_.try_emplace(checks, context_, configuration, options).first->second.with_timeout(timeout);
}

Examination Simulator::examine(const Checks& checks, std::span<const Work> works, const State& before, double timeout) {
  Bench& bench = bench_for(checks, timeout);
  // Only one whole write counts as initialising a buffer.
  if (checks.values) bench.forget_contents();
  return examination_of(run_in_groups<Work>(works, [&](auto each) { return bench.run(each, before); }), checks);
}

Examination Simulator::examine(const Checks& checks, std::span<const Step> steps, double timeout) {
  Bench& bench = bench_for(checks, timeout);
  return examination_of(run_in_groups<Step>(steps, [&](auto each) { return bench.run(each); }), checks);
}

void Simulator::release(std::span<const Work> works) {
  for (auto& [key, bench] : benches_) bench.release(works);
}

}  // namespace clr
