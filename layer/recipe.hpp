#pragma once

#include "trace/commands.hpp"

namespace clr::layer {

/// Commands that make a program from source or IL, with their data inline. The last one makes or builds that program.
/// Its ids mean nothing outside it. It is empty if the program came from anything else.
using Recipe = std::vector<Command>;

/// Stores the command's inline data in the trace, where that has a better place for it.
Command with_stored_data(Command command);
Recipe with_new_ids(Recipe recipe, Id context);
/// Records the commands in `context` as if the application had made them, and then takes the program's binary. Returns
/// the id of that ExportBinary.
Id record_export_from(const Recipe& recipe, Id context);
/// Whether record_export_from() can follow it.
bool is_well_formed(const Recipe& recipe);

}  // namespace clr::layer
