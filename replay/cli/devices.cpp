#include "replay/cli/command_line.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/run/remote/connection.hpp"
#include "replay/text/terminal.hpp"

namespace clr {
namespace {

struct DevicesArguments : Options {
  Texts machines = positionals("MACHINE", "ssh://[USER@]HOST[:PORT], for the devices of another machine");
};

Installation inspect(const std::vector<std::string>& machines) {
  if (machines.empty()) return inspect_installation();
  std::optional<remote::Address> address = remote::Address::parse(machines[0]);
  if (!address || !address->device.empty() || machines.size() > 1)
    throw Error(formatted("\"{}\" is not one machine; the form is ssh://[USER@]HOST[:PORT]", joined(machines, " ")));
  return remote::inspect_machine(*address);
}

int list_devices(const DevicesArguments& arguments, const Invocation& invocation) {
  print((invocation.json ? devices_json : devices_text)(inspect(arguments.machines)));
  return 0;
}

const CommandEntry devices_entry(200, "devices", list_devices,
                                 "List the devices that a trace can be replayed on, and what is missing here",
                                 "clreplay devices\n"
                                 "clreplay devices ssh://board");

}  // namespace
}  // namespace clr
