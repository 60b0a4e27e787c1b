#include "replay/reduce/reduce.hpp"

#include <cmath>
#include <thread>

#include "replay/cli/command_line.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/report/fault_summary.hpp"
#include "replay/report/reduction_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Each job keeps several drivers loaded.
constexpr unsigned most_default_reduce_jobs = 8;
constexpr double most_reduce_jobs = 256;

struct ReduceArguments {
  std::string trace;
  ReduceOptions options;
  std::optional<double> budget;
  std::optional<double> jobs;
  ComparingArguments comparing;
};

int run_reduction(ReduceArguments arguments, const Invocation& invocation) {
  ReduceOptions& options = arguments.options;
  if (options.output.empty()) throw Error("reduce needs -o OUT, the trace to write");
  if (arguments.budget == 0) throw Error("--budget must be more than 0 seconds");
  const double jobs =
      arguments.jobs.value_or(std::clamp(std::thread::hardware_concurrency(), 1U, most_default_reduce_jobs));
  if (jobs < 1 || jobs > most_reduce_jobs || jobs != std::floor(jobs))
    throw Error(formatted("--jobs must be a whole number from 1 to {}", most_reduce_jobs));
  options.jobs = static_cast<size_t>(jobs);
  options.diagnosis.judge = arguments.comparing.judge_options();
  options.diagnosis.budget = arguments.budget.value_or(default_reduce_budget);
  refuse_to_overwrite(arguments.trace, options.output);
  // A path that cannot be written should not take minutes to find out.
  PendingFile(options.output).create();
  options.summarise = fault_summary_of;
  try {
    const Reduction reduction = reduce(*open_verified(arguments.trace), options);
    print(invocation.json ? reduction_json(reduction, options.output) : reduction_text(reduction, options.output));
    print_warnings(reduction_warnings(reduction).all());
  } catch (const NothingToReduce& nothing) {
    throw Error("nothing to reduce: " + nothing_to_reduce_text(nothing.diagnosis));
  }
  return 0;
}

Action declare_reduce(Options& options) {
  const auto arguments = std::make_shared<ReduceArguments>();
  DiagnoseOptions& diagnosis = arguments->options.diagnosis;
  options.positional("TRACE", arguments->trace, "The trace that goes wrong");
  options.text("-o,--output", "OUT", arguments->options.output, "The trace to write");
  options.text("--device", "D", diagnosis.device, "The device that goes wrong (default: the recorded one)");
  options.text("--reference", "D", diagnosis.reference,
               "The device whose results are right (default: another CPU implementation)");
  options.number("--budget", "SECONDS", arguments->budget,
                 formatted("Keep the best so far after this long (default {})", default_reduce_budget));
  options.number(
      "--jobs", "N", arguments->jobs,
      formatted("Candidates to try at once (default: one for each core, up to {})", most_default_reduce_jobs));
  arguments->comparing.declare(options);
  return [arguments](const Invocation& invocation) { return run_reduction(*arguments, invocation); };
}

const CommandEntry reduce_entry(50, {"reduce", "Shrink a trace to the least that still goes wrong",
                                     "clreplay reduce app.cltrace -o bug.cltrace\nclreplay reduce app.cltrace --device "
                                     "gpu --reference pocl --budget 300 -o bug.cltrace",
                                     declare_reduce});

}  // namespace
}  // namespace clr
