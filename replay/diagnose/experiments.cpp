#include "replay/diagnose/investigation.hpp"
#include "replay/source/language_features.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct Experiment {
  std::string_view activity;
  void (*run)(Trial&);
  bool needs_results;  ///< It makes no sense if the suspect crashed or hung.
};

/// The program's own faults come first, then what OpenCL permits; a driver is blamed only when all of that is ruled
/// out.
constexpr std::array experiments{Experiment{"repeating it", repeat, false},
                                 Experiment{"simulating it", simulate, false},
                                 Experiment{"putting guard zones around its buffers", guard_buffers, false},
                                 Experiment{"comparing its values in any order", compare_unordered, true},
                                 Experiment{"fixing its work-group size", fix_group_size, true},
                                 Experiment{"dropping fast-math options", drop_fast_math, true},
                                 Experiment{"turning contraction off", round_alike, true},
                                 Experiment{"nudging its inputs", nudge_inputs, true},
                                 Experiment{"wrapping signed overflow", wrap_signed_overflow, true},
                                 Experiment{"turning the optimiser off", disable_optimiser, false},
                                 Experiment{"asking the other implementations", vote, false}};

std::string trim_command_for(const Trial& trial) {
  const DiagnoseOptions& options = trial.lab.options;
  const std::string& device = trial.reference_is_wrong ? options.reference : options.device;
  return formatted("clreplay trim {} --launch {}{} -o bug.cltrace", shell_word(trial.lab.trace.file.path()),
                   trial.work().effects.launch, device.empty() ? "" : " --device " + shell_word(device));
}

/// With `swapped`, it is the reference that goes wrong.
std::string reduce_command_for(const Lab& lab, bool swapped) {
  std::string command = "clreplay reduce " + shell_word(lab.trace.file.path());
  const std::string& device = swapped ? lab.options.reference : lab.options.device;
  if (!device.empty()) command += " --device " + shell_word(device);
  if (!swapped && !lab.options.reference.empty()) command += " --reference " + shell_word(lab.options.reference);
  return command + " -o bug.cltrace";
}

std::string symptom(const Trial& trial) {
  const auto& stop = trial.subject.actual.stop;
  if (!stop) return "gives wrong results";
  return stop->kind == StopKind::crashed ? "crashes" : stop->kind == StopKind::hung ? "hangs" : "is refused";
}

void eliminate(Trial& trial) {
  const Lab& lab = trial.lab;
  if (trial.uses_atomics() && !trial.cured_unoptimised && !trial.subject.actual.stop && !trial.subject.is_narrowed) {
    trial.doubts.emplace_back("its program uses atomics, whose order is up to the device");
  }
  if (trial.varies && !trial.cured_unoptimised) trial.doubts.emplace_back("its results vary from run to run");
  if (!trial.doubts.empty()) {
    for (const std::string& doubt : trial.doubts) trial.evidence.push_back("not ruled out: " + doubt);
    std::string advice = trial.cured_unoptimised ? "-cl-opt-disable avoids it, which undefined behaviour in the kernel "
                                                   "would explain as well as a compiler bug. "
                                                 : "";
    trial.conclude(Cause::undetermined,
                   formatted("Kernel {} {} on one device, and the experiments cannot say whose fault that is.",
                             trial.kernel_name(), trial.subject.actual.stop ? symptom(trial) : "gives other results"),
                   advice + "Look into what is not ruled out. To have the launch alone: " + trim_command_for(trial));
    return;
  }
  const std::string side = trial.reference_is_wrong
                               ? trial.subject.reference.label()
                               : device_label(lab.suspect ? lab.suspect->device : *lab.trace.survey.device);
  const std::string& source = trial.lab.source_of(trial.work());
  if (contains(source, " / ") || contains(source, " % "))
    trial.evidence.emplace_back("not checked: integer division by zero, whose result is unspecified");
  std::string advice = trial.cured_unoptimised ? "Build with -cl-opt-disable to work around it. " : "";
  trial.conclude(
      Cause::compiler,
      formatted("The compiler of {} is at fault{}: kernel {} {} there, and no fault of its own explains that.", side,
                trial.reference_is_wrong ? ", not the suspect" : "", trial.kernel_name(), symptom(trial)),
      advice + (lab.suspect ? "To report it, shrink it: " : "To report it, shrink it on that device: ") +
          reduce_command_for(lab, trial.reference_is_wrong));
  trial.findings.back().wrong_side = side;
}

