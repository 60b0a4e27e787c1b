#include "replay/cli/comparing.hpp"
#include "replay/cli/driver_controls.hpp"
#include "replay/cli/editing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"
#include "replay/profile/timeline.hpp"
#include "replay/run/bench.hpp"
#include "replay/run/wrapper.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct ReplayArguments : Options {
  Text trace = positional("TRACE", "The trace to replay");
  Text device = text("--device", "D",
                     "cpu, gpu, a number or part of a name from \"clreplay devices\", or a driver's path (default: the "
                     "recorded device)");
  Text reference = text("--reference", "D", "Compare with a replay on this device instead of with the recording");
  Texts flags = texts("--flags", "F", "Add build options on --device; a -D replaces a recorded one of that name");
  Texts drop_flags = texts("--drop-flags", "F", "Remove recorded build options on --device");
  Text kernel = text("--kernel", "NAME", "Change the build options only of this kernel's program");
  EditArguments edits{*this};
  Text stop_at = text("--stop-at", "N", "End after this launch and the read-backs that follow it");
  Text wrap =
      text("--wrap", "COMMAND",
           "Run the driver's process for --device under gdb or a profiler, with no timeout; a profiler that works "
           "inside the process needs --no-sandbox");
  Texts reference_flags = texts("--reference-flags", "F", "Add build options on --reference");
  Text reference_source = text("--reference-source", "DIR|recorded",
                               "Give --reference these sources, or the recorded ones, and not those of --source");
  DriverArguments drivers{*this};
  Text save = text("--save", "OUT", "Keep the --device run as a trace");
  Text html = html_option(*this);
  Flag profile = flag("--profile", "Print the time per kernel; with --reference, for both side by side");
  Text timeline = text("--timeline", "FILE", "Write when each command ran, as Chrome trace JSON for Perfetto");
  ComparingArguments comparing{*this};
  Texts shapes = shape_option(*this);
};

/// Adds the profile to the report, and writes the timeline.
void deliver_times(const ReplayArguments& arguments, const TraceFile& trace, const std::vector<TimedRun>& runs,
                   Report& report) {
  if (arguments.profile) report.profile = profile_of(trace, runs);
  if (arguments.timeline.empty()) return;
  PendingFile output(arguments.timeline);
  write_timeline(output.create(), trace, runs);
  give_usual_permissions(output.draft_path());
  output.commit();
}

/// A build that only the user's own options keep from succeeding is no failure of the driver's.
void refuse_users_flags(const OpenTrace& trace, const Configuration& device, const Run& run, std::string_view option,
                        double timeout) {
  const std::optional<Stop>& stop = run.facts().stop;
  if (!stop || stop->kind != StopKind::failed || device.flags.add.empty()) return;
  const FoundCommand found = find_command(trace.file, stop->command);
  ChunkPool pool(trace.file);
  if (!found.built || Bench({pool, trace.survey.facts.devices, timeout}, {device.target, {.drop = device.flags.drop}})
                          .build(found.built)
                          .stop)
    return;
  throw Error(formatted("{} fails with {} {}, and succeeds without: {}{}", found.description, option, device.flags.add,
                        stop->reason, trimmed(stop->log).empty() ? "" : "\n" + indented(trimmed(stop->log))));
}

bool is_as_recorded(const Configuration& device, const Survey& survey) {
  return survey.device && device.public_label() == device_label(*survey.device);
}

/// Holds an edited replay against what the same device makes of the trace as it was.
Comparison against_unedited(const OpenTrace& unedited, const Side& after, JudgeOptions options, Catalog& catalog,
                            Remarks& remarks) {
  options.compare.map_budget = 0;
  const Run run(unedited, *after.configuration, {options.timeout});
  if (const auto& stop = run.facts().stop)
    remarks.add(formatted("without the edit, the replay stops at {}: {}",
                          describe_command(unedited.file, stop->command), stop->reason));
  return judge_sides(replayed_side(unedited, run, *after.configuration), after, options, catalog).comparison;
}

/// A plain recording suspects its own device only if the user has named no other, and takes part through its values.
std::string absent_suspect(const Survey& survey, const Report& report, const ReplayArguments& arguments) {
  const Device* suspect = survey.suspected_device();
  const bool has_reference = !arguments.reference.empty();
  if (suspect == nullptr || !(survey.facts.fault_summary || (has_reference && arguments.device.empty()))) return "";
  const bool has_run = same_driver_and_device(*suspect, *report.actual_device) ||
                       (has_reference && same_driver_and_device(*suspect, *report.expected_device));
  return has_run ? "" : device_label(*suspect);
}

