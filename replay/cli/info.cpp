#include "replay/cli/command_line.hpp"
#include "replay/inspect/inventory.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/text/terminal.hpp"

namespace clr {
namespace {

struct InfoArguments : Options {
  Text trace = positional("TRACE", "The trace to describe");
  Flag all = flag("--all", "List every program, kernel, build option and path");
  Flag verify = flag("--verify", "Check the bulk data of a trace over 256 MiB too");
};

int info(const InfoArguments& arguments, const Invocation& invocation) {
  const OpenTrace trace(arguments.trace);
  if (arguments.verify || trace.file.size() <= largest_always_verified) trace.file.verify();
  const TraceInventory inventory = take_inventory(trace.file);
  print(invocation.json ? with_inventory(info_json(trace), inventory, trace.file.size())
                        : info_text(trace) + inventory_text(inventory, trace.file.size(), arguments.all));
  return 0;
}

const CommandEntry info_entry(90, "info", info, "Say what a trace holds, what it lacks, and what it gives away",
                              "clreplay info app.cltrace\nclreplay info app.cltrace --all");

}  // namespace
}  // namespace clr
