#include "replay/diagnose/explainer.hpp"

#include <cmath>

#include "trace/descriptions.hpp"
#include "trace/invariant.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

struct ExperimentEntry {
  const char* activity;
  Experiment run;
  bool suits_stops = false;  ///< It makes sense even if the suspect crashed or hung.
};

/// The program's own faults come first, then what OpenCL permits; a driver is blamed only when all of that is ruled
/// out.
constexpr std::array<ExperimentEntry, 11> experiments{
    {{.activity = "repeating it", .run = repeat, .suits_stops = true},
     {.activity = "checking its kernel", .run = check_kernel, .suits_stops = true},
     {.activity = "putting guard zones around its buffers", .run = guard_buffers, .suits_stops = true},
     {.activity = "comparing its values in any order", .run = compare_unordered},
     {.activity = "fixing its work-group size", .run = fix_group_size},
     {.activity = "dropping fast-math options", .run = drop_fast_math},
     {.activity = "turning contraction off", .run = round_alike},
     {.activity = "nudging its inputs", .run = nudge_inputs},
     {.activity = "wrapping signed overflow", .run = wrap_signed_overflow},
     {.activity = "turning the optimiser off", .run = disable_optimiser, .suits_stops = true},
     {.activity = "asking the other implementations", .run = vote, .suits_stops = true}}};

/// After this many harmless explanations of one kernel, a difference that is not much larger gets only the experiments
/// that gave them, for as long as the kernel's share of the budget lasts.
constexpr int harmless_explanations = 2;
constexpr double much_larger = 4;
constexpr double share_for_repeats = 1.0 / 30;

void eliminate(Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  const Particulars symptom{.stop = subject.actual.stop ? std::optional(subject.actual.stop->kind) : std::nullopt};
  if (investigation.features().atomics && !investigation.cured_unoptimised && !symptom.stop && !subject.is_narrowed)
    investigation.doubt(doubt_atomics);
  if (investigation.varies && !investigation.cured_unoptimised) investigation.doubt(doubt_varies);
  if (investigation.doubts.empty()) {
    if (investigation.divisions_unchecked) investigation.note(division_not_checked);
    const std::string side = investigation.reference_is_wrong ? subject.reference.label()
                                                              : device_label(investigation.testbed.devices.suspected);
    investigation.conclude(Cause::compiler, Conclusion::miscompiled, {.device = side, .stop = symptom.stop});
  } else {
    std::ranges::copy(investigation.doubts, std::back_inserter(investigation.evidence));
    investigation.conclude(Cause::undetermined, Conclusion::unresolved, symptom);
  }
  investigation.findings[0].blames_reference = investigation.reference_is_wrong;
}

bool is_build_of(const ProgramRef& program, CommandNumber command) {
  return program->built_at == command ||
         std::ranges::any_of(program->inputs, [&](const ProgramRef& input) { return is_build_of(input, command); });
}

Investigation investigation_of(Testbed& testbed, KernelChecks& checks, const Divergence& divergence) {
  Investigation investigation{testbed, checks, divergence};
  Particulars about{.launch = divergence.work.effects.launch, .device = divergence.reference.label()};
  if (divergence.actual.stop) {
    about.quote = divergence.actual.stop->reason;
  } else {
    investigation.differences = testbed.comparer.compare(divergence.work, divergence.expected, divergence.actual);
    expect(!investigation.differences.agree(), "the two sides of a divergence differ");
  }
  investigation.note(divergence.actual.stop ? stops : differs, about);
  return investigation;
}

bool is_harmless_again(Investigation investigation, const std::vector<Experiment>& explained_by, KeptBenches& benches) {
  investigation.kept_benches = &benches;
  for (const Experiment experiment : explained_by) {
    experiment(investigation);
    if (!investigation.findings.empty()) return is_harmless(investigation.findings[0].cause);
  }
  return false;
}

}  // namespace

