#pragma once

#include <list>

#include "replay/verdict/verdict.hpp"

namespace clr {

/// Learns what kernels leave untouched. A byte counts as never written only if every probed device leaves it so, and
/// they include two implementations if at all possible: one that drops a store must not be its own witness.
class Probes {
 public:
  Probes(const JudgeOptions& options, Catalog& catalog, Remarks& warnings, const OpenTrace& expected)
      : options_(options), catalog_(catalog), warnings_(warnings), expected_(expected) {}

  /// Whether the side's results change with the fill at all. If not, it stores everything that it returns.
  bool fill_shows(const Side& side);
  std::vector<ProbeView> run(const Side& expected, const Side& actual);
  /// Those that have been made so far.
  const std::vector<ProbeView>& views() const { return views_; }

 private:
  void add(const Side& side);
  bool add(const OpenTrace& trace, const Configuration& configuration, const TraceView* plain);

  const JudgeOptions& options_;
  Catalog& catalog_;
  Remarks& warnings_;
  const OpenTrace& expected_;
  std::list<Run> runs_;
  std::vector<ProbeView> views_;
  std::vector<Device> devices_;
  std::vector<Configuration> probed_;
  std::set<std::pair<const OpenTrace*, std::string>> tried_;
};

}  // namespace clr