int replay(const ReplayArguments& arguments, const Invocation& invocation) {
  JudgeOptions options = arguments.comparing.judge_options();
  options.compare.shapes = shapes_given(arguments.shapes);
  if (!arguments.html.empty()) options.compare.map_budget = report_map_budget;
  if (arguments.reference.empty() && !arguments.reference_flags.empty())
    throw Error("--reference-flags needs --reference, the device that they are for");
  if (arguments.reference.empty() && !arguments.reference_source.empty())
    throw Error("--reference-source needs --reference, the device that it is for");
  require_writable_outputs({arguments.trace}, {arguments.save, arguments.html, arguments.timeline});
  if (!arguments.kernel.empty() && arguments.flags.empty() && arguments.drop_flags.empty() &&
      arguments.reference_flags.empty())
    throw Error(
        "--kernel says which program --flags, --drop-flags and --reference-flags are for, and needs one of them");
  DriverControls controls(arguments.drivers, !arguments.reference.empty());
  const Wrapper wrapper = Wrapper::parse(arguments.wrap, invocation.json);
  Remarks remarks;
  Edits edits = arguments.edits.edits();
  edits.stop_at = arguments.stop_at;
  edits.reads_last_launch = !arguments.reference.empty();
  Catalog catalog(ImageFormats::left_out);
  std::unique_ptr<OpenTrace> opened = arguments.device.empty() ? open_while_finding_device(arguments.trace, catalog)
                                                               : open_for_one_pass(arguments.trace);
  if (opened->survey.needs.has_images()) catalog = Catalog(ImageFormats::listed);
  inherit_comparing(options, *opened);
  const EditedTrace versions(std::move(opened), edits, remarks);
  const OpenTrace& trace = versions.edited();
  std::optional<EditedTrace> own_sources;
  if (!arguments.reference_source.empty()) {
    edits.source = arguments.reference_source == "recorded" ? "" : arguments.reference_source;
    own_sources.emplace(open_for_one_pass(arguments.trace), edits, remarks);
  }
  const EditedTrace& for_reference = own_sources ? *own_sources : versions;
  const auto only =
      arguments.kernel.empty() ? std::nullopt : std::optional(KernelBuilds::of(trace.file, arguments.kernel));
  Configuration suspect{controls.for_device(chosen_or_recorded(arguments.device, trace.survey, catalog, remarks)),
                        {anchored(arguments.flags), joined(arguments.drop_flags, " "), only}};
  std::optional<Configuration> reference;
  if (!arguments.reference.empty()) {
    reference = Configuration{controls.for_reference(catalog.choose(arguments.reference)),
                              {anchored(arguments.reference_flags), "", only}};
    if (are_twins(suspect.target, reference->target))
      suspect.target.driver.has_twin = reference->target.driver.has_twin = true;
    require_device_suffices(for_reference.edited(), reference->target);
  }

  const bool timed = arguments.profile || !arguments.timeline.empty();
  const bool gathers = reference || !arguments.save.empty() || trace.survey.facts.origin.holds_output;
  const Run run(trace, suspect,
                {.timeout = options.timeout,
                 .save = arguments.save,
                 .timed = timed,
                 .wrapper = &wrapper,
                 .gathers_output = gathers,
                 .keeps_log = arguments.drivers.log});
  refuse_users_flags(trace, suspect, run, "--flags", options.timeout);
  remarks.add(run.remarks());
  Side expected = recorded_side(versions.unedited(), "the recording");
  std::optional<Run> reference_run;
  if (reference) {
    reference_run.emplace(
        for_reference.edited(), *reference,
        RunOptions{
            .timeout = options.timeout, .timed = timed, .gathers_output = true, .keeps_log = arguments.drivers.log});
    refuse_users_flags(for_reference.edited(), *reference, *reference_run, "--reference-flags", options.timeout);
    expected = replayed_side(for_reference.edited(), *reference_run, *reference);
    expected.label += for_reference.label();
    for (const std::string& remark : reference_run->remarks()) remarks.add("on the reference, " + remark);
  }
  Side actual = replayed_side(trace, run, suspect);
  actual.label += versions.label();
  options.compare.shapes.probe = store_probe(
      trace, [&] { return reference.value_or(suspect); }, options.timeout);
  if (trace.survey.is_edited) options.compare.census_budget = UINT64_MAX;
  Report report = judge_sides(expected, actual, options, catalog);
  options.compare.shapes = {};
  if (!reference && !wrapper && &trace == &versions.unedited()) repeat_replay(actual, run, options, report);
  if (trace.survey.is_edited && !report.stop) {
    // The recording is what came before the edit only if nothing else has changed.
    if (!reference && is_as_recorded(suspect, trace.survey)) {
      report.edit = EditEffect{versions.changes(), report.comparison};
    } else if (reference || trace.survey.has_confirmed_values()) {
      report.edit =
          EditEffect{.edit = versions.changes(),
                     .comparison = against_unedited(versions.unedited(), actual, options, catalog, report.warnings),
                     .has_reference = true};
    }
  }
  if (arguments.drivers.log) report.driver_logs = {reference_run ? reference_run->log() : "", run.log()};
  report.absent_suspect = absent_suspect(trace.survey, report, arguments);
  report.warnings.add(remarks.all());
  if (timed) {
    std::vector<std::pair<Configuration, const Run*>> runs{{suspect, &run}};
    if (reference) runs.emplace_back(*reference, &*reference_run);
    deliver_times(arguments, trace.file, timed_runs(trace, runs, options.timeout, report.warnings), report);
  }
  if (arguments.html.empty()) return deliver(report, invocation);
  const auto follow = [&](const char* side, const OpenTrace& of, const Configuration& on) {
    if (!report.stop) report.histories.push_back(history_of(side, of, on, options.compare.types, options.timeout));
  };
  if (report.edit) follow("before", versions.unedited(), suspect);
  follow(report.edit ? "after" : "actual", trace, suspect);
  if (reference) follow("reference", for_reference.edited(), *reference);
  write_output(arguments.html, report_page(report, expected, actual));
  return deliver(report, invocation);
}

const CommandEntry replay_entry(10, "replay", replay, "Run a trace again and compare what it reads back",
                                "clreplay app.cltrace --device cpu\n"
                                "clreplay app.cltrace --device gpu --reference cpu --html report.html\n"
                                "clreplay app.cltrace --device gpu --reference cpu --profile --timeline timeline.json\n"
                                "clreplay app.cltrace --source out --set-arg blur.radius=1 --stop-at 31\n"
                                "clreplay app.cltrace --flags -cl-opt-disable --save unoptimised.cltrace");

}  // namespace
}  // namespace clr
