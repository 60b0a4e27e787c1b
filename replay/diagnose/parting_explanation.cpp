// What exactly goes wrong in the step at which the devices part.

#include "replay/diagnose/parting_search.hpp"
#include "replay/instrument/call_graph.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool holds(ByteSpan whole, ByteSpan part) {
  return !part.empty() && std::search(whole.begin(), whole.end(), part.begin(), part.end()) != whole.end();
}

/// The rounding error of a sum goes with the size of its terms, and not with its own.
bool adds(const WatchedKernel& kernel, const NodeSpot& spot) {
  const Syntax& syntax = kernel.syntax(spot.unit);
  const Node& node = syntax.bare(kernel.node(spot));
  if (node.kind == NodeKind::call) return is_one_of(called_name(syntax, node), {"mad", "fma", "dot", "cross", "mix"});
  return node.is_any({NodeKind::binary, NodeKind::assignment}) &&
         is_one_of(syntax.tokens[syntax.operator_of(node)].text, {"+", "-", "+=", "-="});
}

}  // namespace

void PartingSearch::find_origin(const Course& course, size_t index, const Parts& parts, size_t load,
                                TurningPoint& point) {
  const Course::Moment& now = course[index];
  std::optional<size_t> origin;
  if (const std::optional<NamedAddress> read = parts.address(load)) {
    const auto stores_there = [&](size_t at) {
      const std::optional<NamedAddress> written =
          course.site(at).kind == StepKind::address ? course.value(at).address() : std::nullopt;
      return written && written->memory == read->memory &&
             read->offset - written->offset < course.site(at).logged.extent;
    };
    // Up to the next barrier, another work-item may as well have come first.
    size_t end = index;
    while (end < course.size() && course[end].entry->barriers == now.entry->barriers) ++end;
    origin = course.last(
        end, [&](size_t at) { return (course[at].item != now.item || at + 1 < index) && stores_there(at); });
    // With nothing stored there, it is the load itself that goes wrong.
    if (!origin && !needs_other_groups_) return;
    point.is_unordered =
        origin && course[*origin].item != now.item && course[*origin].entry->barriers == now.entry->barriers;
  } else {
    const NodeSpot spot = parts.spot(load);
    const Node* variable = kernel_.variable_behind(spot);
    const Syntax& syntax = kernel_.syntax(spot.unit);
    // A read of memory that has no name here may as well be wrong itself.
    if (variable == nullptr || kernel_.node(spot).kind == NodeKind::call ||
        syntax.type_of(kernel_.node(spot)).space != AddressSpace::private_memory)
      return;
    const ByteSpan right = parts.value(load)->bytes;
    // Other functions reach it through pointers of their own, which go by the same name at best.
    origin = course.last(index, [&](size_t at) {
      const WatchSite& site = course.site(at);
      const Node* target =
          course[at].item == now.item ? kernel_.variable_behind({site.spot.unit, site.target}) : nullptr;
      return target != nullptr && kernel_.syntax(site.spot.unit).name_of(*target) == syntax.name_of(*variable) &&
             holds(right, course.value(at).bytes);
    });
  }
  point.kind = TurningPoint::Kind::operand;
  if (origin) point.origin = course.visit(*origin);
}

bool PartingSearch::look_inside(const Course& course, size_t index, TurningPoint& point) {
  const uint32_t item = course[index].item;
  const uint32_t site = course[index].entry->site;
  WatchPlan plan = course.forcing(index);
  plan.turn = suspect_.turn_of(watches_, course.watch_log(), item, *course[index].entry);
  WatchOptions on_reference = forcing();
  on_reference.focus = site;
  std::optional<WatchLog> watch_log = reference_.run(on_reference, plan).watch_log;
  if (!watch_log) return false;
  const Parts expected(reference_.kernel(), on_reference, std::move(*watch_log), item);

  const WatchOptions on_suspect{.watches_any = false, .logs_addresses = false, .focus = site};
  plan.forced.clear();
  Watching::Outcome outcome = suspect_.run(on_suspect, plan);
  std::optional<Parts> actual;
  if (is_wrong(outcome.results)) actual.emplace(kernel_, on_suspect, std::move(*outcome.watch_log), item);
  if (actual && actual->size() != expected.size()) actual.reset();

  double scale = 0;
  for (size_t part = 0; part < expected.size(); ++part)
    scale = std::max(scale, expected.value(part) ? expected.value(part)->magnitude() : 0);
  const auto likeness = [&](size_t part) {
    if (!actual || !actual->value(part)) return Likeness::same;
    const bool may_cancel = !expected.part(part).is_load && adds(reference_.kernel(), expected.spot(part));
    return likeness_of(*actual->value(part), *expected.value(part), may_cancel ? scale : 0);
  };
  const auto least_alike = [&](std::optional<size_t> whole) -> std::optional<size_t> {
    const std::vector<size_t> parts = expected.within(whole);
    const auto found = std::ranges::max_element(parts, {}, likeness);
    return found != parts.end() && likeness(*found) != Likeness::same ? std::optional(*found) : std::nullopt;
  };
  std::optional<size_t> culprit;
  for (auto next = least_alike({}); next && likeness(*next) == Likeness::different; next = least_alike(next))
    culprit = next;
  const std::vector<size_t> outermost = expected.within({});
  const bool is_one_part = outermost.size() == 1 && !expected.part(outermost[0]).is_load;
  const std::optional<size_t> shown = culprit ? culprit : is_one_part ? std::optional(outermost[0]) : std::nullopt;
  for (const size_t part : expected.operands_of(shown)) {
    const bool has_actual = actual && actual->value(part);
    point.operands.push_back({reference_.kernel().text_of(expected.spot(part)),
                              has_actual ? actual->value(part)->text(kernel_.code()) : "",
                              expected.value(part)->text(kernel_.code())});
  }
  if (!culprit && least_alike({})) point.kind = TurningPoint::Kind::rounding;
  if (!culprit) return false;
  point.expression = kernel_.text_of(actual->spot(*culprit));
  point.place = kernel_.place_of(actual->spot(*culprit));
  point.last_line = point.place.line;
  point.expected = expected.value(*culprit)->text(kernel_.code());
  point.actual = actual->value(*culprit)->text(kernel_.code());
  point.kind = least_alike(culprit) ? TurningPoint::Kind::rounding : TurningPoint::Kind::result;
  blames_load_ = expected.part(*culprit).is_load;
  if (point.kind == TurningPoint::Kind::result && blames_load_ && kernels_[0] == kernels_[1])
    find_origin(course, index, expected, *culprit, point);
  return point.kind != TurningPoint::Kind::operand;
}