Trial examine(Lab& lab, Checker& checker, const Divergence& divergence) {
  Trial trial{lab, checker, divergence};
  const std::string versus = formatted("from identical inputs, launch {}", divergence.work.effects.launch);
  if (const auto& stop = divergence.actual.stop) {
    trial.evidence.push_back(
        formatted("{} runs on {}, and on the suspect {}", versus, divergence.reference.label(), stop->reason));
  } else {
    trial.differences = lab.compare(divergence.work, divergence.expected, divergence.actual);
    trial.evidence.push_back(
        formatted("{} gives other results on the suspect than on {}", versus, divergence.reference.label()));
  }
  for (const Experiment& experiment : experiments) {
    try {
      if (experiment.needs_results && divergence.actual.stop) continue;
      lab.doing(formatted("launch {} differs: {}", divergence.work.effects.launch, experiment.activity),
                divergence.work.step.number);
      experiment.run(trial);
      if (!trial.findings.empty()) return trial;
    } catch (const OutOfTime&) {
      // The difference itself is known, and must not be lost with the rest.
      trial.doubts.push_back(formatted("anything else, since the time ran out while {}", experiment.activity));
      eliminate(trial);
      lab.report(std::move(trial.findings.back()));
      throw;
    }
  }
  eliminate(trial);
  return trial;
}

/// A race or atomics can sit in one kernel beside a miscompile. One work-item alone can have neither, so if it still
/// differs, that is a fault of another kind.
void look_past_concurrency(Lab& lab, Checker& checker, const Trial& trial, std::vector<Finding>& findings) {
  const Launch& whole = *trial.work().step.as<Launch>();
  const uint64_t items = work_items_of(whole);
  if (!lab.suspect || items <= 1) return;
  std::set<uint64_t> guesses;
  for (const Difference& difference : trial.differences.different) {
    for (const Sample& sample : difference.values.samples) guesses.insert(sample.element % items);
  }
  Bench suspect(lab.trace, lab.pool, lab.setup({*lab.suspect}));
  Bench reference(lab.trace, lab.pool, lab.setup(trial.subject.reference));
  for (const uint64_t item : guesses) {
    Work alone = trial.work();
    Launch& launch = *alone.step.as<Launch>();
    for (uint64_t axis = 0, rest = item; axis < launch.dimensions; rest /= whole.global[axis++]) {
      launch.offset[axis] += rest % whole.global[axis];
      launch.global[axis] = launch.local[axis] = 1;
    }
    const Divergence narrowed{alone,
                              trial.subject.before,
                              trial.subject.reference,
                              reference.run(alone, trial.subject.before),
                              suspect.run(alone, trial.subject.before),
                              true};
    if (narrowed.expected.stop || narrowed.actual.stop ||
        lab.compare(alone, narrowed.expected, narrowed.actual).agree())
      continue;
    Trial result = examine(lab, checker, narrowed);
    if (result.findings[0].cause != Cause::compiler || result.reference_is_wrong) return;
    result.findings[0].evidence.insert(
        result.findings[0].evidence.begin(),
        formatted("work-item {} was run alone, so that no race or order of atomics could play a part", item));
    if (lab.on_explained) lab.on_explained(result.findings[0], narrowed);
    std::erase_if(findings, [](const Finding& each) { return each.cause == Cause::undetermined; });
    return findings.push_back(std::move(result.findings[0]));
  }
}

}  // namespace

bool Trial::agree_with(const FlagChange& flags, const std::string& prelude) const {
  const auto changed = [&](Configuration configuration) {
    configuration.flags = {configuration.flags.add + " " + flags.add, flags.drop};
    BenchSetup setup = lab.setup(configuration);
    setup.prelude = prelude;
    return run(setup);
  };
  return lab.suspect && agree(changed(subject.reference), changed({*lab.suspect}));
}

bool Trial::mentions(std::string_view word) const { return contains(lab.source_of(subject.work), word); }

