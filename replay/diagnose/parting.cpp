#include <cmath>

#include "replay/diagnose/parting_search.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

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

using DigestTest = bool (*)(const WatchLog::Digest&, const WatchLog::Digest&);

bool differ_at_all(const WatchLog::Digest& first, const WatchLog::Digest& second) {
  return first.of_all != second.of_all;
}

bool differ_beyond_rounding(const WatchLog::Digest& first, const WatchLog::Digest& second) {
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

WatchLog PartingSearch::log_reference(const WatchOptions& options, const WatchPlan& plan) {
  Watching::Outcome outcome =
      plan.window != 0 ? reference_.run(options, plan) : reference_.log_all(options, plan.items);
  if (!outcome.watch_log) throw Error("with watches in it, on the reference " + outcome.results.stop->reason);
  if (is_wrong(outcome.results))
    throw Error(scene_.features.device_dependent && kernels_[0] == kernels_[1] &&
                        divergence_.reference.label() != suspect_.device().label()
                    ? "the two devices compile other statements, since the source tests a compiler's own macros"
                    : "watching it changes the result on the reference too");
  unforced_ = std::move(outcome.results);
  return std::move(*outcome.watch_log);
}

std::optional<Visit> PartingSearch::storer_in(const WatchLog& watch_log) const {
  const Course course(kernel_, watch_log);
  const std::optional<size_t> store = course.last_store_to(scene_.launch, value_.root, value_.offset);
  return store ? std::optional(course.visit(*store)) : std::nullopt;
}

bool PartingSearch::search(const WatchLog& actual) {
  const Course course(kernel_, actual);
  const WatchLog expected = log_reference(forcing(), actual.plan());
  reference_.force(actual, actual.bytes());
  const auto goes_wrong = [&](size_t count) {
    const Results results = reference_.run(forcing(), course.forcing(count)).results;
    return results.stop || is_far_from(value_in(unforced_), results);
  };
  const auto is_in = [&](const WatchLog& watch_log, size_t index) {
    return watch_log.has(course[index].item, *course[index].entry);
  };
  const auto likeness = [&](const WatchLog& watch_log, size_t index) {
    return likeness_of(course.value(index), course.value_in(watch_log, index));
  };
  size_t alike = 0;
  while (alike < course.size() && is_in(expected, alike) && likeness(expected, alike) == Likeness::same) ++alike;
  const bool follows = alike < course.size() && goes_wrong(course.size());
  size_t index = follows ? first_count(alike, course.size(), goes_wrong) - 1 : course.size();

  const Watching::Outcome forced = reference_.run(forcing(), course.forcing(index, actual.plan().window));
  if (!forced.watch_log) throw Error("with the suspect's values, on the reference " + forced.results.stop->reason);
  const auto conclude = [&](size_t at) {
    result_.item = items_.id(course[at].item);
    result_.first->step =
        list_steps({kernel_, actual, &expected, course[at].item}, options_.filter, course[at].entry, result_);
    result_.first->storer = storer_in(expected);
    if (!result_.first->storer) result_.first->storer = storer_in(actual);
    return true;
  };
  const auto blames_earlier_integer = [&](size_t end) {
    const std::optional<size_t> earlier = cause_of_straying(course, end, expected, *forced.watch_log);
    if (earlier) explain(course, *earlier, *forced.watch_log);
    return earlier && conclude(*earlier);
  };
  // What cannot be forced shows only in its consequences, so it comes first.
  for (size_t at = alike; at < std::min(index + 1, course.size()); ++at) {
    if (!is_in(*forced.watch_log, at)) {
      if (blames_earlier_integer(at)) return true;
      explain_path(course, at, *forced.watch_log);
      return conclude(
          course.last(at, [&](size_t earlier) { return course[earlier].item == course[at].item; }).value_or(at));
    }
    if (course.site(at).can_be_forced || likeness(*forced.watch_log, at) != Likeness::different) continue;
    explain(course, at, *forced.watch_log);
    return conclude(at);
  }
  if (follows) {
    // Forcing an equal value changes nothing, so chance has had a hand, as it does once a store has gone astray.
    if (likeness(*forced.watch_log, index) == Likeness::same) {
      const auto earlier =
          course.last(index, [&](size_t at) { return likeness(*forced.watch_log, at) == Likeness::different; });
      if (!earlier) throw Error("the reference gives other results from run to run");
      index = *earlier;
    }
    index = first_that_matters(course, index, *forced.watch_log);
    explain(course, index, *forced.watch_log);
    if (!blames_load_) return conclude(index);
  }
  if (blames_earlier_integer(index)) return true;
  if (follows) return conclude(index);
  if (actual.overflows() || !actual.plan().starts.empty()) return false;
  if (needs_other_groups_) throw Error("the work-group that stores the wrong value gets it right when it runs alone");
  const std::optional<size_t> store = course.last_store_to(scene_.launch, value_.root, value_.offset);
  if (store) explain_store(course, *store);
  return store && conclude(*store);
}

std::optional<size_t> PartingSearch::cause_of_straying(const Course& course, size_t end, const WatchLog& expected,
                                                       const WatchLog& forced) const {
  const auto stores_in = [&](const WatchLog& watch_log, size_t item) {
    std::vector<std::optional<NamedAddress>> addresses;
    for (const WatchLog::Entry& entry : watch_log.entries(item)) {
      const WatchSite& site = kernel_.site(entry.site);
      if (site.kind == StepKind::address)
        addresses.push_back(Logged{watch_log, item, site.logged, watch_log.value(item, entry)}.address());
    }
    return addresses;
  };
  if (course.watch_log().overflows() || !course.watch_log().plan().starts.empty()) return std::nullopt;
  std::set<uint32_t> tried;
  for (size_t at = 0; at < end; ++at) {
    const WatchSite& site = course.site(at);
    const uint32_t item = course[at].item;
    const auto is_float = [](const Component& each) { return !each.scalar.is_integer(); };
    if (kernel_.code().statements[site.statement].has_atomics ||
        std::ranges::any_of(site.logged.type.components, is_float) ||
        likeness_of(course.value(at), course.value_in(forced, at)) != Likeness::different || !tried.insert(item).second)
      continue;
    if (end == course.size() || course[end].item == item ||
        stores_in(course.watch_log(), item) != stores_in(expected, item))
      return at;
  }
  return std::nullopt;
}

size_t PartingSearch::first_that_matters(const Course& course, size_t index, const WatchLog& forced) {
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

void PartingSearch::search_unwatched(const WatchLog& actual) {
  const WatchLog expected = log_reference({.forces = true}, {items_});
  const Course course(kernel_, expected);
  const std::optional<size_t> store = course.last_store_to(scene_.launch, value_.root, value_.offset);
  if (!store) throw Error("no step that can be watched without curing it leads to the wrong value");
  explain_store(course, *store);
  result_.first->storer = course.visit(*store);
  result_.item = result_.first->storer->item;
  const WatchLog own = log_reference(forcing(), actual.plan());
  list_steps({kernel_, actual, &own, course[*store].item}, options_.filter, nullptr, result_);
}

bool PartingSearch::search_long_run() {
  result_.is_excerpt = true;
  for (const DigestTest differ : {differ_beyond_rounding, differ_at_all}) {
    const WatchPlan plan = suspect_.zoom(watches_, items_, [&](const WatchLog& actual) {
      return [&, expected = reference_.survey(watches_, actual.plan())](size_t item, uint64_t stretch) {
        return differ(actual.digest(item, stretch), expected.digest(item, stretch));
      };
    });
    const Watching::Outcome actual = suspect_.run(watches_, plan);
    if (actual.watch_log && search(*actual.watch_log)) return true;
  }
  return false;
}

void PartingSearch::run() {
  result_.wrong_value = name_of_byte(scene_, kernel_.code(), value_.root, value_.offset);
  result_.wrong_expected = value_.scalar.text(value_in(divergence_.expected).data());
  result_.wrong_actual = value_.scalar.text(value_in(divergence_.actual).data());
  const WatchLog actual = watch_suspect();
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
  std::optional<Divergence> alone;
  std::optional<PartingSearch> search;
  try {
    bool has_value = search.emplace(scene, divergence, suspect, options, result).choose_value();
    // The value may be the victim of another group's stray store. That group then goes wrong on its own.
    if (search->needs_other_groups() && !options.value && !options.item) {
      if (std::optional<Divergence> found = lone_divergence(testbed, *scene.slicer(), divergence, suspect)) {
        search->finish();
        has_value = search.emplace(scene, alone.emplace(std::move(*found)), suspect, options, result).choose_value();
      }
    }
    has_value ? search->run() : result.wrong_value.clear();
  } catch (const Error& error) {
    result.first.reset();
    result.obstacle = error.what();
  }
  if (search) search->finish();
  return result;
}

}  // namespace clr
