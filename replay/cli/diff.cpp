#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct DiffArguments : Options {
  Text expected = positional("TRACE_A", "The trace with the expected results");
  Text actual = positional("TRACE_B", "The trace to hold against it");
  Text html = html_option(*this);
  ComparingArguments comparing{*this};
  Texts shapes = shape_option(*this);
};

int diff(const DiffArguments& arguments, const Invocation& invocation) {
  JudgeOptions options = arguments.comparing.judge_options();
  options.compare.shapes = shapes_given(arguments.shapes);
  require_writable_outputs({arguments.expected, arguments.actual}, {arguments.html});
  if (!arguments.html.empty()) options.compare.map_budget = report_map_budget;
  const std::unique_ptr<OpenTrace> expected = open_verified(arguments.expected);
  const std::unique_ptr<OpenTrace> actual = open_verified(arguments.actual);
  inherit_comparing(options, *expected);
  if (const uint64_t a = expected->survey.launches.first, b = actual->survey.launches.first; a != b) {
    throw Error(
        formatted("{} starts at launch {} of its run and {} at launch {}, so their results do not correspond; "
                  "record both with the same --launches, or replay one of them on the other device",
                  arguments.expected, a, arguments.actual, b));
  }
  Catalog catalog;
  const Side expected_side = recorded_side(*expected, arguments.expected);
  const Side actual_side = recorded_side(*actual, arguments.actual);
  options.compare.shapes.probe = store_probe(*actual, std::string(), options.timeout);
  const Report report = judge_sides(expected_side, actual_side, options, catalog);
  if (!arguments.html.empty()) write_output(arguments.html, report_page(report, expected_side, actual_side));
  return deliver(report, invocation);
}

const CommandEntry diff_entry(70, "diff", diff, "Line two traces up, and say where they part",
                              "clreplay diff app.cltrace saved-on-gpu.cltrace\n"
                              "clreplay diff old-driver.cltrace new-driver.cltrace --html report.html");

}  // namespace
}  // namespace clr
