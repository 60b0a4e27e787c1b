// Which value the search explains, and which work-items it watches for that.

#include "replay/diagnose/parting_search.hpp"

namespace clr {

std::optional<Divergence> lone_divergence(Testbed& testbed, const Slicer& slicer, const Divergence& divergence,
                                          const Configuration& suspect) {
  const auto divergence_in = [&](const GroupBox& groups) -> std::optional<Divergence> {
    const Work slice = slicer.slice(groups);
    const auto run_on = [&](const Configuration& device) {
      testbed.forget_contents();
      return testbed.run(device, slice, divergence.before);
    };
    Divergence found{
        slice, divergence.before, divergence.reference, run_on(divergence.reference), run_on(suspect), divergence.work,
        groups};
    if (found.expected.stop || found.actual.stop ||
        testbed.comparer.compare(slice, found.expected, found.actual).agree())
      return std::nullopt;
    return found;
  };
  if (!slicer.stands_for_whole()) return std::nullopt;
  for (GroupBox groups = slicer.all();;) {
    const auto [first, second] = groups.halves();
    const std::optional<Divergence> in_first = divergence_in(first);
    std::optional<Divergence> found = in_first ? in_first : divergence_in(second);
    if (!found || found->groups.size() == 1) return found;
    groups = found->groups;
  }
}

void PartingSearch::choose_group() {
  std::optional<GroupBox> groups = divergence_.whole ? std::optional(divergence_.groups) : std::nullopt;
  const std::optional<Slicer> slicer = scene_.slicer();
  if (!groups && slicer && work_items_of(scene_.grid()) > most_items_unsliced) {
    groups = group_behind(scene_.testbed, *slicer, scene_.before, value_, {suspect_.device(), divergence_.actual},
                          {reference_.device(), divergence_.expected});
    if (!groups && work_items_of(scene_.grid()) > most_items_watched)
      throw Error("no work-group stores the wrong value when it runs alone");
  }
  items_ = scene_.items_of(groups);
  if (items_.size() > most_items_watched)
    throw Error("the launch is too large to watch, and its work-groups are not all of one size");
  if (!groups) return;
  suspect_.confine_to(groups);
  reference_.confine_to(groups);
  if (divergence_.whole) return suspect_.confine_to(divergence_.needs_whole ? std::nullopt : groups);
  // The right value may be another group's, or that of groups which share memory through atomics.
  const bool is_right_alone = !is_wrong(reference_.run_plain());
  needs_other_groups_ = !is_right_alone || !is_wrong(suspect_.run_plain());
  if (needs_other_groups_) suspect_.confine_to(std::nullopt);
  if (needs_other_groups_ && !(is_right_alone && slicer->stands_for_whole())) reference_.confine_to(std::nullopt);
}

bool PartingSearch::choose_value() {
  const WrongValues wrong(scene_.testbed, divergence_.work, divergence_.expected, divergence_.actual);
  if (options_.value) {
    value_ = *options_.value;
    value_.error =
        error_between(value_.scalar, value_in(divergence_.expected).data(), value_in(divergence_.actual).data());
  }
  if (value_.error == 0 && wrong.all().empty()) throw Error("the results differ only outside the launch's memory");
  if (value_.error == 0) value_ = wrong.first(scene_.features.floats ? telling_share : 0);
  choose_group();
  if (!options_.item) return true;
  std::optional<WrongValues::Value> own;
  bool stores_pixels = false;
  for (Watching* side : {&reference_, &suspect_}) {
    const Watching::Outcome outcome = side->log_all({.forces = side == &reference_}, {*options_.item});
    if (!outcome.watch_log) continue;
    const Course course(kernel_, *outcome.watch_log);
    // The stores of a long run may lie beyond the log.
    stores_pixels |= outcome.watch_log->overflows();
    std::vector<size_t> stores;
    for (size_t index = 0; index < course.size(); ++index) {
      if (course.site(index).kind == StepKind::address && course.site(index).logged.points_into == AddressSpace::global)
        stores.push_back(index);
      stores_pixels |= course.site(index).kind == StepKind::store &&
                       std::ranges::any_of(scene_.launch.effects.accesses, [&](const Access& each) {
                         return each.memory->root == value_.root && each.memory->image;
                       });
    }
    for (auto value = wrong.all().begin(); value != wrong.all().end() && !own; ++value) {
      if (std::ranges::any_of(
              stores, [&](size_t index) { return course.stores_to(index, scene_.launch, value->root, value->offset); }))
        own = *value;
    }
  }
  if (own) value_ = *own;
  return own || stores_pixels;
}

}  // namespace clr
