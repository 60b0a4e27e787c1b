#include "replay/cli/command_line.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/editing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"
#include "replay/run/wrapper.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct ReplayArguments {
  std::string trace;
  std::string device;
  std::string reference;
  Edits edits;
  std::string wrap;
  std::vector<std::string> flags;
  std::vector<std::string> drop_flags;
  std::vector<std::string> reference_flags;
  std::string save;
  std::string html;
  TimingArguments timing;
  ComparingArguments comparing;
};

int replay(ReplayArguments arguments, const Invocation& invocation) {
  JudgeOptions options = arguments.comparing.judge_options();
  if (!arguments.html.empty()) options.compare.map_budget = report_map_budget;
  if (arguments.reference.empty() && !arguments.reference_flags.empty())
    throw Error("--reference-flags needs --reference, the device that they are for");
  require_writable_outputs({arguments.trace}, {arguments.save, arguments.html, arguments.timing.timeline});
  const Wrapper wrapper = Wrapper::parse(arguments.wrap, invocation.json);
  Remarks remarks;
  arguments.edits.reads_last_launch = !arguments.reference.empty();
  const EditedTrace versions(open_verified(arguments.trace), arguments.edits, remarks);
  const OpenTrace* trace = &versions.edited();
  Catalog catalog;
  const Configuration suspect{chosen_or_recorded(arguments.device, trace->survey, catalog, remarks),
                              {anchored(arguments.flags), joined(arguments.drop_flags, " ")}};
  std::optional<Configuration> reference;
  if (!arguments.reference.empty()) {
    reference = Configuration{catalog.choose(arguments.reference), {anchored(arguments.reference_flags), ""}};
    require_device_suffices(*trace, reference->target);
  }

  const bool timed = arguments.timing.wanted();
  const Run run(*trace, suspect,
                {.timeout = options.timeout, .save = arguments.save, .timed = timed, .wrapper = &wrapper});
  remarks.add(run.remarks());
  Side expected = recorded_side(versions.unedited(), "the recording");
  std::optional<Run> reference_run;
  if (reference) {
    expected = replayed_side(
        *trace, reference_run.emplace(*trace, *reference, RunOptions{.timeout = options.timeout, .timed = timed}),
        *reference);
    expected.label += versions.label();
    for (const std::string& remark : reference_run->remarks()) remarks.add("on the reference, " + remark);
  }
  Side actual = replayed_side(*trace, run, suspect);
  actual.label += versions.label();
  Report report = judge_sides(expected, actual, options, catalog);
  report.warnings.add(remarks.all());
  arguments.timing.deliver(*trace, suspect, run, reference, reference_run, options.timeout, report);
  if (!arguments.html.empty()) write_output(arguments.html, report_page(report, expected, actual));
  return deliver(report, invocation);
}

void declare_replay(Options& options, ReplayArguments& arguments) {
  options.positional("TRACE", arguments.trace, "The trace to replay");
  options.text("--device", "D", arguments.device,
               "cpu, gpu, a number or part of a name from \"clreplay devices\", or a driver's path (default: the "
               "recorded device)");
  options.text("--reference", "D", arguments.reference,
               "Compare with a replay on this device instead of with the recording");
  options.texts("--flags", "F", arguments.flags,
                "Add build options on --device; a -D replaces a recorded one of that name");
  options.texts("--drop-flags", "F", arguments.drop_flags, "Remove recorded build options on --device");
  declare_edits(options, arguments.edits);
  options.text("--stop-at", "N", arguments.edits.stop_at, "End after this launch and the read-backs that follow it");
  options.text("--wrap", "COMMAND", arguments.wrap,
               "Run the driver's process for --device under gdb or a profiler, with no timeout; a profiler that works "
               "inside the process needs --no-sandbox");
  options.texts("--reference-flags", "F", arguments.reference_flags, "Add build options on --reference");
  options.text("--save", "OUT", arguments.save, "Keep the --device run as a trace");
  declare_html(options, arguments.html);
  arguments.timing.declare(options);
  arguments.comparing.declare(options);
}

const CommandEntry replay_entry(
    10, {"replay", "Run a trace again and compare what it reads back",
         "clreplay app.cltrace --device cpu\n"
         "clreplay app.cltrace --device gpu --reference cpu --html report.html\n"
         "clreplay app.cltrace --device gpu --reference cpu --profile --timeline timeline.json\n"
         "clreplay app.cltrace --source out --set-arg blur.radius=1 --stop-at 31\n"
         "clreplay app.cltrace --flags -cl-opt-disable --save unoptimised.cltrace",
         with_arguments(declare_replay, replay)});

}  // namespace
}  // namespace clr
