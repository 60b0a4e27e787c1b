#include "replay/diagnose/experiments.hpp"
#include "replay/diagnose/stages.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr int confirming_runs = 5;

class Replays {
 public:
  explicit Replays(Lab& lab) : lab_(lab) {}

  std::unique_ptr<Run> run(CommandNumber serial_until) const {
    lab_.doing(serial_until == 0 ? "replaying as recorded" : "replaying one command at a time");
    return std::make_unique<Run>(lab_.trace, Configuration{*lab_.suspect},
                                 RunOptions{.timeout = lab_.options.judge.timeout,
                                            .serial_until = serial_until,
                                            .heartbeat = [this] { lab_.heartbeat(); }});
  }

  std::optional<Mismatch> mismatch(const Run& expected, const Run& actual) const {
    return compare_traces({&expected.result(), &expected.chunks()}, {&actual.result(), &actual.chunks()}, {},
                          lab_.options.judge.compare)
        .first;
  }

  bool goes_wrong(const Run& serial, const Run& other) const { return other.facts().stop || mismatch(serial, other); }

 private:
  Lab& lab_;
};

/// The step and what it touches; for a build, its program too.
void visit_command(const TraceFile& trace, CommandNumber number,
                   const std::function<void(const Step&, const Effects&, const Tracker&)>& visit) {
  Tracker tracker;
  StepReader reader(trace);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    if (step.number == number) return visit(step, effects, tracker);
  }
}

Finding about_command(const Lab& lab, CommandNumber number, Cause cause) {
  Finding finding{.cause = cause, .command = number};
  visit_command(lab.trace.file, number, [&](const Step& step, const Effects& effects, const Tracker&) {
    if (step.as<Launch>() != nullptr)
      std::tie(finding.launch, finding.kernel) = std::tie(effects.launch, effects.kernel);
  });
  return finding;
}

bool has_finding_up_to(const Lab& lab, Cause cause) {
  return std::any_of(lab.diagnosis.findings.begin(), lab.diagnosis.findings.end(),
                     [&](const Finding& each) { return each.cause <= cause; });
}

void explain_stop(Lab& lab, const Stop& stop) {
  bool is_build = false;
  visit_command(lab.trace.file, stop.command, [&](const Step& step, const Effects&, const Tracker& tracker) {
    const Id id = step.as<Build>() != nullptr  ? step.as<Build>()->program
                  : step.as<Link>() != nullptr ? step.as<Link>()->id
                                               : 0;
    const auto* program = tracker.find<ProgramRef>(id);
    is_build = program != nullptr;
    if (is_build) explain_build(lab, *program, stop, nullptr);
  });
  if (is_build || has_finding_up_to(lab, Cause::undetermined)) return;
  Finding finding = about_command(lab, stop.command, Cause::undetermined);
  finding.verdict = formatted("The replay stops at {}, although no launch goes wrong on its own.",
                              describe_command(lab.trace.file, stop.command));
  finding.evidence = {stop.reason, "waiting for each command before the next does not cure it"};
  finding.advice =
      "The fault lies in this call or in the state that earlier ones left. Send the whole trace to the vendor.";
  lab.report(std::move(finding));
}

