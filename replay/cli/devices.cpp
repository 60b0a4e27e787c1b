#include "replay/cli/command_line.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/run/installation.hpp"
#include "replay/text/terminal.hpp"

namespace clr {
namespace {

int list_devices(const Options&, const Invocation& invocation) {
  print((invocation.json ? devices_json : devices_text)(inspect_installation()));
  return 0;
}

const CommandEntry devices_entry(200, "devices", list_devices,
                                 "List the devices that a trace can be replayed on, and what is missing here",
                                 "clreplay devices");

}  // namespace
}  // namespace clr
