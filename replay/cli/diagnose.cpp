#include "replay/diagnose/diagnose.hpp"

#include "replay/cli/command_line.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"
#include "replay/report/diagnosis_text.hpp"
#include "replay/report/json_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct DiagnoseArguments {
  std::string trace;
  DiagnoseOptions options;
  std::optional<double> budget;
  std::string html;
  ComparingArguments comparing;
};

int run_diagnosis(DiagnoseArguments arguments, const Invocation& invocation) {
  if (arguments.budget == 0) throw Error("--budget must be more than 0 seconds");
  arguments.options.judge = arguments.comparing.judge_options();
  arguments.options.budget = arguments.budget.value_or(default_budget);
  require_writable_outputs({arguments.trace}, {arguments.html});
  if (!arguments.html.empty()) arguments.options.judge.compare.map_budget = diagnosis_map_budget;
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  const Diagnosis diagnosis = diagnose(*trace, arguments.options);
  if (!arguments.html.empty()) write_output(arguments.html, diagnosis_page(diagnosis, *trace));
  print(invocation.json ? diagnosis_json(diagnosis) : diagnosis_text(diagnosis));
  print_warnings(diagnosis_warnings(diagnosis).all());
  return diagnosis.exit_status();
}

Action declare_diagnose(Options& options) {
  const auto arguments = std::make_shared<DiagnoseArguments>();
  options.positional("TRACE", arguments->trace, "The trace to diagnose");
  options.text("--device", "D", arguments->options.device,
               "The suspect (default: the recorded device or, if that is absent, the recording)");
  options.text("--reference", "D", arguments->options.reference,
               "The device to hold it against (default: another CPU implementation)");
  options.number("--budget", "SECONDS", arguments->budget,
                 formatted("Report what is known after this long (default {})", default_budget));
  declare_html(options, arguments->html);
  arguments->comparing.declare(options);
  return [arguments](const Invocation& invocation) { return run_diagnosis(*arguments, invocation); };
}

const CommandEntry diagnose_entry(30, {"diagnose", "Find the launch that went wrong, and say whose fault it is",
                                       "clreplay diagnose app.cltrace\n"
                                       "clreplay diagnose app.cltrace --device gpu --reference pocl --html report.html",
                                       declare_diagnose});

}  // namespace
}  // namespace clr
