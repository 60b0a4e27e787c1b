#include "replay/diagnose/explainer.hpp"

#include <cmath>

#include "replay/diagnose/statements.hpp"
#include "replay/run/missing_features.hpp"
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

/// The program's own faults come first, then what OpenCL permits, the cheapest first. A driver is blamed only when all
/// of that is ruled out.
constexpr std::array experiments{
    ExperimentEntry{.activity = "checking its arguments", .run = check_arguments, .suits_stops = true},
    ExperimentEntry{.activity = "checking its kernel", .run = check_kernel, .suits_stops = true},
    ExperimentEntry{.activity = "putting guard zones around its buffers", .run = guard_buffers, .suits_stops = true},
    ExperimentEntry{.activity = "comparing its values in any order", .run = compare_unordered},
    ExperimentEntry{.activity = "running its work-items in other orders", .run = reorder_work_items},
    ExperimentEntry{.activity = "fixing its work-group size", .run = fix_group_size},
    ExperimentEntry{.activity = "dropping fast-math options", .run = drop_fast_math},
    ExperimentEntry{.activity = "turning contraction off", .run = round_alike},
    ExperimentEntry{.activity = "moving what OpenCL leaves open", .run = take_latitude},
    ExperimentEntry{.activity = "giving both sides the same macros", .run = share_macros},
    ExperimentEntry{.activity = "nudging its inputs", .run = nudge_inputs},
    ExperimentEntry{.activity = "repeating it", .run = repeat, .suits_stops = true},
    ExperimentEntry{.activity = "turning the optimiser off", .run = disable_optimiser, .suits_stops = true},
    ExperimentEntry{.activity = "finding the work-group", .run = narrow},
    ExperimentEntry{.activity = "simulating it", .run = simulate, .suits_stops = true},
    ExperimentEntry{.activity = "dropping an optimiser's assumptions", .run = drop_assumptions},
    ExperimentEntry{.activity = "dropping its build options", .run = find_needed_options},
    ExperimentEntry{.activity = "asking the other implementations", .run = vote, .suits_stops = true}};

/// After this many harmless explanations of one kernel, a difference that is not much larger gets only the experiments
/// that gave them, for as long as the kernel's share of the budget lasts.
constexpr int harmless_explanations = 2;
constexpr double much_larger = 4;
constexpr double share_for_repeats = 1.0 / 100;

void eliminate(Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  const Particulars symptom{.stop = subject.actual.stop ? std::optional(subject.actual.stop->kind) : std::nullopt};
  const bool blames_reference = investigation.standing == Standing::blamed;
  if (!investigation.cured_unoptimised) {
    if (investigation.features().atomics && !symptom.stop && !subject.is_one_item) investigation.doubt(doubt_atomics);
    if (investigation.varies) investigation.doubt(doubt_varies);
    if (subject.needs_whole) investigation.doubt(doubt_whole_only);
    std::ranges::copy(investigation.doubts_unless_cured, std::back_inserter(investigation.doubts));
  }
  if (investigation.doubts.empty()) {
    if (investigation.divisions_unchecked) investigation.note(division_not_checked);
    const std::string side =
        blames_reference ? subject.reference.label() : device_label(investigation.testbed.devices.suspected);
    investigation.conclude(Cause::compiler, Conclusion::miscompiled, {.device = side, .stop = symptom.stop});
  } else {
    std::ranges::copy(investigation.doubts, std::back_inserter(investigation.evidence));
    investigation.conclude(Cause::undetermined, Conclusion::unresolved, symptom);
  }
  investigation.findings[0].blames_reference = blames_reference;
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
  if (divergence.whole && !divergence.needs_whole) investigation.evidence.push_back(slice_evidence(divergence));
  return investigation;
}

bool is_harmless_again(Investigation investigation, const std::vector<Experiment>& explained_by) {
  investigation.is_repeat = true;
  // In the order of the table, since an experiment may build on an earlier one.
  for (const ExperimentEntry& experiment : experiments) {
    if (std::ranges::count(explained_by, experiment.run) > 0) experiment.run(investigation);
    if (investigation.is_over()) break;
  }
  return !investigation.findings.empty() && is_harmless(investigation.findings[0].cause);
}

}  // namespace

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
    if (investigation.is_over()) return experiment.run;
  }
  eliminate(investigation);
  return nullptr;
}

/// A race or atomics can sit in one kernel beside a miscompile. One work-item alone can have neither, so if it still
/// differs, that is a fault of another kind.
void Explainer::look_past_concurrency(Investigation& investigation) {
  // It may wait for ever for another.
  constexpr double seconds_for_item = 20;
  const Divergence& subject = investigation.subject;
  const Launch& whole = *subject.launch().step.as<Launch>();
  const uint64_t items = work_items_of(whole);
  if (!investigation.suspect() || items <= 1) return;
  std::set<uint64_t> guesses;
  for (const Difference& difference : investigation.differences.different) {
    for (const Sample& sample : difference.values.samples) guesses.insert(sample.element % items);
  }
  for (const uint64_t item : guesses) {
    Work alone = subject.launch();
    Launch& launch = *alone.step.as<Launch>();
    for (uint64_t axis = 0, rest = item; axis < launch.dimensions; rest /= whole.global[axis++]) {
      launch.offset[axis] += rest % whole.global[axis];
      launch.global[axis] = launch.local[axis] = 1;
    }
    const auto run_on = [&](const Configuration& device) {
      return testbed_.run(device, alone, subject.before, {}, seconds_for_item);
    };
    Divergence one_item{.work = alone,
                        .before = subject.before,
                        .reference = subject.reference,
                        .expected = run_on(subject.reference),
                        .is_one_item = true};
    if (one_item.expected.stop) return;
    one_item.actual = run_on({*investigation.suspect()});
    if (one_item.actual.stop) return;
    if (investigation.agree(one_item.expected, one_item.actual)) continue;
    Investigation single = investigation_of(testbed_, checks_, one_item);
    single.evidence.insert(single.evidence.begin(), {run_alone, {.number = item}});
    investigate(single);
    if (single.findings.empty() || single.findings[0].cause != Cause::compiler || single.standing != Standing::upheld)
      return;
    name_statement(single);
    if (on_explained_) on_explained_(single.findings[0], one_item);
    std::erase_if(investigation.findings, [](const Finding& each) { return each.cause == Cause::undetermined; });
    return investigation.findings.push_back(std::move(single.findings[0]));
  }
}

