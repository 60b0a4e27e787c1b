#pragma once

#include "replay/diagnose/lab.hpp"
#include "replay/run/oclgrind_log.hpp"

namespace clr {

struct Check {
  std::vector<Finding> findings;
  /// Why this is not a clean bill of health even without findings; empty if it is one.
  std::string doubt;
  /// The simulator's own results, if it ran the whole launch as it was recorded.
  std::optional<Results> results;
};

/// Runs single launches under Oclgrind: unoptimised, since optimising hides some faults from it and invents others.
class Checker {
 public:
  explicit Checker(Lab& lab) : lab_(lab) {}

  /// Whether a launch that shows no difference is still worth checking: each kernel's first, and within an allowance
  /// those with other sizes or arguments, and a few repeats.
  bool wants(const Work& work) const;
  /// With `thorough`, larger launches are run whole and for longer.
  Check check(const Work& work, const State& before, bool thorough);
  /// Only for uninitialised values. Memory that is not in `before` is left as the simulator made it.
  std::vector<Finding> check_fresh_memory(std::span<const Work> works, const State& before);
  /// Memory is kept between checks, so the checker has to hear of releases.
  void release(std::span<const Work> works);

 private:
  enum class Mode : uint8_t { races, bounds_only, values, values_with_variables_set };
  struct History {
    uint64_t checks = 0;
    uint64_t work_items = 0;
    double seconds = 0;
    bool clean_in_full = false;
    std::map<uint64_t, uint64_t> shapes;  ///< How often each was checked, by its hash.
  };

  BenchSetup setup(Mode mode, bool sampled, bool thorough);
  SimulatorLog run(Mode mode, bool sampled, bool thorough, const Work& work, const State& before, Results& results);
  Check examine(const Work& work, const State& before, bool thorough);
  void check_values(const Work& work, const State& before, bool sampled, bool thorough, Check& check);
  void add_findings(const SimulatorLog& log, const Work& work, Check& check);

  Lab& lab_;
  std::map<std::tuple<Mode, bool, bool>, std::unique_ptr<Bench>> benches_;
  std::map<KernelKey, History> histories_;
  /// Keeps the programs in the keys above alive.
  std::set<ProgramRef> programs_;
};

uint64_t work_items_of(const Launch& launch);
/// The launch with work-groups as a GPU might choose them, where it leaves the choice to the driver.
Work with_plausible_groups(Work work);

}  // namespace clr