Results Investigation::run(const Configuration& configuration, const State& before, const std::string& prelude) const {
  KeptBenches own;
  KeptBenches& benches = kept_benches != nullptr ? *kept_benches : own;
  const auto entry = benches.try_emplace(configuration.label() + prelude, testbed.benches, configuration,
                                         BenchOptions{.prelude = prelude});
  return entry.first->second.run(work(), before);
}

void Investigation::conclude(Finding finding) {
  finding.evidence.insert(finding.evidence.end(), evidence.begin(), evidence.end());
  finding.difference = differences.first();
  findings.push_back(std::move(finding));
}

Experiment Explainer::investigate(Investigation& investigation) {
  for (const ExperimentEntry& experiment : experiments) {
    if (!experiment.suits_stops && investigation.subject.actual.stop) continue;
    try {
      testbed_.doing(formatted("launch {} differs: {}", investigation.work().effects.launch, experiment.activity),
                     investigation.work().step.number);
      experiment.run(investigation);
    } catch (const OutOfTime&) {
      // The difference itself is known, and must not be lost with the rest.
      investigation.doubt(doubt_out_of_time, {.quote = experiment.activity});
      eliminate(investigation);
      diagnosis_.add(std::move(investigation.findings[0]));
      throw;
    }
    if (!investigation.findings.empty()) return experiment.run;
  }
  eliminate(investigation);
  return nullptr;
}

/// A race or atomics can sit in one kernel beside a miscompile. One work-item alone can have neither, so if it still
/// differs, that is a fault of another kind.
void Explainer::look_past_concurrency(Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  const Launch& whole = *subject.work.step.as<Launch>();
  const uint64_t items = work_items_of(whole);
  if (!investigation.suspect() || items <= 1) return;
  std::set<uint64_t> guesses;
  for (const Difference& difference : investigation.differences.different) {
    for (const Sample& sample : difference.values.samples) guesses.insert(sample.element % items);
  }
  Bench suspect(testbed_.benches, {*investigation.suspect()});
  Bench reference(testbed_.benches, subject.reference);
  for (const uint64_t item : guesses) {
    Work alone = subject.work;
    Launch& launch = *alone.step.as<Launch>();
    for (uint64_t axis = 0, rest = item; axis < launch.dimensions; rest /= whole.global[axis++]) {
      launch.offset[axis] += rest % whole.global[axis];
      launch.global[axis] = launch.local[axis] = 1;
    }
    Divergence narrowed{alone, subject.before, subject.reference, reference.run(alone, subject.before),
                        suspect.run(alone, subject.before)};
    narrowed.is_narrowed = true;
    if (narrowed.expected.stop || narrowed.actual.stop || investigation.agree(narrowed.expected, narrowed.actual))
      continue;
    Investigation single = investigation_of(testbed_, checks_, narrowed);
    single.evidence.insert(single.evidence.begin(), {run_alone, {.number = item}});
    investigate(single);
    if (single.findings[0].cause != Cause::compiler || single.reference_is_wrong) return;
    if (on_explained_) on_explained_(single.findings[0], narrowed);
    std::erase_if(investigation.findings, [](const Finding& each) { return each.cause == Cause::undetermined; });
    return investigation.findings.push_back(std::move(single.findings[0]));
  }
}

