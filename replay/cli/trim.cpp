#include "replay/trim/trim.hpp"

#include "replay/cli/comparing.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct TrimArguments : Options {
  Text trace = positional("TRACE", "The trace to cut from");
  Text launches = text("--launch", "N[-M]", "The launch, or the range of launches, to keep");
  Text output = text("-o,--output", "OUT", "The trace to write");
  Text device = text("--device", "D", "The device that computes the inputs and results (default: the recorded one)");
  ComparingArguments comparing{*this};
};

int run_trim(const TrimArguments& arguments, const Invocation& invocation) {
  JudgeOptions options = arguments.comparing.judge_options();
  if (arguments.launches.empty() || arguments.output.empty()) throw Error("trim needs --launch N[-M] and -o OUT");
  refuse_to_overwrite(arguments.trace, arguments.output);
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  inherit_comparing(options, *trace);
  const NumberRange range = launches_to_keep(arguments.launches, trace->survey.launches);
  Catalog catalog;
  Remarks remarks;
  remarks.add(trace->survey.warnings);
  const Configuration device{chosen_or_recorded(arguments.device, trace->survey, catalog, remarks)};
  PendingFile output(arguments.output);
  const std::optional<Stop> stop = trim(*trace, range, device.target, options.timeout, output.create());
  output.commit();

  const OpenTrace trimmed(arguments.output);
  const Run run(trimmed, device, {options.timeout});
  Report report =
      judge_sides(recorded_side(trimmed, arguments.output), replayed_side(trimmed, run, device), options, catalog);
  if (stop.has_value() != report.stop.has_value() || report.verdict == Verdict::different)
    remarks.add(
        "replayed alone, the launches do not do what they did in the whole trace: "
        "they vary, or depend on hidden state");
  report.warnings.add(remarks.all());
  const std::string summary = formatted("wrote {} ({}): {}\nReplayed as a check, it is ", arguments.output,
                                        byte_size(trimmed.file.size()), work_text(trimmed.survey));
  print(invocation.json ? report_json(report) : summary + report_text(report));
  print_warnings(report.warnings.all());
  return 0;
}

const CommandEntry trim_entry(40, "trim", run_trim, "Cut launches out, with their inputs, as a small trace",
                              "clreplay trim app.cltrace --launch 31 -o bug.cltrace");

}  // namespace
}  // namespace clr
