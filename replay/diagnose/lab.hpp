#pragma once

#include "replay/diagnose/finding.hpp"
#include "replay/run/bench.hpp"
#include "replay/text/progress.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

inline constexpr double default_budget = 600;

struct DiagnoseOptions {
  std::string device;
  std::string reference;
  JudgeOptions judge;
  double budget = default_budget;  ///< Seconds.
};

struct OutOfTime {};
struct Divergence;

/// The device that a trace is about: the one that it was reduced for, or else the recorded one. Null if it has none.
const Device* suspected_device(const Survey& survey);

/// How two sets of results compare: the memory objects that differ, and those that are only close.
struct Differences {
  std::vector<Difference> different;
  std::vector<Difference> close;

  bool agree() const { return different.empty(); }
};

/// What every part of a diagnosis shares: the trace, the devices, the clock and the findings so far.
class Lab {
 public:
  Lab(const OpenTrace& opened, const DiagnoseOptions& chosen);

  /// Throws OutOfTime. It is called while anything runs.
  void heartbeat();
  void doing(const std::string& activity, CommandNumber at = 0);
  BenchSetup setup(const Configuration& configuration);
  Results run_once(BenchSetup bench, const Work& work, const State& before);
  /// Compares the roots that the work wrote and what it read back, as the types that it gives them.
  Differences compare(std::span<const Work> works, const Results& expected, const Results& actual);
  Differences compare(const Work& work, const Results& expected, const Results& actual) {
    return compare({&work, 1}, expected, actual);
  }
  /// Every source behind the work's kernel, included files too.
  const std::string& source_of(const Work& work);

  /// A finding about the work, without a verdict yet.
  static Finding about(const Work& work, Cause cause);
  /// Keeps the first finding of each cause for each kernel and line; later ones only add what they know.
  void report(Finding finding);
  bool has_fault(const KernelRef& kernel) const;

  const OpenTrace& trace;
  const DiagnoseOptions& options;
  Catalog catalog;
  ChunkPool pool;
  TypeChoice types;
  Diagnosis diagnosis;
  /// Nothing if the recording itself is the suspect.
  std::optional<Target> suspect;
  /// The first is the reference, and the others step in where it cannot run something.
  std::vector<Configuration> references;
  std::optional<Target> simulator;
  /// Whether kernels are checked for faults of their own even where the devices agree.
  bool checks_agreeing_launches = true;
  /// Optional: hears of each launch that differs, once it has its finding. It may throw to end the search.
  std::function<void(const Finding&, const Divergence&)> on_explained;

 private:
  void choose_devices();

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_;
  CommandNumber at_ = 0;
  std::map<ProgramRef, std::string> sources_;
};

/// Kernels are told apart by name and program.
using KernelKey = std::pair<const ProgramInfo*, std::string>;
inline KernelKey key_of(const KernelRef& kernel) { return {kernel->program.get(), kernel->name}; }
/// The same across separate readings of the trace.
bool same_kernel(const KernelRef& first, const KernelRef& second);

}  // namespace clr
