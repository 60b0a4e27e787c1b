// A watch can cure a miscompile. Then only the statements are watched that leave it as it is.

#include "replay/diagnose/parting_search.hpp"
#include "trace/text.hpp"

namespace clr {

void PartingSearch::find_cures(std::vector<uint32_t> statements) {
  const Stopwatch stopwatch;
  const std::function<void(std::span<const uint32_t>)> try_watching = [&](std::span<const uint32_t> some) {
    if (stopwatch.seconds() > options_.seconds_for_cures) return;
    WatchOptions more = watches_;
    for (const uint32_t statement : some) more.unwatched.erase(statement);
    const bool keeps_fault = is_wrong(suspect_.run(more, {items_}).results);
    if (getenv("CLR_DEBUG")) fprintf(stderr, "%.1f try %zu from line %u: %d\n", stopwatch.seconds(), some.size(), kernel_.place_of(kernel_.code().statements[some[0]].spot).line, keeps_fault); // DEBUG
    if (keeps_fault) watches_ = std::move(more);
    if (!keeps_fault && some.size() == 1) cures_.push_back(some[0]);
    if (keeps_fault || some.size() == 1) return;
    try_watching(some.first(some.size() / 2));
    try_watching(some.subspan(some.size() / 2));
  };
  try_watching(statements);
}

Journal PartingSearch::watch_suspect() {
  for (const bool logs_addresses : {true, false}) {
    watches_.logs_addresses = logs_addresses;
    Watching::Outcome outcome = suspect_.log_all(watches_, items_);
    if (getenv("CLR_DEBUG")) fprintf(stderr, "all %d: %d %s %.1f\n", logs_addresses, is_wrong(outcome.results), outcome.results.stop ? (outcome.results.stop->reason + outcome.results.stop->log).c_str() : "", outcome.results.seconds); // DEBUG
    if (is_wrong(outcome.results)) return std::move(*outcome.journal);
  }
  const Journal expected = log_reference({.forces = true}, {items_});
  for (size_t item = 0; item < items_.size(); ++item) {
    for (const Journal::Entry& entry : expected.entries(item)) {
      if (kernel_.site(entry.site).kind != StepKind::barrier) executed_.insert(kernel_.site(entry.site).statement);
    }
  }
  for (uint32_t statement = 0; statement < kernel_.code().statements.size(); ++statement) {
    watches_.unwatched.insert(statement);
    if (expected.overflows()) executed_.insert(statement);
  }
  const Results bare = suspect_.run(watches_, {items_}).results;
  if (bare.stop) throw Error("with watches in it, on the suspect " + bare.stop->reason);
  if (!is_wrong(bare)) throw Error("any change to its source cures it, even one that watches nothing");
  find_cures({executed_.begin(), executed_.end()});
  Watching::Outcome outcome = suspect_.log_all(watches_, items_);
  if (!is_wrong(outcome.results)) throw Error("it goes wrong only in some runs");
  return std::move(*outcome.journal);
}

void PartingSearch::widen_to_unwatched(uint32_t statement, TurningPoint& point) {
  for (const uint32_t cure : cures_) {
    const NodeSpot& spot = kernel_.code().statements[cure].spot;
    point.cures.push_back({{}, kernel_.place_of(spot), kernel_.text_of(spot)});
  }
  (void)statement;
}

}  // namespace clr
