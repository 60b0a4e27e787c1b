#include <cmath>

#include "replay/diagnose/parting_search.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Among floats, a value with a much smaller error than the worst may only be rounded.
constexpr double telling_share = 1.0 / 16;

/// The lowest count in (low, high] for which the test holds, given that it does for `high`. The first tries are near
/// `low`, which is most often just before it.
size_t first_count(size_t low, size_t high, const std::function<bool(size_t)>& holds) {
  for (size_t stride = 1; high - low > 1; stride *= 16) {
    const size_t middle = low + std::min(stride, (high - low) / 2);
    (holds(middle) ? high : low) = middle;
    stride = std::min(stride, high);
  }
  return high;
}

using DigestTest = bool (*)(const Journal::Digest&, const Journal::Digest&);

bool differ_at_all(const Journal::Digest& first, const Journal::Digest& second) {
  return first.of_all != second.of_all;
}

bool differ_beyond_rounding(const Journal::Digest& first, const Journal::Digest& second) {
  constexpr float noise = 1e-4F;
  return first.of_integers != second.of_integers ||
         std::max(std::abs(first.sum - second.sum), std::abs(first.magnitude - second.magnitude)) >
             noise * first.magnitude;
}

}  // namespace

PartingSearch::PartingSearch(const Scene& scene, const Divergence& divergence, const Configuration& suspect,
                             const PartingOptions& options, Stepping& result)
    : scene_(scene),
      divergence_(divergence),
      options_(options),
      result_(result),
      kernels_(watched_kernels(scene, suspect, divergence.reference)),
      suspect_(scene, suspect, kernels_[0]),
      reference_(scene, divergence.reference, kernels_[1]) {}

void PartingSearch::finish() {
  suspect_.finish();
  reference_.finish();
}

bool PartingSearch::is_far_from(const Bytes& right, const Results& results) const {
  const double error = error_between(value_.scalar, right.data(), value_in(results).data());
  return error > 0 && (!scene_.features.floats || 4 * error >= value_.error);
}

WatchOptions PartingSearch::forcing() const {
  WatchOptions options = watches_;
  options.forces = true;
  return options;
}

void PartingSearch::choose_group() {
  suspect_.confine_to(std::nullopt);
  reference_.confine_to(std::nullopt);
  needs_other_groups_ = false;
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
  // Groups that share memory through atomics give the value only together.
  const bool is_alone =
      slicer->stands_for_whole() || (!is_wrong(reference_.run_plain()) && is_wrong(suspect_.run_plain()));
  if (!is_alone) reference_.confine_to(std::nullopt);
  needs_other_groups_ = !is_alone || !is_wrong(suspect_.run_plain());
  if (needs_other_groups_) suspect_.confine_to(std::nullopt);
}

Journal PartingSearch::log_reference(const WatchOptions& options, const WatchPlan& plan) {
  Watching::Outcome outcome =
      plan.window != 0 ? reference_.run(options, plan) : reference_.log_all(options, plan.items);
  if (!outcome.journal) throw Error("with watches in it, on the reference " + outcome.results.stop->reason);
  if (is_wrong(outcome.results))
    throw Error(scene_.features.device_dependent && kernels_[0] == kernels_[1] &&
                        divergence_.reference.label() != suspect_.device().label()
                    ? "the two devices compile other statements, since the source tests a compiler's own macros"
                    : "watching it changes the result on the reference too");
  unforced_ = std::move(outcome.results);
  return std::move(*outcome.journal);
}

std::optional<Visit> PartingSearch::storer_in(const Journal& journal) const {
  const Course course(kernel_, journal);
  const std::optional<size_t> store = course.last_store_to(scene_.launch, value_.root, value_.offset);
  return store ? std::optional(course.visit(*store)) : std::nullopt;
}

