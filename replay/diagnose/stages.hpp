// The stages of a diagnosis, in the order that they run.
#pragma once

#include "replay/diagnose/explainer.hpp"

namespace clr {

/// One with its devices, and no finding yet.
Diagnosis blank_diagnosis(const OpenTrace& trace, const Devices& devices, const DiagnoseOptions& options);

struct SearchOptions {
  /// Whether kernels are checked for faults of their own even where the devices agree.
  bool checks_agreeing_launches = true;
  OnExplained on_explained;
  std::function<void()> after_first_launch;
};

/// Takes the suspect and the reference through the trace side by side, always from identical inputs, explains each
/// launch that differs, and checks each distinct kernel and the order of commands on the way.
/// Returns whether the reference is too slow for the whole trace.
bool search_launches(Testbed& testbed, const SearchOptions& options, Diagnosis& diagnosis);

struct FreshMemory {
  std::optional<Finding> finding;
  bool is_complete = true;  ///< If not, a warning says why.
};

enum class ReferenceSpeed : uint8_t { affordable, too_slow };
/// Runs the trace with fresh memory holding zeros, NaN and noise, and finds the launch that makes that matter.
FreshMemory vary_fresh_memory(Testbed& testbed, Diagnosis& diagnosis,
                              ReferenceSpeed speed = ReferenceSpeed::affordable);

/// Finds the first launch that makes a NaN or an infinity from finite values and lets it reach a read-back. Clears
/// `complete` if it has to leave something open.
void trace_nan(Testbed& testbed, Diagnosis& diagnosis);

/// Holds what kernels print on the suspect against the reference, if nothing that was found explains a difference.
void compare_printed_text(Testbed& testbed, Diagnosis& diagnosis, ReferenceSpeed speed);

/// Replays the trace as it was recorded, for what the search's single queue cannot show.
void replay_as_recorded(Testbed& testbed, Catalog& catalog, Diagnosis& diagnosis);

}  // namespace clr
