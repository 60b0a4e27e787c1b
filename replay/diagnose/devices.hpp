#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

/// Who takes part in a diagnosis.
struct Devices {
  /// Nothing if the recording itself is the suspect.
  std::optional<Target> suspect;
  Device suspected;  ///< Whether it is here or not.
  /// The first is the reference, and the others step in where it cannot run something. There is at least one.
  std::vector<Configuration> references;
  std::optional<Target> simulator;
  Remarks warnings;
};

/// Throws Error if a device that the options name cannot run the trace, or none can.
Devices choose_devices(const OpenTrace& trace, const DiagnoseOptions& options, Catalog& catalog);

}  // namespace clr