bool PartingSearch::search(const Journal& actual) {
  const Course course(kernel_, actual);
  const Journal expected = log_reference(forcing(), actual.plan());
  reference_.force(actual, actual.bytes());
  const auto goes_wrong = [&](size_t count) {
    const Results results = reference_.run(forcing(), course.forcing(count)).results;
    return results.stop || is_far_from(value_in(unforced_), results);
  };
  const auto is_in = [&](const Journal& journal, size_t index) {
    return journal.has(course[index].item, *course[index].entry);
  };
  const auto likeness = [&](const Journal& journal, size_t index) {
    return likeness_of(course.value(index), course.value_in(journal, index));
  };
  size_t alike = 0;
  while (alike < course.size() && is_in(expected, alike) && likeness(expected, alike) == Likeness::same) ++alike;
  const bool follows = alike < course.size() && goes_wrong(course.size());
  size_t index = follows ? first_count(alike, course.size(), goes_wrong) - 1 : course.size();

  const Watching::Outcome forced = reference_.run(forcing(), course.forcing(index, actual.plan().window));
  if (!forced.journal) throw Error("with the suspect's values, on the reference " + forced.results.stop->reason);
  const auto conclude = [&](size_t at) {
    result_.item = items_.id(course[at].item);
    result_.first->step =
        list_steps({kernel_, actual, &expected, course[at].item}, options_.filter, course[at].entry, result_);
    result_.first->storer = storer_in(expected);
    if (!result_.first->storer) result_.first->storer = storer_in(actual);
    return true;
  };
  // What cannot be forced shows only in its consequences, so it comes first.
  for (size_t at = alike; at < std::min(index + 1, course.size()); ++at) {
    if (!is_in(*forced.journal, at)) {
      explain_path(course, at, *forced.journal);
      return conclude(
          course.last(at, [&](size_t earlier) { return course[earlier].item == course[at].item; }).value_or(at));
    }
    if (course.site(at).can_be_forced || likeness(*forced.journal, at) != Likeness::different) continue;
    explain(course, at, *forced.journal);
    return conclude(at);
  }
  if (follows) {
    // Forcing an equal value changes nothing, so chance has had a hand, as it does once a store has gone astray.
    if (likeness(*forced.journal, index) == Likeness::same) {
      const auto earlier =
          course.last(index, [&](size_t at) { return likeness(*forced.journal, at) == Likeness::different; });
      if (!earlier) throw Error("the reference gives other results from run to run");
      index = *earlier;
    }
    index = first_that_matters(course, index, *forced.journal);
    explain(course, index, *forced.journal);
    return conclude(index);
  }
  if (actual.overflows() || !actual.plan().starts.empty()) return false;
  const std::optional<size_t> store = course.last_store_to(scene_.launch, value_.root, value_.offset);
  if (store) explain_store(course, *store);
  return store && conclude(*store);
}

size_t PartingSearch::first_that_matters(const Course& course, size_t index, const Journal& forced) {
  constexpr size_t most_tried = 4;
  const uint32_t item = course[index].item;
  std::set<uint32_t> tried;
  for (size_t at = 0; at < index; ++at) {
    if (course[at].item != item || !forced.has(item, *course[at].entry) ||
        likeness_of(course.value(at), course.value_in(forced, at)) != Likeness::different)
      continue;
    // A fault that repeats may take several turns to move the value far enough.
    if (course[at].entry->site == course[index].entry->site) return at;
    if (tried.size() == most_tried || !tried.insert(course[at].entry->site).second) continue;
    // Rounding in a sum that cancels can look large, so the step has to do about as much as the fault does.
    const auto forcing_own = [&](size_t count) {
      WatchPlan plan = course.forcing(0);
      plan.forced[item] = course.forcing(count).forced[item];
      return reference_.run(forcing(), plan).results;
    };
    const Results without = forcing_own(at);
    const Results with = forcing_own(at + 1);
    if (without.stop || with.stop) continue;
    const WrongValues moved(scene_.testbed, scene_.launch, without, with);
    if (!moved.all().empty() && (!scene_.features.floats || moved.worst().error >= telling_share * value_.error))
      return at;
  }
  return index;
}

