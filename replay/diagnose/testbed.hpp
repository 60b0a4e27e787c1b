#pragma once

#include "replay/diagnose/devices.hpp"
#include "replay/os/stopwatch.hpp"
#include "replay/text/progress.hpp"

namespace clr {

struct OutOfTime {};

/// Runs parts of one trace on the devices of a diagnosis, and compares the results. Once the budget of time is spent,
/// whatever runs throws OutOfTime.
class Testbed {
 public:
  Testbed(const OpenTrace& trace, const Devices& devices, const DiagnoseOptions& options)
      : devices_(devices),
        budget_(options.budget),
        progress_("starting", trace.survey.commands),
        pool_(trace.file),
        comparer_(pool_, options.judge.compare),
        benches_{pool_, trace.survey.facts.devices, options.judge.timeout, [this] { heartbeat(); }, crumple_zone} {}
  Testbed(const Testbed&) = delete;
  Testbed& operator=(const Testbed&) = delete;

  const Devices& devices() const { return devices_; }
  const BenchContext& benches() const { return benches_; }
  ChunkPool& pool() { return pool_; }
  Comparer& comparer() { return comparer_; }
  /// For a replay of the whole trace.
  RunOptions run_options() const { return {.timeout = benches_.timeout, .heartbeat = benches_.heartbeat}; }

  void doing(const std::string& activity, CommandNumber at = 0) {
    progress_.describe(activity);
    at_ = at;
    heartbeat();
  }
  void heartbeat() {
    progress_.show(at_);
    if (stopwatch_.seconds() > budget_) throw OutOfTime();
  }

 private:
  /// A kernel that overruns a buffer a little should spoil its own results, not the worker's heap.
  static constexpr Guard crumple_zone{.after = 4096};

  const Devices& devices_;
  double budget_;
  Stopwatch stopwatch_;
  Progress progress_;
  CommandNumber at_ = 0;
  ChunkPool pool_;
  Comparer comparer_;
  BenchContext benches_;
};

}  // namespace clr
