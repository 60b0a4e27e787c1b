#include "replay/cli/commands.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/terminal.hpp"
#include "replay/report/text_report.hpp"

namespace clr {
namespace {

int list_devices(const Invocation& invocation) {
  Catalog catalog;
  const std::vector<Target> targets = catalog.all();
  print((invocation.json ? devices_json : devices_text)(targets, catalog.problems()));
  return 0;
}

const CommandEntry devices_entry(200, {"devices", "List the devices that a trace can be replayed on",
                                       "clreplay devices", true, [](Options&) { return Action(list_devices); }});

}  // namespace
}  // namespace clr
