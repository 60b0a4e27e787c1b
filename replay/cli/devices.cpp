#include <filesystem>

#include "replay/cli/command_line.hpp"
#include "replay/icd/drivers.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/run/remote/connection.hpp"
#include "replay/text/terminal.hpp"

namespace clr {
namespace {

struct DevicesArguments : Options {
  Texts machines = positionals(
      "PLACE", "A driver's library, .icd file or folder of those; or ssh://[USER@]HOST[:PORT], for another machine");
};

Installation inspect(const std::vector<std::string>& machines) {
  if (machines.empty()) return inspect_installation();
  std::optional<remote::Address> address = remote::Address::parse(machines[0]);
  if (!address && machines.size() == 1) {
    if (!std::filesystem::exists(machines[0]) || drivers_at(machines[0]).empty())
      throw Error(
          formatted("\"{}\" is not one machine, nor a path that names a driver; for a machine, the form is "
                    "ssh://[USER@]HOST[:PORT]",
                    machines[0]));
    Catalog catalog(drivers_at(machines[0]));
    return {catalog.all(), catalog.problems(),
            catalog.all().empty() ? std::vector{machines[0] + " gives none."} : std::vector<std::string>()};
  }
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
                                 "clreplay devices build/vendor.icd\n"
                                 "clreplay devices ssh://board");

}  // namespace
}  // namespace clr
