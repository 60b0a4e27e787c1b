#pragma once

#include "replay/diagnose/course.hpp"
#include "replay/diagnose/parting.hpp"

namespace clr {

/// One work-group that goes wrong when it runs alone, found by bisection.
std::optional<Divergence> lone_divergence(Testbed& testbed, const Slicer& slicer, const Divergence& divergence,
                                          const Configuration& suspect);

/// The suspect logs the steps of one work-group. The reference then runs with the first so many of its own results
/// replaced by the suspect's, and a bisection finds the step that makes it give the wrong value too. Up to that step
/// both have had the same inputs, bit for bit, and a difference that does not matter is never found.
class PartingSearch {
 public:
  PartingSearch(const Scene& scene, const Divergence& divergence, const Configuration& suspect,
                const PartingOptions& options, Stepping& result);
  /// Returns false if the work-item that was asked for stores no wrong value.
  bool choose_value();
  /// Whether the group that stores that value gets it right when it runs alone.
  bool needs_other_groups() const { return needs_other_groups_; }
  /// Throws Error for an obstacle.
  void run();
  void finish();

 private:
  /// Among floats, a value with a much smaller error than the worst may only be rounded.
  static constexpr double telling_share = 1.0 / 16;

  // parting_groups.cpp
  void choose_group();

  // parting.cpp
  Bytes value_in(const Results& results) const {
    return scene_.value_in(results, value_.root, value_.offset, value_.scalar);
  }
  bool is_far_from(const Bytes& right, const Results& results) const;
  bool is_wrong(const Results& results) const {
    return !results.stop && is_far_from(value_in(divergence_.expected), results);
  }
  WatchOptions forcing() const;
  /// The reference's own log, for the windows of a plan.
  WatchLog log_reference(const WatchOptions& options, const WatchPlan& plan);
  /// Returns false if forcing all steps of the log leaves the reference right, and nothing else is amiss in it.
  bool search(const WatchLog& actual);
  /// A wrong address or divisor has undefined effects, so forcing it need not make the reference go wrong. This finds
  /// an integer that differs from equal inputs before `end`: in the work-item of that step if there is one, or in one
  /// that stores to other places than on the reference.
  std::optional<size_t> cause_of_straying(const Course& course, size_t end, const WatchLog& expected,
                                          const WatchLog& forced) const;
  /// An earlier step of the same work-item that differs too, and matters to some value, is the one to name.
  size_t first_that_matters(const Course& course, size_t index, const WatchLog& forced);
  bool search_long_run();
  void search_unwatched(const WatchLog& actual);
  std::optional<Visit> storer_in(const WatchLog& watch_log) const;

  // parting_explanation.cpp
  /// `forced` is the reference's log with the steps before `index` forced.
  void explain(const Course& course, size_t index, const WatchLog& forced);
  /// The paths part before this step.
  void explain_path(const Course& course, size_t index, const WatchLog& forced);
  void explain_store(const Course& course, size_t index);
  /// Returns whether one part of the step has been shown to go wrong from equal operands.
  bool look_inside(const Course& course, size_t index, TurningPoint& point);
  void find_origin(const Course& course, size_t index, const Parts& parts, size_t load, TurningPoint& point);

  // parting_cures.cpp
  /// Leaves `watches_` as many as keep the fault, and returns the suspect's log with those.
  WatchLog watch_suspect();
  void find_cures(std::vector<uint32_t> statements);
  std::vector<NodeSpot> unwatched_before(const NodeSpot& spot) const;
  /// The unwatched statements whose fault could first show in this one.
  std::vector<NodeSpot> unwatched_sources(const NodeSpot& spot) const;
  /// Those that could choose among these places.
  std::vector<NodeSpot> unwatched_conditions(const std::vector<NodeSpot>& around) const;
  /// Makes it a range if any of them is on another line.
  void widen(TurningPoint& point, const std::vector<NodeSpot>& spots);

  const Scene& scene_;
  const Divergence& divergence_;
  const PartingOptions& options_;
  Stepping& result_;
  std::array<std::shared_ptr<WatchedKernel>, 2> kernels_;
  WatchedKernel& kernel_ = *kernels_[0];
  Watching suspect_;
  Watching reference_;
  WrongValues::Value value_;
  ItemBox items_;
  bool needs_other_groups_ = false;
  bool blames_load_ = false;  ///< The part that has been found to differ only reads a value.
  WatchOptions watches_;
  std::vector<uint32_t> cures_;
  Results unforced_;  ///< The reference's, with watches.
};

}  // namespace clr
