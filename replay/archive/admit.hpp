#pragma once

// Makes an archive's entry of a trace: the same commands with a reference's values, and a sidecar.

#include "replay/archive/sidecar.hpp"

namespace clr {

struct AdmitOptions {
  std::string reference;  ///< May be empty for a trace that holds a reference's values already.
  std::string device;     ///< The suspect. By default it is the trace's own.
  JudgeOptions judge;
};

struct Admission {
  std::string values_from;
  std::string suspect;
  /// How the suspect goes wrong, if it does.
  std::optional<KnownFailure> known_failure;
  Remarks warnings;
};

/// Throws Error if the reference gives no values that a later run could be held to.
Admission admit_trace(const OpenTrace& trace, const AdmitOptions& options, File output);

}  // namespace clr