/// Waiting cures it. That is the runtime's fault only if the program asked for the order that waiting gives.
void explain_cure(Lab& lab, const Replays& replays, const Run& serial, const Run& natural) {
  int wrong = 1;
  for (int run = 1; run < confirming_runs; ++run) {
    if (replays.goes_wrong(serial, *replays.run(UINT64_MAX))) return;
    wrong += replays.goes_wrong(serial, *replays.run(0)) ? 1 : 0;
  }
  const std::string cure = formatted(
      "as recorded it goes wrong in {0} of {1} replays on the suspect, and in none of {1} that wait for each command",
      wrong, confirming_runs);
  for (Finding& finding : lab.diagnosis.findings) {
    if (finding.cause == Cause::host_sync) return finding.evidence.push_back(cure);
  }
  if (has_finding_up_to(lab, Cause::uninitialized)) return;
  CommandNumber too_few = 0;
  CommandNumber enough = lab.trace.survey.commands;
  const int tries = wrong == confirming_runs ? 1 : confirming_runs;
  while (enough - too_few > 1) {
    const CommandNumber middle = too_few + (enough - too_few) / 2;
    bool still_wrong = false;
    for (int run = 0; run < tries && !still_wrong; ++run)
      still_wrong = replays.goes_wrong(serial, *replays.run(middle));
    (still_wrong ? too_few : enough) = middle;
  }
  const bool order_may_matter = std::any_of(lab.diagnosis.findings.begin(), lab.diagnosis.findings.end(),
                                            [](const Finding& each) { return each.cause == Cause::order; });
  Finding finding = about_command(lab, enough, order_may_matter || wrong == 1 ? Cause::undetermined : Cause::runtime);
  const std::string culprit = describe_command(lab.trace.file, enough);
  if (finding.cause == Cause::runtime) finding.wrong_side = device_label(lab.suspect->device);
  finding.verdict =
      finding.cause == Cause::runtime
          ? formatted("The runtime of {} is at fault: it does not keep {} in its order.", finding.wrong_side, culprit)
          : formatted(
                "Results depend on whether the host waits after {}, but not reliably enough to blame the runtime.",
                culprit);
  finding.evidence = {cure, formatted("waiting after each command up to {} is enough", enough),
                      "ruled out: memory that the program uses with nothing to order the uses"};
  if (const auto mismatch = replays.mismatch(serial, natural))
    finding.difference = {mismatch->memory, mismatch->values};
  finding.advice =
      "Call clFinish after that command to work around it, and have \"clreplay reduce\" find the few commands to "
      "report.";
  lab.report(std::move(finding));
}

/// The application saw something that a replay on the same device does not show.
void compare_with_recording(Lab& lab, const Run& natural) {
  const std::optional<Device>& recorded = lab.trace.survey.device;
  const auto accounts_for_it = [](const Finding& each) { return each.cause != Cause::rounding; };
  const std::vector<Finding>& findings = lab.diagnosis.findings;
  if (!recorded || !same_driver_and_device(*recorded, lab.suspect->device) ||
      std::any_of(findings.begin(), findings.end(), accounts_for_it))
    return;
  const Report report = judge_sides(recorded_side(lab.trace, "the recording"),
                                    replayed_side(lab.trace, natural, {*lab.suspect}), lab.options.judge, lab.catalog);
  if (!report.comparison.first) return;
  const Mismatch& mismatch = *report.comparison.first;
  Finding finding{
      .launch = mismatch.values.writer.launch, .command = mismatch.command, .kernel = mismatch.values.writer.kernel};
  finding.verdict = formatted("The application got other results from {} than a replay on the same device does.",
                              mismatch.description);
  finding.evidence = {
      "in the replay no launch goes wrong, so the fault depends on timing or on the application's environment",
      "expected is the recording, and actual the replay"};
  finding.difference = {mismatch.memory, mismatch.values};
  finding.advice = "Record again with --every-launch, which shows the first launch that the application got wrong.";
  lab.report(std::move(finding));
}

}  // namespace

void replay_as_recorded(Lab& lab) {
  const std::vector<Finding>& findings = lab.diagnosis.findings;
  // It would only stop, or hang, again.
  if (!lab.suspect ||
      std::any_of(findings.begin(), findings.end(), [](const Finding& each) { return each.stops_replay; }))
    return;
  const Replays replays(lab);
  const std::unique_ptr<Run> natural = replays.run(0);
  const std::unique_ptr<Run> serial = replays.run(UINT64_MAX);
  if (const auto& stop = serial->facts().stop) return explain_stop(lab, *stop);
  if (replays.goes_wrong(*serial, *natural)) explain_cure(lab, replays, *serial, *natural);
  compare_with_recording(lab, *natural);
}

}  // namespace clr
