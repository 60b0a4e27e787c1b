#include "replay/step/step.hpp"

#include "replay/cli/comparing.hpp"
#include "replay/cli/editing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"
#include "replay/report/step_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct StepArguments : Options {
  Text trace = positional("TRACE", "The trace that holds the launch");
  Text launch = text("--launch", "N", "The launch to step through");
  Text item =
      text("--item", "X[,Y[,Z]]", "The work-item's global id (default: one that goes wrong, or else the first)");
  Text device = text("--device", "D", "The device to step on (default: the recorded one)");
  Text reference = text("--reference", "D", "Step on this device too, and show where the two part");
  Text lines = text("--line", "N[-M]", "Show only the steps on these lines");
  Text watch = text("--watch", "NAME", "Show only the steps that assign to this variable, field or buffer");
  Text html = html_option(*this);
  ExaminedEdits edits{*this};
  ComparingArguments comparing{*this};
};

std::vector<uint64_t> global_id(const std::string& text) {
  std::vector<uint64_t> id;
  for (const std::string& part : split(text, ',')) {
    if (const std::optional<uint64_t> number = whole_number(trimmed(part))) id.push_back(*number);
  }
  if (text.empty() || (id.size() <= 3 && std::ssize(id) == std::ranges::count(text, ',') + 1)) return id;
  throw Error(formatted("--item {}: give a global id such as 7, or 7,12", text));
}

int run_step(const StepArguments& arguments, const Invocation& invocation) {
  const std::optional<uint64_t> launch = whole_number(arguments.launch);
  if (!launch) throw Error("step needs --launch N, with the number of one launch; \"clreplay dump\" lists them");
  StepOptions options{arguments.device, arguments.reference, arguments.comparing.judge_options(), *launch,
                      global_id(arguments.item)};
  if (!arguments.lines.empty()) options.filter.lines = NumberRange::parse("--line", arguments.lines);
  options.filter.name = arguments.watch;
  require_writable_outputs({arguments.trace}, {arguments.html});
  std::unique_ptr<OpenTrace> opened = open_verified(arguments.trace);
  inherit_comparing(options.judge, *opened);
  Remarks remarks;
  const EditedTrace versions = arguments.edits.applied_to(std::move(opened), remarks);
  Stepping stepping = step_through(versions.edited(), options);
  stepping.warnings.add(remarks.all());
  if (!arguments.html.empty()) write_output(arguments.html, stepping_page(stepping, versions.edited()));
  print(invocation.json ? stepping_json(stepping) : stepping_text(stepping));
  print_warnings(stepping.warnings.all());
  return stepping.exit_status();
}

const CommandEntry step_entry(37, "step", run_step,
                              "Show the steps of one work-item, and the statement where two devices part",
                              "clreplay step app.cltrace --launch 31 --reference pocl\n"
                              "clreplay step app.cltrace --launch 31 --item 120,64 --watch sum\n"
                              "clreplay step app.cltrace --launch 31 --reference pocl --html steps.html");

}  // namespace
}  // namespace clr