void PartingSearch::search_unwatched(const Journal& actual) {
  const Journal expected = log_reference({.forces = true}, {items_});
  const Course course(kernel_, expected);
  const std::optional<size_t> store = course.last_store_to(scene_.launch, value_.root, value_.offset);
  if (!store) throw Error("no step that can be watched without curing it leads to the wrong value");
  explain_store(course, *store);
  result_.first->storer = course.visit(*store);
  result_.item = result_.first->storer->item;
  const Journal own = log_reference(forcing(), actual.plan());
  list_steps({kernel_, actual, &own, course[*store].item}, options_.filter, nullptr, result_);
}

bool PartingSearch::search_long_run() {
  result_.is_excerpt = true;
  for (const DigestTest differ : {differ_beyond_rounding, differ_at_all}) {
    const WatchPlan plan = suspect_.zoom(watches_, items_, [&](const Journal& actual) {
      return [&, expected = reference_.survey(watches_, actual.plan())](size_t item, uint64_t stretch) {
        return differ(actual.digest(item, stretch), expected.digest(item, stretch));
      };
    });
    const Watching::Outcome actual = suspect_.run(watches_, plan);
    if (actual.journal && search(*actual.journal)) return true;
  }
  return false;
}

void PartingSearch::prefer_own_fault(const WrongValues& wrong) {
  std::vector<WrongValues::Value> telling = wrong.all();
  if (scene_.features.floats)
    std::erase_if(telling, [&](const WrongValues::Value& each) { return each.error < telling_share * value_.error; });
  const WrongValues::Value preferred = value_;
  for (const size_t quarters : {2, 4, 1, 0}) {
    value_ = quarters == 0 ? preferred : telling[(telling.size() - 1) * quarters / 4];
    choose_group();
    if (!needs_other_groups_) return;
  }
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
  if (needs_other_groups_ && !options_.value && !options_.item && !divergence_.whole) prefer_own_fault(wrong);
  if (!options_.item) return true;
  std::optional<WrongValues::Value> own;
  bool stores_pixels = false;
  for (Watching* side : {&reference_, &suspect_}) {
    const Watching::Outcome outcome = side->log_all({.forces = side == &reference_}, {*options_.item});
    if (!outcome.journal) continue;
    const Course course(kernel_, *outcome.journal);
    // The stores of a long run may lie beyond the log.
    stores_pixels |= outcome.journal->overflows();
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

void PartingSearch::run() {
  if (!choose_value()) return result_.wrong_value.clear();
  result_.wrong_value = name_of_byte(scene_, kernel_.code(), value_.root, value_.offset);
  result_.wrong_expected = value_.scalar.text(value_in(divergence_.expected).data());
  result_.wrong_actual = value_.scalar.text(value_in(divergence_.actual).data());
  const Journal actual = watch_suspect();
  if (!search(actual) && !(actual.overflows() && search_long_run())) {
    if (watches_.logs_addresses || actual.overflows())
      throw Error("no step that can be watched leads to the wrong value");
    search_unwatched(actual);
  }
  for (const uint32_t cure : cures_) {
    const NodeSpot& spot = kernel_.code().statements[cure].spot;
    result_.first->cures.push_back({{}, kernel_.place_of(spot), kernel_.text_of(spot)});
  }
}

Stepping find_parting(Testbed& testbed, const KernelFeatures& features, const Divergence& divergence,
                      const Configuration& suspect, const PartingOptions& options) {
  const Scene scene{testbed, divergence.launch(), divergence.before, features};
  Stepping result = scene.blank_stepping(suspect);
  result.reference = divergence.reference.label();
  result.item = options.item.value_or(result.item);
  result.is_narrowed = !options.filter.is_all();
  result.wrong_value = "the launch's output";
  std::optional<PartingSearch> search;
  try {
    search.emplace(scene, divergence, suspect, options, result).run();
  } catch (const Error& error) {
    result.first.reset();
    result.obstacle = error.what();
  }
  if (search) search->finish();
  return result;
}

}  // namespace clr
