#pragma once

#include <cmath>

#include "replay/diagnose/replays.hpp"
#include "replay/diagnose/suppressions.hpp"
#include "replay/os/stopwatch.hpp"
#include "replay/rewrite/versions.hpp"
#include "replay/text/progress.hpp"
#include "replay/trials/rig.hpp"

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
/// Likewise for a suspect that is chosen already, and a reference whose name may be empty.
Devices devices_around(const OpenTrace& trace, std::optional<Target> suspect, const std::string& reference,
                       Catalog& catalog);

/// From here on, the cost of a trace lies in the number of its launches.
inline constexpr uint64_t many_launches = 1000;

struct OutOfTime {};

inline constexpr CommandNumber every_command = UINT64_MAX;

/// Runs parts of one trace on the devices of a diagnosis, and compares the results. Once the budget of time is spent,
/// whatever runs throws OutOfTime.
class Testbed {
 public:
  Testbed(const OpenTrace& opened, const Devices& chosen, const DiagnoseOptions& options)
      : trace(opened),
        devices(chosen),
        suppressions(options.suppressions),
        pool(trace.file),
        comparer(pool, options.judge.compare),
        benches{pool, trace.survey.facts.devices, options.judge.timeout, [this] { heartbeat(); }, crumple_zone},
        budget_(options.budget),
        progress_("starting", trace.survey.commands) {}
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;

  /// For a replay of the whole trace.
  RunOptions run_options(CommandNumber serial_until = 0) const {
    return {.timeout = benches.timeout, .serial_until = serial_until, .heartbeat = benches.heartbeat};
  }

  /// Each device keeps its worker, with its builds and its memory, until the benches are closed.
  Rig& rig(const Configuration& device);
  /// Other flags and a prelude make another program in the same worker.
  Results run(const Configuration& device, const Work& work, const State& before, const std::string& prelude = {},
              double timeout = INFINITY);
  void release(std::span<const Work> works);
  /// The next runs upload all their memory again, which a wild store may have changed unnoticed.
  void forget_contents();
  void close_benches() { rigs_.clear(); }

  void doing(const std::string& activity, CommandNumber at = 0) {
    progress_.describe(activity);
    at_ = at;
    heartbeat();
  }
  void heartbeat() {
    progress_.show(at_);
    if (stopwatch_.seconds() > budget_) throw OutOfTime();
  }

  const OpenTrace& trace;
  const Devices& devices;
  Suppressions suppressions;
  ChunkPool pool;
  Comparer comparer;
  const BenchContext benches;
  LaunchVersions versions;
  /// The suspect's, with the recorded queues and events: as they are, and waiting after each command.
  KeptReplay natural_replay{trace, devices.suspect, run_options()};
  KeptReplay serial_replay{trace, devices.suspect, run_options(every_command)};

 private:
  /// A kernel that overruns a buffer a little should spoil its own results, not the worker's heap.
  static constexpr Guard crumple_zone{.after = 4096};

  double budget_;
  Stopwatch stopwatch_;
  Progress progress_;
  CommandNumber at_ = 0;
  std::map<std::string, Rig> rigs_;
};

}  // namespace clr
