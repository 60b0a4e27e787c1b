#pragma once

#include "replay/cli/command_line.hpp"

namespace clr {

CommandSpec replay_command();
CommandSpec record_command();
CommandSpec diff_command();
CommandSpec info_command();
CommandSpec devices_command();

}  // namespace clr
