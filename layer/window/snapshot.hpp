#pragma once

// The start of a window: commands that make the application's objects, as they are now. All of this needs the devices
// at rest, and this thread alone in the layer.

#include "layer/window/excerpt.hpp"

namespace clr::layer {

/// The objects that a snapshot of these will make.
std::unordered_set<Id> carried_by_snapshot(const Ledger::Objects& objects);
/// Writes to the section that is open, which may be a sequel to the one before. Returns whether some state had to be
/// left out. Throws SnapshotHindered.
bool write_snapshot(Ledger::Objects objects, bool is_sequel);
/// Has the open section end in the state that a snapshot would now show, so that the next one can follow it directly.
void prepare_for_sequel();

}  // namespace clr::layer
