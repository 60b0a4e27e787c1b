#pragma once

#include "replay/diagnose/stepping.hpp"
#include "replay/diagnose/testbed.hpp"
#include "replay/trials/regroup.hpp"
#include "replay/trials/watch_log.hpp"
#include "replay/trials/watched_kernel.hpp"

namespace clr {

/// A launch with its inputs.
struct Scene {
  Testbed& testbed;
  const Work& launch;
  const State& before;
  KernelFeatures features;

  const Launch& grid() const { return *launch.step.as<Launch>(); }
  std::optional<Slicer> slicer() const { return Slicer::of(launch, features, testbed.versions); }
  /// All of the launch if there are no groups.
  ItemBox items_of(const std::optional<GroupBox>& groups) const;
  /// Nothing if the launch cannot be sliced.
  std::optional<GroupBox> group_of(const Size3& item) const;
  /// The bytes of one value in what a run has left.
  Bytes value_in(const Results& results, Id root, uint64_t offset, Scalar scalar) const;
  Stepping blank_stepping(const Configuration& device) const;
};

/// A smaller launch is watched whole, and a larger one that has no slices is not watched at all.
inline constexpr uint64_t most_items_unsliced = 256;
inline constexpr uint64_t most_items_watched = 1U << 14;

/// "out + 12 bytes", or failing that the byte of a root.
std::string name_of_byte(const Scene& scene, const Watched& code, Id root, uint64_t offset);
/// Gives a finding the turning point, or the reason why there is none.
void attach(Stepping stepping, Finding& finding);

/// Runs a launch on one device with watches in its kernel.
class Watching {
 public:
  struct Outcome {
    Results results;
    std::optional<WatchLog> watch_log;  ///< Nothing if the run has stopped.
  };

  Watching(const Scene& scene, Configuration device, std::shared_ptr<WatchedKernel> kernel)
      : scene_(scene), device_(std::move(device)), kernel_(std::move(kernel)) {}

  WatchedKernel& kernel() const { return *kernel_; }
  const Configuration& device() const { return device_; }
  /// From now on only these groups run, or with none the whole launch.
  void confine_to(const std::optional<GroupBox>& groups) { groups_ = groups; }
  /// Returns the work-items of the group that changes these bytes, to which runs are confined if that keeps their
  /// meaning. Throws Error if there are too many to watch.
  ItemBox confine_to_writer(Id root, Range bytes);
  /// The values that a build which forces is given: a log that was written as `written` was.
  void force(const WatchLog& written, const Bytes& log);

  /// From now on a run with watches counts as hung after this long.
  void wait_at_most(double seconds) { most_seconds_ = seconds; }

  Results run_plain();
  Outcome run(const WatchOptions& options, const WatchPlan& plan) { return run(options, plan, {}); }
  /// Throws Error if the run stops.
  WatchLog survey(const WatchOptions& options, const WatchPlan& plan);
  /// With a window that holds all steps, or else the largest that there is room for.
  Outcome log_all(const WatchOptions& options, const ItemBox& items);
  /// Says of a stretch in a survey whether it is worth a closer look.
  using Telling = std::function<std::function<bool(size_t item, uint64_t stretch)>(const WatchLog& survey)>;
  /// For a run that is too long to log. Each work-item's is cut into stretches, and the first telling one, or else the
  /// last, is cut again until it fits a window.
  WatchPlan zoom(const WatchOptions& options, const ItemBox& items, const Telling& telling);
  /// How often a work-item has passed the site of an entry before, also outside the window.
  uint64_t turn_of(const WatchOptions& options, const WatchLog& watch_log, size_t item, const WatchLog::Entry& entry);
  /// Frees its memory on the device.
  void finish();

 private:
  enum class Purpose : uint8_t { log, forced, plan };

  Outcome run(const WatchOptions& options, const WatchPlan& plan, WatchVariant variant);
  Work confined(const Work& launch) const;
  MemoryRef memory(Purpose purpose, uint64_t size);

  const Scene& scene_;
  Configuration device_;
  std::shared_ptr<WatchedKernel> kernel_;
  std::optional<GroupBox> groups_;
  std::map<std::pair<Purpose, uint64_t>, MemoryRef> memories_;
  std::map<uint64_t, Blob> zeros_;
  Blob forced_;
  uint64_t forced_area_ = 0;
  bool names_group_size_ = false;
  double longest_run_ = 0;
  double most_seconds_ = INFINITY;
};

/// The kernel as the suspect's compiler sees it, and as the reference's does if its steps line up with those. Throws
/// Error if it cannot be watched.
std::array<std::shared_ptr<WatchedKernel>, 2> watched_kernels(const Scene& scene, const Configuration& suspect,
                                                              const Configuration& reference);

}  // namespace clr
