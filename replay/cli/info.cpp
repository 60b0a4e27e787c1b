#include "replay/cli/command_line.hpp"
#include "replay/inspect/inventory.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/text/terminal.hpp"

namespace clr {
namespace {

struct InfoArguments {
  std::string trace;
  bool verify = false;
  bool all = false;
};

int info(const InfoArguments& arguments, const Invocation& invocation) {
  const OpenTrace trace(arguments.trace);
  if (arguments.verify || trace.file.size() <= largest_always_verified) trace.file.verify();
  const TraceInventory inventory = take_inventory(trace.file);
  print(invocation.json ? with_inventory(info_json(trace), inventory, trace.file.size())
                        : info_text(trace) + inventory_text(inventory, trace.file.size(), arguments.all));
  return 0;
}

void declare_info(Options& options, InfoArguments& arguments) {
  options.positional("TRACE", arguments.trace, "The trace to describe");
  options.flag("--all", arguments.all, "List every program, kernel, build option and path");
  options.flag("--verify", arguments.verify, "Check the bulk data of a trace over 256 MiB too");
}

const CommandEntry info_entry(90, {"info", "Say what a trace holds, what it lacks, and what it gives away",
                                   "clreplay info app.cltrace\nclreplay info app.cltrace --all",
                                   with_arguments(declare_info, info)});

}  // namespace
}  // namespace clr
