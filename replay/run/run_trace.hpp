#pragma once

#include "replay/rewrite/flags.hpp"
#include "replay/run/session.hpp"
#include "replay/survey/survey.hpp"

namespace clr {

/// A device and a flag set: one way of running a trace.
struct Configuration {
  Target target;
  FlagChange flags;

  std::string label() const;
  /// Without the name of its machine, for what is stored and may be sent on.
  std::string public_label() const;
};

inline Configuration unoptimised(Target target) { return {std::move(target), {.add = "-cl-opt-disable"}}; }

/// Makes steps that were written for other devices fit the configuration. `dropped` collects the options to drop that
/// some build had.
Edit fit_to(const Configuration& configuration, const std::vector<Device>& made_for, Remarks& remarks,
            std::set<std::string>& dropped);

struct RunOptions {
  double timeout = default_timeout;
  /// What fresh memory holds. Zeros make a replay repeatable, and keep a stale right answer from hiding a dropped
  /// store.
  Bytes fill{0};
  /// Where to keep the result as a trace that stands alone.
  std::string save;
  /// The commands up to this one run one at a time.
  CommandNumber serial_until = 0;
  /// Called now and then; it may throw.
  std::function<void()> heartbeat;
  bool timed = false;
  const Wrapper* wrapper = nullptr;
  bool shows_progress = true;
  /// If kernels print, the trace is run once more, to learn which launch prints what.
  bool gathers_output = false;
  bool keeps_log = false;
};

/// A trace run on one device: the same trace, with what that device read back.
class Run {
 public:
  /// Throws MissingFeature if the device cannot run it.
  Run(const OpenTrace& trace, const Configuration& configuration, const RunOptions& options);

  const TraceFile& result() const { return *result_; }
  /// Unless it is saved, the result holds only the chunks that the original lacks.
  const ChunkSource& chunks() const { return *chunks_; }
  const Facts& facts() const { return facts_; }
  const std::vector<std::string>& remarks() const { return remarks_.all(); }
  /// What the driver has written to standard error, if the options ask for it.
  const std::string& log() const { return log_; }
  /// Empty unless the run was timed.
  const std::vector<CommandTime>& times() const { return times_; }

 private:
  /// Returns false if it has to be done again without groups.
  bool execute(const OpenTrace& trace, const Configuration& configuration, const RunOptions& options, File output,
               bool groups_launches);

  ScratchFolder scratch_;
  std::unique_ptr<TraceFile> result_;
  std::unique_ptr<ChunkSources> chunks_;
  Facts facts_;
  Remarks remarks_;
  std::string log_;
  std::vector<CommandTime> times_;
};

/// Throws MissingFeature, listing everything that the device is missing.
void require_device_suffices(const OpenTrace& trace, const Target& target);

}  // namespace clr
