// Other ways to run the work-groups of a launch: only some of them, in another order, or of another size.
#pragma once

#include "replay/rewrite/versions.hpp"
#include "replay/source/language_features.hpp"
#include "replay/trials/batch.hpp"

namespace clr {

/// Gives a launch work-groups as a GPU might choose them. Returns false if the step leaves no such choice to a driver.
bool choose_plausible_groups(Step& step);
/// The launch in groups of half the size, unless its kernel could tell.
Work in_other_groups(Work launch, const KernelFeatures& features);

/// A block of work-groups.
struct GroupBox {
  Size3 first{};
  Size3 count{1, 1, 1};

  uint64_t size() const { return count[0] * count[1] * count[2]; }
  /// Across its outermost axis that is longer than one.
  std::array<GroupBox, 2> halves() const;
};

/// Cuts slices out of a launch: some of its work-groups, which see the ids and sizes of the whole. The source stays as
/// it is unless the kernel asks for what a global offset cannot give.
class Slicer {
 public:
  /// Nothing if the launch has no source, or not several groups of one size.
  static std::optional<Slicer> of(const Work& launch, const KernelFeatures& features, LaunchVersions& versions);

  const GroupBox& all() const { return all_; }
  /// Groups are counted along the first axis first.
  GroupBox group(uint64_t index) const;
  Work slice(const GroupBox& groups) const;
  /// Whether a slice has to write what its groups write in the whole launch, provided that there is no race.
  bool stands_for_whole() const { return stands_for_whole_; }

  /// A group that changes these bytes of a root, by bisection on the device. `flags` are those to build with.
  std::optional<GroupBox> find_writer(Batch& batch, const FlagChange& flags, const State& before, Id root,
                                      Range bytes) const;

 private:
  Slicer(Work grouped, LaunchVersions& versions) : grouped_(std::move(grouped)), versions_(&versions) {}

  Work grouped_;
  LaunchVersions* versions_;
  GroupBox all_;
  bool stands_for_whole_ = false;
};

inline constexpr uint32_t reorderings = 5;
enum class Moving : uint8_t { items_only, groups_too };
/// A prelude under which the work-items of a launch run in another order. `turn` is below `reorderings`.
std::string reordering_prelude(const Work& launch, const KernelFeatures& features, uint32_t turn, Moving moving);

}  // namespace clr
