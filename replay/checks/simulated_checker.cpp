#include "replay/checks/simulated_checker.hpp"

namespace clr {
namespace {

using enum Omission::Kind;

struct Limits {
  uint64_t work_items;
  double seconds;
  uint64_t bytes_for_races = 64U << 20;
  uint64_t bytes = 512U << 20;
};

// The simulator takes some microseconds for a work-item, and 48 bytes for each byte that it watches for races.
constexpr Limits routine_limits{1U << 17, 15};
constexpr Limits thorough_limits{1U << 21, 90};
constexpr Limits confirming_limits{1U << 17, 20, 4U << 20, 2040U << 20};
constexpr size_t most_faults = 4;
/// What is flipped in an undefined result, so that it becomes negative, small and large.
constexpr std::array<int64_t, 3> substitutes{-1, 1, 0x5555555555555555};

}  // namespace

Examination SimulatedChecker::run(const Subject& subject, const Work& version, Checks checks) {
  checks.sampled = subject.sampled;
  return simulator_.examine(checks, {&version, 1}, subject.before, subject.timeout);
}

std::vector<Fault> SimulatedChecker::placed(const Examination& examination, const Work& launch) const {
  const KernelInfo& kernel = *launch.effects.kernel;
  std::vector<Fault> faults;
  for (Fault fault : examination.faults) {
    // Past a divergent barrier nothing is ordered, and one uninitialised value spreads to many lines.
    const bool follows =
        (examination.has(FaultKind::barrier_divergence) && fault.kind != FaultKind::barrier_divergence) ||
        (fault.kind == FaultKind::uninitialized && !faults.empty());
    if (follows || fault.kind == FaultKind::other || faults.size() == most_faults) continue;
    for (Incident& incident : fault.incidents)
      incident.place = in_users_files(incident.place, source_units(kernel.program), kernel.name, benches_.pool);
    // The plain store is usually what has to change, so it comes first.
    std::stable_partition(fault.incidents.begin(), fault.incidents.end(),
                          [](const Incident& each) { return each.access == AccessKind::write; });
    faults.push_back(std::move(fault));
  }
  return faults;
}

Examination SimulatedChecker::examine_values(const Subject& subject) {
  Examination found = run(subject, subject.launch, {.values = true});
  const auto is_image = [](const Access& access) { return access.memory->image.has_value(); };
  if (found.faults.empty() || std::ranges::none_of(subject.launch.effects.accesses, is_image)) return found;
  // Oclgrind takes pixels for uninitialised, so here a report counts only if giving every variable a value cures it.
  Examination anyway = run(subject, subject.launch, {.values = true, .fills_variables = true});
  if (anyway.coverage.omits(simulator_failed)) return {{}, {{anyway.coverage.omissions.back()}}};
  const auto line_of = [](const Fault& fault) { return fault.incidents[0].place.line; };
  const auto is_excused = [&](uint32_t line) { return std::ranges::count(anyway.faults, line, line_of) > 0; };
  const size_t excused = std::erase_if(found.faults, [&](const Fault& fault) { return is_excused(line_of(fault)); });
  std::erase_if(found.coverage.omissions, [&](const Omission& each) {
    return each.kind == cut_short || (each.kind == unknown_report && is_excused(each.line));
  });
  if (excused > 0 && subject.features.local_memory) found.coverage.omissions.push_back({local_memory_with_images});
  return found;
}

void SimulatedChecker::examine_arithmetic(const Subject& subject, const std::set<FaultKind>& kinds,
                                          Examination& examination) {
  const auto [entry, is_new] = checked_programs_.try_emplace(subject.launch.effects.kernel->program);
  std::optional<CheckedProgram>& program = entry->second;
  try {
    if (is_new)
      program.emplace(std::make_shared<const PreprocessedProgram>(entry->first, benches_, Configuration{oclgrind_}));
  } catch (const Error&) {
    return;  // The coverage says so.
  }
  if (!program) return;
  const std::optional<Work> checking = program->checking(subject.launch, kinds);
  const Examination found = checking ? run(subject, *checking, {}) : Examination();
  examination.coverage.arithmetic = !found.coverage.omits(simulator_failed);
  if (!examination.coverage.arithmetic) return;

  // Vector code often divides in every lane, and then selects. A result that is thrown away is no fault.
  const auto matters = [&](FaultKind kind, std::optional<uint32_t> site) {
    const auto output_of = [&](const Work& version) { return run(subject, version, {}).results->after; };
    const auto changes_output = [&](int64_t bits) {
      return output_of(*program->checking(subject.launch, kinds, {kind, site, bits})) != found.results->after;
    };
    return std::ranges::any_of(substitutes, changes_output) && output_of(*checking) == found.results->after;
  };
  for (const FaultKind kind : kinds) {
    std::vector<Fault> faults = found.faults;
    std::erase_if(faults, [&](const Fault& each) { return each.kind != kind; });
    if (faults.empty() || !matters(kind, std::nullopt)) continue;
    const auto last = faults.begin() + static_cast<ptrdiff_t>(std::min(faults.size() - 1, most_faults));
    Fault& culprit = *std::find_if(faults.begin(), last, [&](const Fault& each) { return matters(kind, each.site); });
    culprit.incidents[0].place = program->place_of(culprit.site);
    examination.faults.push_back(std::move(culprit));
  }
}

Examination SimulatedChecker::examine(const Work& launch, const KernelFeatures& features, const State& before,
                                      CheckEffort effort) {
  const auto omitted = [](Omission::Kind kind) { return Examination{{}, {{{kind}}}}; };
  if (source_units(launch.effects.kernel->program).empty()) return omitted(no_source);
  const Limits& limits = effort == CheckEffort::thorough  ? thorough_limits
                         : effort == CheckEffort::routine ? routine_limits
                                                          : confirming_limits;
  if (effort == CheckEffort::confirming && work_items_of(*launch.step.as<Launch>()) > limits.work_items)
    return omitted(too_large);
  Subject subject{.launch = launch,
                  .features = features,
                  .sampled = work_items_of(*launch.step.as<Launch>()) > limits.work_items,
                  .timeout = std::min(benches_.timeout, limits.seconds)};
  uint64_t bytes = 0;
  for (const auto& [id, use] : roots_of({&launch, 1})) {
    if (use.root->allocation || !launch.pipes.empty()) return omitted(shared_memory);
    bytes += use.root->size;
    if (bytes > limits.bytes) return omitted(too_large);
    subject.before[id] = before.contains(id) ? before.at(id) : benches_.pool.store(Bytes(use.root->size));
  }

  const Checks first{.races = bytes <= limits.bytes_for_races};
  Examination examination = run(subject, launch, first);
  if (!subject.sampled && examination.results->stopped_as(StopKind::hung) && examination.faults.empty()) {
    subject.sampled = true;
    examination = run(subject, launch, first);
  }
  std::vector<Omission>& omissions = examination.coverage.omissions;
  if (!first.races) omissions.insert(omissions.begin(), {too_large_for_races});
  const bool failed = examination.coverage.omits(simulator_failed);
  if (subject.sampled || failed) examination.results.reset();
  examination.faults = placed(examination, launch);
  // Any of those faults makes values look uninitialised.
  if (failed || !examination.faults.empty() || (effort == CheckEffort::confirming && !first.races)) return examination;

  const Examination values = examine_values(subject);
  examination.faults = placed(values, launch);
  for (const Omission& omission : values.coverage.omissions) {
    if (!examination.coverage.omits(omission.kind)) omissions.push_back(omission);
  }
  if (!examination.faults.empty() || effort == CheckEffort::confirming) return examination;

  std::set kinds{FaultKind::division_by_zero};
  if (effort == CheckEffort::thorough) kinds.insert(FaultKind::signed_overflow);
  if (effort == CheckEffort::thorough || features.integer_division) examine_arithmetic(subject, kinds, examination);
  return examination;
}

}  // namespace clr