bool Explainer::explain(const Divergence& divergence) {
  const Work& work = divergence.work;
  const KernelRef& kernel = work.effects.kernel;
  const std::optional<Stop>& stop = divergence.actual.stop;
  if (stop && stop->command != work.step.number && is_build_of(kernel->program, stop->command)) {
    Finding& finding = explain_build(testbed_, kernel->program, *stop, diagnosis_);
    if (finding.launch != 0) return true;
    finding.launch = work.effects.launch;
    finding.kernel = kernel;
    if (on_explained_) on_explained_(finding, divergence);
    return true;
  }
  History& history = histories_[key_of(kernel)];
  if (history.settled) {
    ++diagnosis_.unexamined[kernel->name].after_fault;
    return true;
  }
  Investigation investigation = investigation_of(testbed_, checks_, divergence);
  double error = stop ? INFINITY : 0;
  for (const Difference& each : investigation.differences.different) error = std::max(error, each.values.largest_error);
  const bool is_repeat =
      !stop && history.harmless >= harmless_explanations && error <= much_larger * history.harmless_error;
  if (is_repeat && history.seconds_on_repeats > share_for_repeats * diagnosis_.options.budget) {
    ++diagnosis_.unexamined[kernel->name].for_want_of_time;
    return true;
  }
  const Stopwatch stopwatch;
  const bool is_explained = is_repeat && is_harmless_again(investigation, history.explained_by, kept_benches_);
  const Experiment concluding = is_explained ? nullptr : investigate(investigation);
  if (is_repeat) history.seconds_on_repeats += stopwatch.seconds();
  if (is_explained) return true;

  if (investigation.reference_is_wrong && diagnosis_.options.reference.empty()) {
    diagnosis_.warnings.add(
        formatted("the reference, {}, gets kernel {} wrong: the other implementations side with the suspect",
                  divergence.reference.label(), kernel->name));
    return false;
  }
  const Cause cause = investigation.findings[0].cause;
  if (is_harmless(cause)) {
    ++history.harmless;
    history.harmless_error = std::max(history.harmless_error, error);
    if (std::ranges::count(history.explained_by, concluding) == 0) history.explained_by.push_back(concluding);
  }
  if (cause == Cause::race || (cause == Cause::undetermined && investigation.features().atomics))
    look_past_concurrency(investigation);
  if (on_explained_ && investigation.findings[0].cause == cause) on_explained_(investigation.findings[0], divergence);
  for (Finding& finding : investigation.findings) {
    finding.stops_replay = stop.has_value();
    diagnosis_.add(std::move(finding));
  }
  history.settled = !investigation.reference_is_wrong && diagnosis_.has_fault(kernel);
  return !investigation.reference_is_wrong;
}

void Explainer::explain_unopposed(const Work& launch, const State& before, const std::optional<Stop>& stop) {
  histories_[key_of(launch.effects.kernel)].settled = true;
  std::vector<Finding> findings = findings_of(checks_.examine(launch, before, Effort::thorough), launch);
  if (findings.empty()) {
    Finding& finding = findings.emplace_back(finding_about(launch, Cause::undetermined, Conclusion::runs_nowhere));
    if (stop) finding.add(stops_on_suspect, {.quote = stop->reason});
    finding.add(no_reference_runs_it);
    finding.stops_replay = true;
  }
  for (Finding& finding : findings) diagnosis_.add(std::move(finding));
}

Finding& explain_build(const Testbed& testbed, const ProgramRef& program, const Stop& stop, Diagnosis& diagnosis) {
  const auto known = std::ranges::find(diagnosis.findings, stop.command, &Finding::command);
  if (known != diagnosis.findings.end()) return *known;
  const Target& suspect = *testbed.devices.suspect;
  Finding finding{.conclusion = Conclusion::build_refused,
                  .about = {.device = device_label(suspect.device), .stop = stop.kind},
                  .command = stop.command,
                  .stops_replay = true};
  finding.add(build_stops, {.number = stop.command, .quote = stop.reason});
  if (!trimmed(stop.log).empty()) finding.add(driver_log, {.quote = std::string(trimmed(stop.log))});
  const auto builds = [&](const Configuration& each) { return !Bench(testbed.benches, each).build(program).stop; };
  for (const Configuration& reference : testbed.devices.references) {
    if (!same_driver_and_device(reference.target.device, suspect.device) && builds(reference))
      finding.add(builds_elsewhere, {.device = reference.label()});
  }
  const bool cured = builds(unoptimised(suspect));
  finding.add(cured ? builds_unoptimised : fails_unoptimised);
  // No source entitles a compiler to crash or hang, but refusing one may be right.
  if (stop.kind != StopKind::failed || cured) {
    finding.cause = Cause::compiler;
    finding.conclusion = Conclusion::build_breaks_compiler;
  }
  return diagnosis.findings.emplace_back(std::move(finding));
}

}  // namespace clr
