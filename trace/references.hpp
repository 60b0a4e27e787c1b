#pragma once

// Which objects a command names.

#include "trace/commands.hpp"

namespace clr {

/// Zero if it makes none. The event of an enqueued command does not count.
Id object_made(const Command& command);
/// The object that the command only sets up or releases, and is pointless without; zero for any other command.
Id object_changed(const Command& command);
/// Zero unless the command is a build or a link.
Id program_built_by(const Command& command);
/// Every object that has to exist already, events to wait for aside.
std::vector<Id> objects_used(const Command& command);

}  // namespace clr
