#include "replay/diagnose/diagnose.hpp"

#include "replay/cli/comparing.hpp"
#include "replay/cli/editing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"
#include "replay/report/diagnosis_text.hpp"
#include "replay/report/fault_summary.hpp"
#include "replay/report/json_report.hpp"
#include "replay/rewrite/copy.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct DiagnoseArguments : Options {
  Text trace = positional("TRACE", "The trace to diagnose");
  Text device =
      text("--device", "D", "The suspect (default: the recorded device or, if that is absent, the recording)");
  Text reference = text("--reference", "D", "The device to hold it against (default: another CPU implementation)");
  Number budget =
      number("--budget", "SECONDS", formatted("Report what is known after this long (default {})", default_budget));
  Text launches = text("--launch", "N[-M]", "Examine only these launches");
  Text kernel = text("--kernel", "NAME", "Examine only this kernel");
  Flag every_launch = flag("--every-launch", "Have the reference run all of every launch, however slow it is");
  Flag nan = flag("--nan", "Find where a NaN or an infinity is born, on the suspect alone");
  Text suppress = text("--suppress", "FILE", "Do not report the faults that this file lists");
  Text save = text("--save", "OUT", "Write a copy of the trace that holds the diagnosis, for whoever you send it to");
  Text html = html_option(*this);
  ExaminedEdits edits{*this};
  ComparingArguments comparing{*this};
  Texts shapes = shape_option(*this);
};

void save_with_diagnosis(const OpenTrace& trace, const Diagnosis& diagnosis, const std::string& path) {
  Facts facts = trace.survey.facts;
  facts.fault_summary = summary_of_diagnosis(diagnosis, trace.survey);
  PendingFile output(path);
  {
    Writer writer(output.create());
    copy_trace(trace, std::move(facts), writer);
  }
  output.commit();
}

int run_diagnosis(const DiagnoseArguments& arguments, const Invocation& invocation) {
  const double budget = seconds_of("--budget", arguments.budget, default_budget);
  DiagnoseOptions options{arguments.device, arguments.reference, arguments.comparing.judge_options(), budget};
  options.selection.kernel = arguments.kernel;
  if (!arguments.launches.empty()) options.selection.launches = NumberRange::parse("--launch", arguments.launches);
  options.suppressions = arguments.suppress;
  options.judge.compare.shapes = shapes_given(arguments.shapes);
  options.every_launch = arguments.every_launch;
  options.traces_nan = arguments.nan;
  if (arguments.nan && !arguments.reference.empty())
    print_warnings({"--nan uses one device, so --reference plays no part"});
  require_writable_outputs({arguments.trace, arguments.suppress}, {arguments.html, arguments.save});
  if (!arguments.html.empty()) options.judge.compare.map_budget = diagnosis_map_budget;
  std::unique_ptr<OpenTrace> opened = open_verified(arguments.trace);
  inherit_comparing(options.judge, *opened);
  Remarks remarks;
  const EditedTrace versions = arguments.edits.applied_to(std::move(opened), remarks);
  const OpenTrace& trace = versions.edited();
  if (trace.survey.is_edited && !arguments.save.empty())
    throw Error(
        "--save keeps the recorded results, which an edit does not give; save a replay with the edit, and diagnose "
        "that");
  options.judge.compare.shapes.probe =
      store_probe(trace, arguments.reference.empty() ? arguments.device : arguments.reference, options.judge.timeout);
  Diagnosis diagnosis = diagnose(trace, options);
  diagnosis.trace = arguments.trace;
  diagnosis.warnings.add(remarks.all());
  if (!arguments.save.empty()) save_with_diagnosis(trace, diagnosis, arguments.save);
  if (!arguments.html.empty()) write_output(arguments.html, diagnosis_page(diagnosis, trace));
  print(invocation.json ? diagnosis_json(diagnosis) : diagnosis_text(diagnosis));
  print_warnings(diagnosis_warnings(diagnosis).all());
  return diagnosis.exit_status();
}

const CommandEntry diagnose_entry(30, "diagnose", run_diagnosis,
                                  "Find the launch that went wrong, and say whose fault it is",
                                  "clreplay diagnose app.cltrace\n"
                                  "clreplay diagnose app.cltrace --device gpu --reference pocl --html report.html\n"
                                  "clreplay diagnose app.cltrace --nan\n"
                                  "clreplay diagnose app.cltrace --kernel blur --launch 500-600 --suppress known.txt");

}  // namespace
}  // namespace clr
