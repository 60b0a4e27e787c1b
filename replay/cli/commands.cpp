#include "replay/cli/commands.hpp"

#include <map>

namespace clr {
namespace {

std::multimap<int, CommandSpec>& entries() {
  static std::multimap<int, CommandSpec> by_place;
  return by_place;
}

}  // namespace

CommandEntry::CommandEntry(int place, CommandSpec spec) { entries().emplace(place, std::move(spec)); }

std::vector<CommandSpec> all_commands() {
  std::vector<CommandSpec> commands;
  for (const auto& [place, spec] : entries()) commands.push_back(spec);
  return commands;
}

}  // namespace clr
