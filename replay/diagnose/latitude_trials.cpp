#include "replay/diagnose/latitude_trials.hpp"

#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

/// A moved result can keep a loop from ever ending.
constexpr double least_seconds = 30;
constexpr double patience = 50;
/// The first seeds go furthest. If they reach nothing, then while that is cheap the small steps are tried too, and a
/// way of its own for each site, which parts terms that cancel.
constexpr uint32_t furthest_seeds = 2;
constexpr uint32_t sitewise_seeds = 8;
constexpr double cheap_seconds = 2;
constexpr double seconds_for_kinds = 20;
constexpr size_t most_telling_seeds = 3;

WrongValues::Measure measure_for(uint32_t kinds) {
  return (kinds & (clr_undefined | clr_overflowing)) != 0 ? WrongValues::Measure::any_move
                                                          : WrongValues::Measure::distance;
}

/// It has to keep denormals to show what losing them does, and should not be a simulator.
Configuration device_for(const Investigation& investigation) {
  const Configuration& reference = investigation.subject.reference;
  const auto merit = [](const Target& target) {
    return std::pair(keeps_denormals(target.device), !target.is_simulator());
  };
  const std::optional<Target>& suspect = investigation.suspect();
  if (!suspect || merit(*suspect) <= merit(reference.target))
    return reference.target.is_simulator() ? unoptimised(reference.target) : reference;
  return suspect->is_simulator() ? unoptimised(*suspect) : Configuration{*suspect};
}

}  // namespace

bool keeps_denormals(const Device& device) {
  return (limit_of(device, CL_DEVICE_SINGLE_FP_CONFIG) & CL_FP_DENORM) != 0;
}

LatitudeTrials::LatitudeTrials(Investigation& investigation)
    : investigation_(investigation), device_(device_for(investigation)) {
  if (source_units(investigation.work().effects.kernel->program).empty()) {
    obstacle_ = "the trace does not hold its source";
    return;
  }
  try {
    kernel_ = &investigation.checks.loose(investigation.work(), device_);
  } catch (const Error& error) {
    obstacle_ = error.what();
  }
}

const Results* LatitudeTrials::run(const LooseKernel::Moves& moves) {
  const std::tuple key(moves.kinds, moves.seed, moves.sites);
  if (results_.contains(key)) return &results_.at(key);
  if (!obstacle_.empty()) return nullptr;
  const Divergence& subject = investigation_.subject;
  Testbed& testbed = investigation_.testbed;
  Rig& rig = testbed.rig(device_);
  rig.bench().with_timeout(
      std::min(testbed.benches.timeout, std::max(least_seconds, patience * subject.expected.seconds)));
  Results results = kernel_->run(rig, subject.work, subject.before, moves);
  if (!results.stop) return &(results_[key] = investigation_.sorted(std::move(results)));
  obstacle_ = results.stop->reason;
  return nullptr;
}

void LatitudeTrials::start(WrongValues& wrong) {
  wrong.forget_moves();
  for (const Results& other : investigation_.reordered) wrong.measure(investigation_.subject.expected, other);
}

const LatitudeTrials::Effect& LatitudeTrials::move(WrongValues& wrong, uint32_t kinds) {
  start(wrong);
  return move_further(wrong, kinds);
}

const LatitudeTrials::Effect& LatitudeTrials::move_further(WrongValues& wrong, uint32_t kinds) {
  last_ = {};
  telling_seeds_.clear();
  const Results* unmoved = kernel_ != nullptr && !kernel_->sites_with(kinds).empty() ? run({}) : nullptr;
  const size_t reached_anyway = wrong.reached();
  const Stopwatch stopwatch;
  for (uint32_t seed = 0; unmoved != nullptr && seed < clr_latitude_seeds && !wrong.are_all_reached(); ++seed) {
    const bool is_promising = last_.reached > 0 || last_.is_as_large;
    if (seed >= furthest_seeds && stopwatch.seconds() > (is_promising ? seconds_for_kinds : cheap_seconds)) break;
    if (seed >= sitewise_seeds && !is_promising) break;
    const Results* moved = run({kinds, seed});
    if (moved == nullptr) break;
    wrong.measure(*unmoved, *moved, measure_for(kinds));
    if (wrong.reached() - reached_anyway > last_.reached && telling_seeds_.size() < most_telling_seeds)
      telling_seeds_.push_back(seed);
    last_.reached = wrong.reached() - reached_anyway;
    if (seed < furthest_seeds && !last_.is_as_large && !wrong.are_all_reached())
      last_.is_as_large = is_as_large(investigation_.compare(*unmoved, *moved), wrong.differences());
  }
  last_.explains = last_.reached > 0 && wrong.are_explained();
  return last_;
}

std::optional<Fault> LatitudeTrials::culprit(WrongValues& wrong, uint32_t kinds, FaultKind kind) {
  if (investigation_.is_repeat && measure_for(kinds) == WrongValues::Measure::distance) return std::nullopt;
  const auto reached_below = [&](uint64_t end) {
    wrong.forget_moves();
    for (const uint32_t seed : telling_seeds_) {
      if (const Results* moved = run({kinds, seed, end})) wrong.measure(*run({}), *moved, measure_for(kinds));
    }
    return wrong.reached();
  };
  const size_t all = reached_below(LooseKernel::Moves().sites);
  const std::vector<uint32_t> sites = kernel_->sites_with(kinds);
  const auto does_too_little = [&](uint32_t site) { return 2 * reached_below(site + 1) < all; };
  return kernel_->fault_at(*std::partition_point(sites.begin(), sites.end() - 1, does_too_little), kind);
}

}  // namespace clr