void PartingSearch::explain(const Course& course, size_t index, const WatchLog& forced) {
  using enum TurningPoint::Kind;
  TurningPoint& point = result_.first.emplace(TurningPoint::at(course.visit(index), result));
  const WatchSite& site = course.site(index);
  const WatchedStatement& statement = kernel_.code().statements[site.statement];
  point.expected = course.value_in(forced, index).text(kernel_.code());
  point.actual = course.value(index).text(kernel_.code());
  if (site.is_internal()) point.statement = kernel_.text_of(statement.spot);
  if (site.kind == StepKind::address) point.expression = "the address that it stores to";
  if (site.kind == StepKind::index && kernel_.node(site.spot).kind == NodeKind::variable)
    point.expression = "the number of its elements";
  if (likeness_of(course.value(index), course.value_in(forced, index)) != Likeness::different) point.kind = rounding;
  const std::string whole = point.expression;
  const bool is_shown = site.can_be_forced && options_.shows_operands && look_inside(course, index, point);
  if (is_shown) return;
  const bool is_operand_of_atomic = site.target == no_node && (site.kind == StepKind::store || site.is_internal());
  if (statement.has_atomics && !is_operand_of_atomic && point.expression == whole) point.kind = atomic;
  if (point.expression == whole && point.kind == result) widen(point, {site.spot});
  widen(point, unwatched_sources(statement.spot));
}

void PartingSearch::explain_store(const Course& course, size_t index) {
  TurningPoint& point = result_.first.emplace(TurningPoint::at(course.visit(index), TurningPoint::Kind::store));
  const uint32_t statement = course.site(index).statement;
  point.expected = result_.wrong_expected;
  point.actual = result_.wrong_actual;
  if (watches_.unwatched.contains(statement)) point.kind = TurningPoint::Kind::range;
  widen(point, unwatched_sources(kernel_.code().statements[statement].spot));
}

void PartingSearch::explain_path(const Course& course, size_t index, const WatchLog& forced) {
  const uint32_t item = course[index].item;
  const std::optional<size_t> common = course.last(index, [&](size_t earlier) { return course[earlier].item == item; });
  TurningPoint& point =
      result_.first.emplace(TurningPoint::at(course.visit(common.value_or(index)), TurningPoint::Kind::path));
  std::vector<NodeSpot> around{course.site(common.value_or(index)).spot, course.site(index).spot};
  const std::vector<WatchLog::Entry>& expected = forced.entries(item);
  const auto instead = std::ranges::lower_bound(expected, course[index].entry->at, {}, &WatchLog::Entry::at);
  if (instead != expected.end()) around.push_back(kernel_.site(instead->site).spot);
  const std::vector<NodeSpot> conditions = unwatched_conditions(around);
  const bool follows_condition = common && course.site(*common).kind == StepKind::branch;
  if (follows_condition) point.expected = point.actual = course.value(*common).text(kernel_.code());
  if (!follows_condition && !conditions.empty())
    point = TurningPoint::at({{}, kernel_.place_of(conditions[0]), kernel_.text_of(conditions[0])},
                             TurningPoint::Kind::range);
  widen(point, follows_condition || !conditions.empty() ? conditions : around);
  for (const NodeSpot& condition : conditions) widen(point, unwatched_sources(condition));
}

}  // namespace clr
