#include "replay/diagnose/launch_search.hpp"

namespace clr {
namespace {

// Only a window that ends differently is gone through again, so a wrong value that nothing reads and the window
// overwrites is missed.
constexpr size_t most_launches_compared = 256;
/// A stretch of compared windows starts small, since its first tells the reference's speed or has a lead to follow.
constexpr size_t least_launches_compared = 16;
constexpr size_t most_works = 4096;
constexpr uint64_t most_bytes = uint64_t{128} << 20;
constexpr double most_reference_seconds = 1.5;
/// A window on the suspect ends with a download, so it grows until it takes this long.
constexpr double seconds_of_screened_window = 4;

bool is_on_suspect(Route route) { return route == Route::screened || route == Route::passed; }

}  // namespace

LaunchSearch::LaunchSearch(Testbed& testbed, const SearchOptions& options, Diagnosis& diagnosis)
    : testbed_(testbed),
      diagnosis_(diagnosis),
      checks_agreeing_(options.checks_agreeing_launches),
      after_first_launch_(options.after_first_launch),
      pacer_(testbed, diagnosis),
      checks_(testbed, diagnosis),
      explainer_(testbed, checks_, diagnosis, options.on_explained),
      opponents_(testbed, checks_, diagnosis),
      screening_(testbed, checks_, diagnosis),
      host_sync_(testbed, diagnosis),
      recording_(testbed, explainer_, diagnosis) {}

bool LaunchSearch::run() {
  walk();
  recording_.finish();
  is_first_pass_ = false;
  if (pacer_.start_second_pass([&](const KernelName& kernel) { return explainer_.is_settled(kernel); })) walk();
  return pacer_.is_long();
}

bool LaunchSearch::must_go_alone(const Work& work) const {
  return (is_first_pass_ && host_sync_.wants(work)) || !work.pipes.empty() ||
         (!testbed_.devices.suspect && work.step.readback);
}

Route LaunchSearch::route(const Work& work) {
  const bool has_suspect = testbed_.devices.suspect.has_value();
  const bool is_selected = diagnosis_.options.selection.holds(work);
  const Route paced = is_selected ? pacer_.route(work) : has_suspect ? Route::passed : Route::compared;
  if (must_go_alone(work)) return Route::alone;
  if (!work.is_launch())
    return window_.works.empty() && !pacer_.is_long() && diagnosis_.options.selection.is_all() ? Route::compared
                                                                                               : window_.route;
  if (!is_selected) return paced;
  if (pacer_.is_long()) return is_settled(work) ? Route::passed : paced;
  // Among many launches, the checks are better spent along the trace than on repeats at its start.
  const bool is_worth_a_check = diagnosis_.launches <= many_launches || pacer_.has_new_arguments(work);
  return checks_agreeing_ && is_worth_a_check && checks_.wants(work) ? Route::alone : paced;
}

bool LaunchSearch::is_full() const {
  return window_.works.size() >= most_works || window_.bytes >= most_bytes ||
         (is_on_suspect(window_.route)
              ? window_.screened.size() >= screened_together_
              : window_.launches >= std::clamp(compared_together_, least_launches_compared, most_launches_compared) ||
                    window_.reference_seconds >= most_reference_seconds);
}

void LaunchSearch::walk() {
  state_.clear();
  spoiled_.clear();
  const auto is_done = [&](const KernelName& kernel) { return explainer_.is_settled(kernel); };
  WorkReader reader(testbed_.trace.file);
  for (Work work; reader.next(work) && work.effects.launch <= diagnosis_.options.selection.launches.last;) {
    if (pacer_.is_long() && window_.works.empty() && pacer_.has_only(is_done) &&
        !host_sync_.wants_any_after(work.step.number - 1))
      break;
    Route way = route(work);
    if (way == Route::alone || is_on_suspect(way) != is_on_suspect(window_.route)) flush();
    // The window before it may have settled its kernel.
    if (way == Route::alone && pacer_.is_long() && work.is_launch() && is_settled(work) && !must_go_alone(work))
      way = Route::passed;
    if (way == Route::screened && work.is_launch()) window_.screened.insert(work.effects.launch);
    if (way == Route::compared && diagnosis_.options.selection.holds(work))
      window_.reference_seconds += pacer_.reference_seconds_for(work);
    window_.route = way;
    window_.launches += work.is_launch() ? 1 : 0;
    window_.bytes += work.step.upload ? work.step.upload->size : 0;
    window_.bytes += work.step.readback && way == Route::compared ? work.step.readback->size : 0;
    window_.works.push_back(std::move(work));
    if (way == Route::alone || is_full()) flush();
  }
  flush();
}

void LaunchSearch::flush() {
  const std::span<const Work> works = window_.works;
  if (works.empty()) return;
  testbed_.doing(is_on_suspect(window_.route) ? "screening launches" : "comparing launches", works[0].step.number);
  if (is_on_suspect(window_.route)) {
    const Stopwatch stopwatch;
    if (!pacer_.affords_screening()) window_.screened.clear();
    screen(works, stride_);
    if (window_.screened.size() >= screened_together_ && stopwatch.seconds() < seconds_of_screened_window)
      screened_together_ *= 2;
    compared_together_ = 0;
  } else {
    compare(works);
    if (window_.route == Route::compared) compared_together_ += window_.launches;
  }
  checks_.checker().release(works);
  testbed_.release(works);
  window_ = {window_.route == Route::alone ? Route::compared : window_.route};
  std::vector<const State*> states = host_sync_.kept_states();
  for (const State* kept : recording_.kept_states()) states.push_back(kept);
  states.push_back(&state_);
  testbed_.pool.keep_only(states);
}

void LaunchSearch::split(std::span<const Work> works, const std::function<void(std::span<const Work>)>& pass) {
  const size_t piece = std::max<size_t>(works.size() / 8, 1);
  for (size_t at = 0; at < works.size(); at += piece) pass(works.subspan(at, std::min(piece, works.size() - at)));
}

void LaunchSearch::compare(std::span<const Work> works) {
  if (works.size() == 1) return pass_alone(works[0]);
  const std::optional<Target>& suspect = testbed_.devices.suspect;
  const Configuration* reference = opponents_.reference_for(works);
  const auto compare_in_pieces = [&] { split(works, [&](std::span<const Work> piece) { compare(piece); }); };
  if (reference == nullptr || (suspect && !opponents_.suspect_can_run(works))) return compare_in_pieces();
  const Results expected = testbed_.rig(*reference).bench().run(works, state_);
  if (expected.stop) return compare_in_pieces();
  if (!suspect) {
    recording_.follow(works, state_, expected, nullptr);
    return advance(state_, expected, works);
  }
  const Results actual = testbed_.rig({*suspect}).bench().run(works, state_);
  if (actual.stop) opponents_.remember(*actual.stop);
  if (works.size() == window_.works.size()) pacer_.note_window(works, expected.seconds, actual.seconds);
  if (actual.stop || !testbed_.comparer.compare(works, expected, actual).agree()) return compare_in_pieces();
  for (const Work& work : works) pacer_.note(work, Depth::whole);
  go_on_from_suspect(actual, works, {});
}

void LaunchSearch::go_on_from_suspect(const Results& results, std::span<const Work> works,
                                      const std::set<uint64_t>& twinned) {
  for (const Work& work : works) {
    if (twinned.contains(work.effects.launch)) pacer_.note(work, Depth::screened);
    const auto is_spoiled = [&](const Access& access) {
      return access.reads && spoiled_.contains(access.memory->root);
    };
    const bool spoils = (is_on_suspect(window_.route) && work.is_launch() &&
                         explainer_.is_wrong_on_suspect(name_of(work.effects.kernel))) ||
                        std::ranges::any_of(work.effects.accesses, is_spoiled);
    for (const Access& access : work.effects.accesses) {
      if (spoils && access.writes) spoiled_.insert(access.memory->root);
    }
  }
  advance(state_, results, works);
}

// The twins, or the copies that they need, may be what has stopped.
void LaunchSearch::screen_past_stop(std::span<const Work> works, const std::set<uint64_t>& twinned) {
  if (works.size() > 1) return split(works, [&](std::span<const Work> piece) { screen(piece, stride_); });
  pass_alone(works[0]);
  if (twinned.contains(works[0].effects.launch) && !is_settled(works[0])) screening_.give_up_twin(works[0]);
}

void LaunchSearch::screen(std::span<const Work> works, Screen::Stride stride) {
  const auto is_wanted = [&](const Work& it) {
    return window_.screened.contains(it.effects.launch) && !is_settled(it);
  };
  while (!works.empty()) {
    std::set<uint64_t> twinned;
    if (!opponents_.suspect_can_run(works)) return screen_past_stop(works, twinned);
    const Screen::Outcome outcome = screening_.run(works, state_, is_wanted, stride, twinned);
    if (!twinned.empty()) pacer_.note_screening(outcome.results.seconds);
    if (outcome.results.stop && twinned.empty()) opponents_.remember(*outcome.results.stop);
    if (outcome.results.stop) return screen_past_stop(works, twinned);
    if (!outcome.unlike) return go_on_from_suspect(outcome.results, works, twinned);

    const std::span<const Work> alike = works.first(outcome.unlike->begin);
    const std::span<const Work> unlike = works.subspan(outcome.unlike->begin, outcome.unlike->size());
    std::set<uint64_t> none;
    const Results so_far = screening_
                               .run(
                                   alike, state_, [](const Work&) { return false; }, stride, none)
                               .results;
    if (so_far.stop) return screen_past_stop(works, none);
    go_on_from_suspect(so_far, alike, twinned);
    const uint64_t earlier_alarms = alarms_;
    if (unlike.size() == 1) follow_alarm(unlike[0]);
    if (unlike.size() > 1) screen(unlike, Screen::Stride::single);
    // No launch differs on its own, so rounding has added up from one to the next.
    if (alarms_ == earlier_alarms) stride = stride_ = Screen::Stride::single;
    works = works.subspan(outcome.unlike->end);
  }
}

bool search_launches(Testbed& testbed, const SearchOptions& options, Diagnosis& diagnosis) {
  const bool has_spared_reference = LaunchSearch(testbed, options, diagnosis).run();
  testbed.close_benches();
  return has_spared_reference;
}

}  // namespace clr