bool Trial::uses_atomics() const {
  return mentions("atom") && calls_atomics(*work().effects.kernel, lab.trace.file).value_or(true);
}

bool Trial::involves_floats() const {
  return mentions("float") || mentions("double") || mentions("half") || mentions("imagef") ||
         lab.source_of(subject.work).empty();
}

void Trial::conclude(Cause cause, std::string verdict, std::string advice) {
  Finding& finding = findings.emplace_back(Lab::about(subject.work, cause));
  finding.verdict = std::move(verdict);
  finding.advice = std::move(advice);
  finding.evidence = evidence;
  if (!differences.agree()) finding.difference = differences.different[0];
}

bool explain(Lab& lab, Checker& checker, const Divergence& divergence) {
  Trial trial = examine(lab, checker, divergence);
  if (trial.reference_is_wrong && lab.options.reference.empty()) {
    lab.diagnosis.warnings.add(
        formatted("the reference, {}, gets kernel {} wrong: the other implementations side with the suspect",
                  divergence.reference.label(), trial.kernel_name()));
    return false;
  }
  const Cause cause = trial.findings[0].cause;
  if (cause == Cause::race || (cause == Cause::undetermined && trial.uses_atomics()))
    look_past_concurrency(lab, checker, trial, trial.findings);
  if (lab.on_explained && !trial.findings.empty() && trial.findings[0].cause == cause)
    lab.on_explained(trial.findings[0], divergence);
  for (Finding& finding : trial.findings) {
    finding.stops_replay = divergence.actual.stop.has_value();
    lab.report(std::move(finding));
  }
  return !trial.reference_is_wrong;
}

void explain_build(Lab& lab, const ProgramRef& program, const Stop& stop, const Work* first_launch) {
  const auto is_this_build = [&](const Finding& each) { return each.command == stop.command; };
  std::vector<Finding>& findings = lab.diagnosis.findings;
  if (const auto known = std::find_if(findings.begin(), findings.end(), is_this_build); known != findings.end()) {
    if (known->launch == 0 && first_launch != nullptr)
      std::tie(known->launch, known->kernel) = std::tie(first_launch->effects.launch, first_launch->effects.kernel);
    return;
  }
  Finding finding = first_launch != nullptr ? Lab::about(*first_launch, Cause::undetermined) : Finding();
  finding.command = stop.command;
  finding.stops_replay = true;
  const std::string side = device_label(lab.suspect->device);
  finding.evidence.push_back(formatted("at the build (command {}), {}", stop.command, stop.reason));
  if (!trimmed(stop.log).empty()) finding.evidence.push_back("the driver said: " + std::string(trimmed(stop.log)));
  const auto builds = [&](const Configuration& configuration) {
    return !Bench(lab.trace, lab.pool, lab.setup(configuration)).build(program).stop;
  };
  bool builds_elsewhere = false;
  for (const Configuration& reference : lab.references) {
    if (!same_driver_and_device(reference.target.device, lab.suspect->device) && builds(reference)) {
      finding.evidence.push_back("it builds on " + reference.label());
      builds_elsewhere = true;
    }
  }
  const bool cured = builds({*lab.suspect, {"-cl-opt-disable", ""}});
  finding.evidence.emplace_back(cured ? "it builds unoptimised" : "it does not build unoptimised either");
  // No source entitles a compiler to crash or hang, but refusing one may be right.
  if (stop.kind != StopKind::failed || cured) {
    finding.cause = Cause::compiler;
    finding.wrong_side = side;
    finding.verdict = formatted("The compiler of {} is at fault: it {} while building the program.", side,
                                stop.kind == StopKind::crashed ? "crashes"
                                : stop.kind == StopKind::hung  ? "hangs"
                                                               : "fails");
    finding.advice = std::string(cured ? "Build with -cl-opt-disable to work around it. " : "") +
                     "To report it, shrink it: " + reduce_command_for(lab, false);
  } else {
    finding.verdict =
        formatted("{} refuses to build the program{}.", side, builds_elsewhere ? ", which other compilers accept" : "");
    finding.advice = "Read the build log: if the source is valid OpenCL C for this device, the compiler is at fault.";
  }
  findings.push_back(std::move(finding));
}

}  // namespace clr
