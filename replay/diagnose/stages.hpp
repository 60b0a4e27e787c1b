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
};

/// Takes the suspect and the reference through the trace side by side, always from identical inputs, explains each
/// launch that differs, and checks each distinct kernel and the order of commands on the way.
/// Returns false if it took a short cut round a slow reference, found a fault, and has told the user so.
bool search_launches(const OpenTrace& trace, Testbed& testbed, const SearchOptions& options, Diagnosis& diagnosis);

struct FreshMemory {
  std::optional<Finding> finding;
  bool is_complete = true;  ///< If not, a warning says why.
};

/// Runs the trace with fresh memory holding zeros, NaN and noise, and finds the launch that makes that matter.
FreshMemory vary_fresh_memory(const OpenTrace& trace, Testbed& testbed, Diagnosis& diagnosis);

/// Replays the trace as it was recorded, for what the search's single queue cannot show.
void replay_as_recorded(const OpenTrace& trace, Testbed& testbed, Catalog& catalog, Diagnosis& diagnosis);

/// The first read-back in which two replays of one trace differ.
std::optional<Mismatch> first_mismatch(const Run& expected, const Run& actual, const CompareOptions& options);

}  // namespace clr
