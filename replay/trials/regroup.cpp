#include "replay/trials/regroup.hpp"

#include "replay/instrument/protocol.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Each unit of a linked program gets the helpers, and OpenCL C 1.1 has no static functions.
std::string helpers_prologue(const Work& launch) {
  const bool is_linked = source_units(launch.effects.kernel->program).size() > 1;
  return formatted("#undef CLR_HELPER\n#define CLR_HELPER {}\n", is_linked ? "static" : "");
}

bool has_uniform_groups(const Launch& launch) {
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) {
    if (launch.local[axis] != 0 && launch.global[axis] % launch.local[axis] != 0) return false;
  }
  return true;
}

}  // namespace

bool choose_plausible_groups(Step& step) {
  auto* launch = step.as<Launch>();
  if (launch == nullptr || launch->local != Size3{}) return false;
  uint64_t room = 64;
  for (uint32_t axis = 0; axis < launch->dimensions; ++axis) {
    uint64_t size = std::max<uint64_t>(std::min(room, launch->global[axis]), 1);
    while (launch->global[axis] % size != 0) --size;
    launch->local[axis] = size;
    room /= size;
  }
  return true;
}

Work in_other_groups(Work launch, const KernelFeatures& features) {
  // Smaller groups leave a GPU's lanes idle.
  constexpr uint64_t least_width = 32;
  uint64_t& width = launch.step.as<Launch>()->local[0];
  if (!features.observes_groups && width % (2 * least_width) == 0) width /= 2;
  return launch;
}

std::array<GroupBox, 2> GroupBox::halves() const {
  const size_t axis = count[2] > 1 ? 2 : count[1] > 1 ? 1 : 0;
  std::array<GroupBox, 2> both{*this, *this};
  both[0].count[axis] /= 2;
  both[1].first[axis] += both[0].count[axis];
  both[1].count[axis] -= both[0].count[axis];
  return both;
}

std::optional<Slicer> Slicer::of(const Work& launch, const KernelFeatures& features, LaunchVersions& versions) {
  if (!launch.is_launch() || !launch.pipes.empty() || source_units(launch.effects.kernel->program).empty())
    return std::nullopt;
  Slicer slicer(launch, versions);
  const bool has_chosen_groups = choose_plausible_groups(slicer.grouped_.step);
  const Launch grid = *slicer.grouped_.step.as<Launch>();
  if (!has_uniform_groups(grid)) return std::nullopt;
  std::string prelude = helpers_prologue(launch);
  for (uint32_t axis = 0; axis < 3; ++axis) {
    const bool is_used = axis < grid.dimensions;
    if (is_used) slicer.all_.count[axis] = grid.global[axis] / std::max<uint64_t>(grid.local[axis], 1);
    prelude += formatted("#define CLR_SIZE_{0} {1}\n#define CLR_OFFSET_{0} {2}\n", axis,
                         is_used ? grid.global[axis] : 1, is_used ? grid.offset[axis] : 0);
  }
  if (slicer.all_.size() < 2) return std::nullopt;
  if (features.observes_grid) slicer.grouped_ = versions.changed(slicer.grouped_, {}, prelude.append(assets::slice_cl));
  slicer.stands_for_whole_ = !features.atomics && !(has_chosen_groups && features.observes_groups);
  return slicer;
}

GroupBox Slicer::group(uint64_t index) const {
  const Size3& count = all_.count;
  return {{index % count[0], index / count[0] % count[1], index / count[0] / count[1]}};
}

Work Slicer::slice(const GroupBox& groups) const {
  Work work = grouped_;
  Launch& launch = *work.step.as<Launch>();
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) {
    launch.offset[axis] += groups.first[axis] * launch.local[axis];
    launch.global[axis] = groups.count[axis] * launch.local[axis];
  }
  return work;
}

std::optional<GroupBox> Slicer::find_writer(Batch& batch, const FlagChange& flags, const State& before, Id root,
                                            Range bytes) const {
  const Roots roots = written_roots_of({&grouped_, 1});
  const auto changes_them = [&](const GroupBox& groups) -> std::optional<bool> {
    const CommandNumber old = batch.read(roots.at(root), bytes);
    batch.add_unseen(versions_->changed(slice(groups), flags));
    const CommandNumber now = batch.read(roots.at(root), bytes);
    batch.restore(roots);
    const Results results = batch.send(before);
    return results.stop ? std::nullopt : std::optional(results.readbacks.at(old) != results.readbacks.at(now));
  };
  batch.save(roots);
  GroupBox within = all_;
  while (within.size() > 1) {
    const auto [lower, upper] = within.halves();
    const std::optional<bool> is_lower = changes_them(lower);
    if (!is_lower) return std::nullopt;
    within = *is_lower ? lower : upper;
  }
  return changes_them(within).value_or(false) ? std::optional(within) : std::nullopt;
}

std::string reordering_prelude(const Work& launch, const KernelFeatures& features, uint32_t turn, Moving moving) {
  constexpr std::array<std::pair<int, bool>, reorderings> turns{
      {{0, true}, {3, false}, {2, true}, {6, false}, {5, true}}};
  const auto [sevenths, mirrors] = turns.at(turn);
  return formatted(
      "{}#define CLR_SEVENTHS {}\n#define CLR_MIRRORS {:d}\n#define CLR_MOVES_ITEMS {:d}\n#define CLR_MOVES_GROUPS "
      "{:d}\n{}",
      helpers_prologue(launch), sevenths, mirrors, !features.collectives,
      moving == Moving::groups_too && has_uniform_groups(*launch.step.as<Launch>()), assets::reorder_cl);
}

}  // namespace clr