void Explainer::explain_stopped_build(const Divergence& divergence) {
  const KernelRef& kernel = divergence.work.effects.kernel;
  Finding& finding = explain_build(testbed_, kernel->program, *divergence.actual.stop, diagnosis_);
  histories_[name_of(kernel)].settled = true;
  if (finding.launch != 0) return;
  finding.launch = divergence.work.effects.launch;
  finding.kernel = kernel;
  if (on_explained_) on_explained_(finding, divergence);
}

void Explainer::record(Investigation& investigation, History& history) {
  const KernelRef& kernel = investigation.work().effects.kernel;
  std::vector<Finding>& findings = investigation.findings;
  const Cause cause = investigation.is_excused ? Cause::race : findings[0].cause;
  if (cause == Cause::race || (cause == Cause::undetermined && investigation.features().atomics))
    look_past_concurrency(investigation);
  if (on_explained_ && !findings.empty() && findings[0].cause == cause)
    on_explained_(findings[0], investigation.subject);
  const bool is_upheld = investigation.standing == Standing::upheld;
  for (Finding& finding : findings) {
    history.is_wrong_on_suspect |=
        is_upheld && (finding.cause == Cause::compiler || finding.cause == Cause::undetermined);
    finding.stops_replay = investigation.subject.actual.stop.has_value();
    diagnosis_.add(std::move(finding));
  }
  history.settled = investigation.is_excused || (is_upheld && diagnosis_.has_fault(kernel));
}

Standing Explainer::explain(const Divergence& divergence) {
  const KernelRef& kernel = divergence.work.effects.kernel;
  const std::optional<Stop>& stop = divergence.actual.stop;
  if (stop && stop->command != divergence.work.step.number && is_build_of(kernel->program, stop->command)) {
    explain_stopped_build(divergence);
    return Standing::upheld;
  }
  History& history = histories_[name_of(kernel)];
  if (history.settled) {
    ++diagnosis_.unexamined[kernel->name].after_fault;
    return Standing::upheld;
  }
  Investigation investigation = investigation_of(testbed_, checks_, divergence);
  double error = stop ? INFINITY : 0;
  for (const Difference& each : investigation.differences.different) error = std::max(error, each.values.largest_error);
  const bool is_repeat = !stop && history.harmless >= harmless_explanations &&
                         error <= much_larger * history.harmless_error && !has_nan_on_one_side(investigation);
  if (is_repeat && history.seconds_on_repeats > share_for_repeats * diagnosis_.options.budget) {
    ++diagnosis_.unexamined[kernel->name].for_want_of_time;
    return Standing::upheld;
  }
  const Stopwatch stopwatch;
  const bool is_explained = is_repeat && is_harmless_again(investigation, history.explained_by);
  const Experiment concluding = is_explained ? nullptr : investigate(investigation);
  if (is_repeat) history.seconds_on_repeats += stopwatch.seconds();
  if (is_explained) return Standing::upheld;

  if (investigation.standing == Standing::blamed && diagnosis_.options.reference.empty())
    investigation.reject_reference("it gets it wrong, since the other implementations side with the suspect");
  if (investigation.standing == Standing::rejected) {
    diagnosis_.warnings.add(formatted("{} cannot serve as the reference for kernel {}: {}",
                                      divergence.reference.label(), kernel->name, investigation.rejection));
    return Standing::rejected;
  }
  // Only the first harmless finding of a kernel is kept.
  investigation.is_repeat = history.harmless > 0;
  if (!investigation.is_excused) name_statement(investigation);
  if (!investigation.is_excused && is_harmless(investigation.findings[0].cause)) {
    ++history.harmless;
    history.harmless_error = std::max(history.harmless_error, error);
    history.explained_by.push_back(concluding);
    if (!investigation.reordered.empty()) history.explained_by.push_back(reorder_work_items);
  }
  record(investigation, history);
  return investigation.standing;
}

void Explainer::explain_unopposed(const Work& launch, const State& before, const std::optional<Stop>& stop) {
  histories_[name_of(launch.effects.kernel)].settled = true;
  if (stop && is_build_of(launch.effects.kernel->program, stop->command))
    return void(explain_build(testbed_, launch.effects.kernel->program, *stop, diagnosis_));
  const auto builds = [&](const Configuration& each) {
    return !testbed_.rig(each).bench().build(launch.effects.kernel->program).stop;
  };
  // The recorded device built it, so that is no fault of the program's.
  if (!testbed_.devices.suspect && !diagnosis_.has_fault() && std::ranges::none_of(testbed_.devices.references, builds))
    throw Error(formatted("the recorded device is absent, and no device here builds kernel {}; a replay shows the log",
                          launch.effects.kernel->name));
  std::vector<Finding> findings = findings_of(checks_.examine(launch, before, CheckEffort::thorough), launch);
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
  require_features_of(program, stop, testbed.trace, {suspect});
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
