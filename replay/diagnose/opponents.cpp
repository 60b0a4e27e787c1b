#include "replay/diagnose/opponents.hpp"

#include "trace/text.hpp"

namespace clr {
namespace {

/// A smaller launch is always run whole, and the simulator runs no larger one whole than the second.
constexpr uint64_t least_items_sliced = 1U << 12;
constexpr uint64_t most_items_simulated = 1U << 17;
/// The reference gets this share of the budget for a whole launch, or this many times what the suspect took.
constexpr double share_for_launch = 1.0 / 60;
constexpr double patience = 4;
/// A slice may wait for ever for a group that is not in it.
constexpr double seconds_for_slice = 60;
/// Rounds of slices grow fourfold while they are quick.
constexpr uint64_t first_slices = 4;
constexpr uint64_t most_slices = 256;
constexpr double seconds_for_round = 1;

/// Groups that have not been taken yet: the first, the last, and others that differ from launch to launch.
std::vector<GroupBox> spread_groups(const Slicer& slicer, uint64_t count, uint64_t salt, std::set<uint64_t>& taken) {
  const uint64_t all = slicer.all().size();
  std::vector<GroupBox> boxes;
  for (uint64_t draw = 0; draw < count; ++draw) {
    const uint64_t scattered = hash_of(raw_bytes(std::array{salt, count, draw})).low % all;
    const uint64_t index = taken.empty() ? 0 : taken.size() == 1 ? all - 1 : scattered;
    if (taken.insert(index).second) boxes.push_back(slicer.group(index));
  }
  return boxes;
}

}  // namespace

Opponents::Opponents(Testbed& testbed, KernelChecks& checks, Diagnosis& diagnosis)
    : testbed_(testbed), checks_(checks), diagnosis_(diagnosis), references_(testbed.devices.references) {
  if (!testbed.devices.suspect) return;
  suspect_ = {*testbed.devices.suspect};
  const Configuration last_resort = unoptimised(suspect_->target);
  if (references_.back().label() != last_resort.label()) references_.push_back(last_resort);
}

Opponents::Reach Opponents::reach(const Work& work, const Configuration& reference) const {
  const auto found = work.is_launch() ? reaches_.find(key(work, reference)) : reaches_.end();
  return found != reaches_.end() ? found->second : Reach::whole;
}

const Configuration* Opponents::reference_for(std::span<const Work> works) const {
  for (const Configuration& reference : references_) {
    Reach worst = Reach::whole;
    for (const Work& work : works) worst = std::max(worst, reach(work, reference));
    if (worst != Reach::none) return worst == Reach::whole ? &reference : nullptr;
  }
  return nullptr;
}

bool Opponents::suspect_can_run(std::span<const Work> works) const {
  return suspect_ && std::ranges::none_of(works, [&](const Work& work) {
           return (work.is_launch() && stopping_.contains(name_of(work.effects.kernel))) ||
                  (known_hang_ && known_hang_->command == work.step.number);
         });
}

void Opponents::remember(const Stop& stop) {
  if (stop.kind == StopKind::hung) known_hang_ = stop;
}

std::optional<Stop> Opponents::compare_slices(const Slicer& slicer, std::span<const GroupBox> boxes, const Work& work,
                                              const State& before, Encounter& met) {
  std::vector<Work> slices;
  for (const GroupBox& box : boxes) slices.push_back(slicer.slice(box));
  const auto run_on = [&](const Configuration& device) {
    return testbed_.rig(device)
        .bench()
        .with_timeout(std::min(seconds_for_slice, testbed_.benches.timeout))
        .run(slices, before);
  };
  const Results expected = run_on(*met.reference);
  if (expected.stop) return expected.stop;
  const bool has_hung = met.actual->stopped_as(StopKind::hung);
  Results actual = has_hung ? *met.actual : run_on(*suspect_);
  const auto differs = [&] {
    met.differences = actual.stop ? Differences() : testbed_.comparer.compare(slices, expected, actual);
    return actual.stop || !met.differences.agree();
  };
  const bool needs_whole = has_hung || !differs();
  if (needs_whole) {
    if (!met.actual->stop && !slicer.stands_for_whole()) return std::nullopt;
    actual = met.actual->stop ? *met.actual : within_slice(testbed_, work, before, expected, *met.actual);
    if (!differs()) return std::nullopt;
  }
  if (boxes.size() == 1) {
    if (actual.stop && met.actual->stop) actual = *met.actual;
    met.divergence.emplace(
        Divergence{slices[0], before, *met.reference, expected, actual, work, boxes[0], needs_whole});
    return std::nullopt;
  }
  for (const auto half : {boxes.first(boxes.size() / 2), boxes.subspan(boxes.size() / 2)}) {
    if (auto stop = compare_slices(slicer, half, work, before, met); stop || met.divergence) return stop;
  }
  return std::nullopt;
}

std::optional<Stop> Opponents::ask_for_slices(const Slicer& slicer, const Work& work, const State& before,
                                              Encounter& met) {
  std::set<uint64_t> taken;
  for (uint64_t count = first_slices; count <= most_slices; count *= 4) {
    const Stopwatch stopwatch;
    const std::vector<GroupBox> boxes = spread_groups(slicer, count, work.effects.launch, taken);
    if (boxes.empty()) break;
    if (auto stop = compare_slices(slicer, boxes, work, before, met); stop || met.divergence) return stop;
    if (count > first_slices && stopwatch.seconds() > seconds_for_round) break;
  }
  // The suspect's own unoptimised build can afford all of the launch, and tells the reference where to look.
  const Configuration twin = unoptimised(suspect_->target);
  const Results other = testbed_.run(twin, work, before, {}, patience * seconds_for_slice);
  if (other.stop) return std::nullopt;
  const WrongValues wrong(testbed_, work, other, *met.actual);
  if (wrong.differences().agree()) return std::nullopt;
  const std::optional<GroupBox> box =
      group_behind(testbed_, slicer, before, wrong.worst(), {*suspect_, *met.actual}, {twin, other});
  return box ? compare_slices(slicer, {&*box, 1}, work, before, met) : std::nullopt;
}

std::optional<Stop> Opponents::ask(const Configuration& reference, const Work& work, const State& before,
                                   Encounter& met) {
  met.reference = &reference;
  const uint64_t items = work.is_launch() ? work_items_of(*work.step.as<Launch>()) : 0;
  std::optional<Slicer> slicer;
  if (met.actual && items >= least_items_sliced && !diagnosis_.options.every_launch)
    slicer = Slicer::of(work, checks_.features(work), testbed_.versions);
  const bool is_too_large =
      reach(work, reference) == Reach::slices || (reference.target.is_simulator() && items > most_items_simulated);
  if (!slicer || !is_too_large) {
    Bench& bench = testbed_.rig(reference).bench();
    Results expected = slicer ? bench.build(work.effects.kernel->program) : Results();
    const double suspect_seconds = met.actual && !met.actual->stop ? met.actual->seconds : 0;
    const double limit = std::max(share_for_launch * diagnosis_.options.budget, patience * suspect_seconds);
    if (slicer) bench.with_timeout(std::min(limit, testbed_.benches.timeout));
    if (!expected.stop) expected = bench.run(work, before);
    if (!expected.stop) {
      if (met.actual && !met.actual->stop) met.differences = testbed_.comparer.compare(work, expected, *met.actual);
      if (met.actual && (met.actual->stop || !met.differences.agree()))
        met.divergence.emplace(Divergence{work, before, reference, expected, *met.actual});
      met.expected = std::move(expected);
      return std::nullopt;
    }
    if (!slicer || !expected.stopped_as(StopKind::hung)) return expected.stop;
  }
  reaches_[key(work, reference)] = Reach::slices;
  return ask_for_slices(*slicer, work, before, met);
}

Encounter Opponents::meet_in(const Slicer& slicer, const GroupBox& groups, const Work& launch, const State& before) {
  Encounter met{references_.data(), testbed_.run(*suspect_, launch, before)};
  if (!met.actual->stop && compare_slices(slicer, {&groups, 1}, launch, before, met)) met.reference = nullptr;
  return met;
}

Encounter Opponents::meet(const Work& work, const State& before) {
  Encounter met;
  if (suspect_can_run({&work, 1})) met.actual = testbed_.run(*suspect_, work, before);
  if (known_hang_ && known_hang_->command == work.step.number) met.actual = Results{.stop = known_hang_};
  if (met.actual && met.actual->lacks_feature)
    throw MissingFeature(
        formatted("{} cannot run {}: {}", diagnosis_.suspect, work.description(), met.actual->stop->reason));
  const Stopwatch stopwatch;
  for (const Configuration& reference : references_) {
    const bool is_last_resort = &reference == references_.data() + testbed_.devices.references.size();
    if (reach(work, reference) == Reach::none || (is_last_resort && (!met.actual || met.actual->stop))) continue;
    const std::optional<Stop> stop = ask(reference, work, before, met);
    met.reference_seconds = stopwatch.seconds();
    if (!stop && is_last_resort && work.is_launch())
      diagnosis_.warnings.add(
          formatted("kernel {} has no other reference than the same device, unoptimised", work.effects.kernel->name));
    if (!stop) return met;
    diagnosis_.warnings.add(formatted("{} cannot serve as the reference for {}: {}", reference.label(),
                                      work.is_launch() ? "kernel " + work.effects.kernel->name : work.description(),
                                      stop->reason));
    if (work.is_launch()) retire(work, reference);
  }
  met.reference = nullptr;
  return met;
}

}  // namespace clr
