#pragma once

#include "replay/cli/command_line.hpp"

namespace clr {

CommandSpec replay_command();
CommandSpec record_command();
CommandSpec diagnose_command();
CommandSpec trim_command();
CommandSpec diff_command();
CommandSpec info_command();
CommandSpec devices_command();

}  // namespace clr
