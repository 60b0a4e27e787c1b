#include "replay/cli/command_line.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"

namespace clr {
namespace {

struct DiffArguments {
  std::string expected;
  std::string actual;
  std::string html;
  ComparingArguments comparing;
};

int diff(const DiffArguments& arguments, const Invocation& invocation) {
  JudgeOptions options = arguments.comparing.judge_options();
  require_writable_outputs({arguments.expected, arguments.actual}, {arguments.html});
  if (!arguments.html.empty()) options.compare.map_budget = report_map_budget;
  const std::unique_ptr<OpenTrace> expected = open_verified(arguments.expected);
  const std::unique_ptr<OpenTrace> actual = open_verified(arguments.actual);
  Catalog catalog;
  const Side expected_side = recorded_side(*expected, arguments.expected);
  const Side actual_side = recorded_side(*actual, arguments.actual);
  const Report report = judge_sides(expected_side, actual_side, options, catalog);
  if (!arguments.html.empty()) write_output(arguments.html, report_page(report, expected_side, actual_side));
  return deliver(report, invocation);
}

void declare_diff(Options& options, DiffArguments& arguments) {
  options.positional("TRACE_A", arguments.expected, "The trace with the expected results");
  options.positional("TRACE_B", arguments.actual, "The trace to hold against it");
  declare_html(options, arguments.html);
  arguments.comparing.declare(options);
}

const CommandEntry diff_entry(70, {"diff", "Line two traces up, and say where they part",
                                   "clreplay diff app.cltrace saved-on-gpu.cltrace\n"
                                   "clreplay diff old-driver.cltrace new-driver.cltrace --html report.html",
                                   with_arguments(declare_diff, diff)});

}  // namespace
}  // namespace clr
