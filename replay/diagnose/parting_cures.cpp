// A watch can cure a miscompile. Then only the statements are watched that leave it as it is.

#include "replay/diagnose/parting_search.hpp"
#include "replay/source/data_flow.hpp"

namespace clr {
namespace {

constexpr double seconds_after_hang = 10;

}  // namespace

void PartingSearch::find_cures(std::vector<uint32_t> statements) {
  const Stopwatch stopwatch;
  const std::function<void(std::span<const uint32_t>)> try_watching = [&](std::span<const uint32_t> some) {
    if (stopwatch.seconds() > options_.seconds_for_cures) return;
    WatchOptions more = watches_;
    for (const uint32_t statement : some) more.unwatched.erase(statement);
    const bool keeps_fault = is_wrong(suspect_.run(more, {items_}).results);
    if (keeps_fault) watches_ = std::move(more);
    if (!keeps_fault && some.size() == 1) cures_.push_back(some[0]);
    if (keeps_fault || some.size() == 1) return;
    try_watching(some.first(some.size() / 2));
    try_watching(some.subspan(some.size() / 2));
  };
  try_watching(statements);
}

WatchLog PartingSearch::watch_suspect() {
  for (const bool logs_addresses : {true, false}) {
    watches_.logs_addresses = logs_addresses;
    Watching::Outcome outcome = suspect_.log_all(watches_, items_);
    if (is_wrong(outcome.results)) return std::move(*outcome.watch_log);
    // The user waits for the whole timeout only once.
    if (outcome.results.stopped_as(StopKind::hung)) suspect_.wait_at_most(seconds_after_hang);
  }
  for (uint32_t statement = 0; statement < kernel_.code().statements.size(); ++statement)
    watches_.unwatched.insert(statement);
  const Results bare = suspect_.run(watches_, {items_}).results;
  if (bare.stop) throw Error("with watches in it, on the suspect " + bare.stop->reason);
  if (!is_wrong(bare)) throw Error("any change to its source cures it, even one that watches nothing");
  find_cures({watches_.unwatched.begin(), watches_.unwatched.end()});
  Watching::Outcome outcome = suspect_.log_all(watches_, items_);
  if (!is_wrong(outcome.results)) throw Error("it goes wrong only in some runs");
  return std::move(*outcome.watch_log);
}

std::vector<NodeSpot> PartingSearch::unwatched_before(const NodeSpot& spot) const {
  const Syntax& syntax = kernel_.syntax(spot.unit);
  const Node& node = kernel_.node(spot);
  const Node* function = &node;
  const Node* outermost_loop = nullptr;
  for (; function->kind != NodeKind::function; function = syntax.parent(*function))
    outermost_loop = function->is_loop() ? function : outermost_loop;
  std::vector<NodeSpot> found;
  for (const uint32_t statement : watches_.unwatched) {
    const NodeSpot& other = kernel_.code().statements[statement].spot;
    const Node& its = kernel_.node(other);
    const bool is_later = other.unit == spot.unit && its.is_within(*function) &&
                          its.begin >= (outermost_loop != nullptr ? outermost_loop : &node)->end;
    if (!is_later) found.push_back(other);
  }
  return found;
}

// Within a function, the variables tell. What goes through a call or a pointer is taken to reach anything.
std::vector<NodeSpot> PartingSearch::unwatched_sources(const NodeSpot& spot) const {
  const Syntax& syntax = kernel_.syntax(spot.unit);
  const auto has = [&](const NodeSpot& statement, auto test) {
    const Syntax& its = kernel_.syntax(statement.unit);
    return its.contains(kernel_.node(statement), [&](const Node& part) { return test(its, part); });
  };
  const auto is_indirect = [](const Syntax& its, const Node& part) {
    const Node* referent = its.referent(part);
    if (referent == nullptr) return part.kind == NodeKind::exit;
    const bool is_helpers = referent->kind == NodeKind::parameter && !its.parent(*referent)->uses.empty();
    return is_helpers || referent->kind == NodeKind::function || its.type_of(*referent).kind == TypeKind::pointer;
  };
  const std::vector<NodeSpot> before = unwatched_before(spot);
  std::vector<const Node*> candidates;
  for (const NodeSpot& each : before) {
    if (each.unit == spot.unit) candidates.push_back(&kernel_.node(each));
  }
  const std::set<const Node*> fed_by = feeding(syntax, kernel_.node(spot), candidates);
  std::vector<NodeSpot> sources;
  for (const NodeSpot& each : before) {
    const Node& node = kernel_.node(each);
    const Node& above = *kernel_.syntax(each.unit).parent(node);
    const bool governs_one = kernel_.syntax(each.unit).condition(above) == &node &&
                             std::ranges::any_of(fed_by, [&](const Node* other) { return other->is_within(above); });
    const bool is_declared = node.kind == NodeKind::variable && !has(each, [](const Syntax& its, const Node& part) {
                               return part.kind == NodeKind::variable && its.type_of(part).kind == TypeKind::pointer;
                             });
    if (fed_by.contains(&node) || governs_one || (!is_declared && has(spot, is_indirect) && has(each, is_indirect)))
      sources.push_back(each);
  }
  return sources;
}

std::vector<NodeSpot> PartingSearch::unwatched_conditions(const std::vector<NodeSpot>& around) const {
  std::vector<NodeSpot> found;
  const auto [first, last] = std::ranges::minmax(around);
  for (const uint32_t statement : watches_.unwatched) {
    const NodeSpot& spot = kernel_.code().statements[statement].spot;
    const Syntax& syntax = kernel_.syntax(spot.unit);
    const Node& control = *syntax.parent(kernel_.node(spot));
    if (syntax.condition(control) != &kernel_.node(spot)) continue;
    const auto is_inside = [&](const NodeSpot& each) {
      return each.unit == spot.unit && kernel_.node(each).is_within(control);
    };
    if ((first < spot && spot < last) ||
        (std::ranges::any_of(around, is_inside) && !std::ranges::all_of(around, is_inside)))
      found.push_back(spot);
  }
  return found;
}

void PartingSearch::widen(TurningPoint& point, const std::vector<NodeSpot>& spots) {
  for (const NodeSpot& spot : spots) {
    const SourcePlace& start = kernel_.start_of(spot);
    if (start.file != point.place.file)
      throw Error("it lies among statements in several files, which cannot be watched without curing it");
    point.last_line = std::max(point.last_line, kernel_.last_line_of(spot));
    if (start.line < point.place.line) point.place = start;
  }
  if (point.last_line == point.place.line) return;
  point.kind = TurningPoint::Kind::range;
  point.origin.reset();
}

}  // namespace clr
