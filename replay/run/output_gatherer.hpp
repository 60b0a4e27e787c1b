#pragma once

#include "replay/run/session.hpp"
#include "replay/source/language_features.hpp"
#include "replay/state/tracker.hpp"

namespace clr {

/// Learns which launch prints what. All launches share one stream, so each that may print has to run by itself. What a
/// driver prints in between is dropped.
class OutputGatherer {
 public:
  OutputGatherer(Session& session, const ChunkSource& chunks) : session_(session), chunks_(chunks) {}

  /// For each step, before it is sent.
  void approach(const Step& step);
  /// Nothing if the run has stopped, or has printed more than a trace can hold.
  std::optional<std::vector<LaunchOutput>> finish();

 private:
  void collect();

  Session& session_;
  const ChunkSource& chunks_;
  Tracker tracker_;
  std::map<ProgramRef, Printing> programs_;
  std::vector<LaunchOutput> launches_;  ///< Only the last may be empty.
  bool may_have_printed_ = false;
  uint64_t bytes_ = 0;
};

}  // namespace clr
