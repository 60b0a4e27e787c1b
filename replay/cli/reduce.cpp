#include "replay/reduce/reduce.hpp"

#include "replay/cli/comparing.hpp"
#include "replay/report/fault_summary.hpp"
#include "replay/report/reduction_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct ReduceArguments : Options {
  Text trace = positional("TRACE", "The trace that goes wrong");
  Text output = text("-o,--output", "OUT", "The trace to write");
  Text device = text("--device", "D", "The device that goes wrong (default: the recorded one)");
  Text reference = text("--reference", "D", "The device whose results are right (default: another CPU implementation)");
  Number budget = number("--budget", "SECONDS",
                         formatted("Keep the best so far after this long (default {})", default_reduce_budget));
  Number jobs = jobs_option(*this, "Candidates to try");
  ComparingArguments comparing{*this};
};

int run_reduction(const ReduceArguments& arguments, const Invocation& invocation) {
  if (arguments.output.empty()) throw Error("reduce needs -o OUT, the trace to write");
  const double budget = seconds_of("--budget", arguments.budget, default_reduce_budget);
  const size_t jobs = jobs_or_default(arguments.jobs);
  const DiagnoseOptions diagnosis{arguments.device, arguments.reference, arguments.comparing.judge_options(), budget};
  ReduceOptions options{diagnosis, jobs, arguments.output, fault_summary_of};
  refuse_to_overwrite(arguments.trace, options.output);
  // A path that cannot be written should not take minutes to find out.
  PendingFile(options.output).create();
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  inherit_comparing(options.diagnosis.judge, *trace);
  try {
    const Reduction reduction = reduce(*trace, options);
    print(invocation.json ? reduction_json(reduction, options.output) : reduction_text(reduction, options.output));
    print_warnings(reduction_warnings(reduction).all());
  } catch (const NothingToReduce& nothing) {
    throw Error("nothing to reduce: " + nothing_to_reduce_text(nothing.diagnosis));
  }
  return 0;
}

const CommandEntry reduce_entry(
    50, "reduce", run_reduction, "Shrink a trace to the least that still goes wrong",
    "clreplay reduce app.cltrace -o bug.cltrace\n"
    "clreplay reduce app.cltrace --device gpu --reference pocl --budget 300 -o bug.cltrace");

}  // namespace
}  // namespace clr
