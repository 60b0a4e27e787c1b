#pragma once

#include "replay/diagnose/course.hpp"
#include "replay/diagnose/parting.hpp"

namespace clr {

/// The suspect logs the steps of one work-group. The reference then runs with the first so many of its own results
/// replaced by the suspect's, and a bisection finds the step that makes it give the wrong value too. Up to that step
/// both have had the same inputs, bit for bit, and a difference that does not matter is never found.
class PartingSearch {
 public:
  PartingSearch(const Scene& scene, const Divergence& divergence, const Configuration& suspect,
                const PartingOptions& options, Stepping& result);
  /// Throws Error for an obstacle.
  void run();
  void finish();

 private:
  // parting.cpp
  /// Returns false if the work-item that was asked for stores no wrong value.
  bool choose_value();
  void choose_group();
  Bytes value_in(const Results& results) const { return scene_.value_in(results, value_.root, value_.offset, value_.scalar); }
  bool is_far_from(const Bytes& right, const Results& results) const;
  bool is_wrong(const Results& results) const { return !results.stop && is_far_from(value_in(divergence_.expected), results); }
  WatchOptions forcing() const;
  /// The reference's own log, for the windows of a plan.
  Journal log_reference(const WatchOptions& options, const WatchPlan& plan);
  /// Returns false if forcing all steps of the journal leaves the reference right, and nothing else is amiss in it.
  bool search(const Journal& actual);
  bool search_long_run();
  std::optional<Visit> storer_in(const Journal& journal) const;

  // parting_explanation.cpp
  /// `forced` is the reference's log with the steps before `index` forced.
  void explain(const Course& course, size_t index, const Journal& forced, TurningPoint::Kind kind);
  void look_inside(const Course& course, size_t index, TurningPoint& point);
  void find_origin(const Course& course, size_t index, const Parts& parts, size_t load, TurningPoint& point);

  // parting_cures.cpp
  /// Leaves `watches_` as many as keep the fault, and returns the suspect's log with those.
  Journal watch_suspect();
  void find_cures(std::vector<uint32_t> statements);
  void widen_to_unwatched(uint32_t statement, TurningPoint& point);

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
  WatchOptions watches_;
  std::set<uint32_t> executed_;  ///< The statements that the reference runs, once a watch has cured the fault.
  std::vector<uint32_t> cures_;
  Bytes unforced_value_;
};

}  // namespace clr
