#pragma once

// The stages of a diagnosis, in the order that they run.

#include "replay/diagnose/kernel_checks.hpp"

namespace clr {

/// Takes the suspect and the reference through the trace side by side, always from identical inputs, explains each
/// launch that differs, and checks each distinct kernel and the order of commands on the way.
/// Returns false if it took a short cut round a slow reference, found a fault, and has told the user so.
bool walk_launches(Lab& lab, Checker& checker);

/// Runs the trace with fresh memory holding zeros, NaN and noise, and finds the launch that makes that matter.
void vary_fresh_memory(Lab& lab, Checker& checker);

/// Replays the trace as it was recorded, for what the walk's single queue cannot show.
void replay_as_recorded(Lab& lab);

Diagnosis diagnose(const OpenTrace& trace, const DiagnoseOptions& options);

}  // namespace clr
