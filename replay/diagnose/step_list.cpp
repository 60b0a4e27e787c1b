#include "replay/diagnose/step_list.hpp"

#include <cmath>

#include "replay/compare/default_tolerance.hpp"
#include "replay/compare/readback.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t most_steps = 10'000;
constexpr size_t steps_leading_up = 16;
constexpr size_t shortest_fold = 4;

/// An execution of a site, with its value on each side.
struct Taken {
  uint64_t number = 0;
  uint32_t site = 0;
  ByteSpan actual;
  std::optional<ByteSpan> expected;
  std::optional<std::pair<uint32_t, ByteSpan>> address;
};

SeenStep seen_step(const StepSource& source, const Taken& taken) {
  WatchedKernel& kernel = source.kernel;
  const WatchSite& site = kernel.site(taken.site);
  const Logged actual{source.actual, source.item, site.logged, taken.actual};
  SeenStep step{taken.number,
                taken.site,
                site.kind,
                kernel.place_of(site.spot),
                kernel.text_of(site),
                site.logged.points_into ? "pointer" : site.logged.type.name,
                actual.text(kernel.code())};
  if (step.type.starts_with("struct")) step.type = "struct";
  if (taken.address)
    step.address =
        Logged{source.actual, source.item, kernel.site(taken.address->first).logged, taken.address->second}.text(
            kernel.code());
  if (!taken.expected) return step;
  const Logged expected{*source.expected, source.item, site.logged, *taken.expected};
  step.expected = expected.text(kernel.code());
  step.differs = likeness_of(actual, expected) == Likeness::different;
  return step;
}

/// Drops what is internal or not asked for, and gives each store its address.
void keep_wanted(const StepSource& source, const StepFilter& filter, uint64_t marked, std::vector<Taken>& steps) {
  std::map<uint32_t, bool> wanted;
  std::map<uint32_t, std::vector<std::pair<uint32_t, ByteSpan>>> addresses;
  std::erase_if(steps, [&](Taken& step) {
    const WatchSite& site = source.kernel.site(step.site);
    if (site.kind == StepKind::address) addresses[site.statement].emplace_back(step.site, step.actual);
    if (site.kind == StepKind::store && !addresses[site.statement].empty()) {
      step.address = addresses[site.statement].back();
      addresses[site.statement].pop_back();
    }
    const auto [entry, is_new] = wanted.try_emplace(step.site);
    if (is_new) entry->second = !site.is_internal() && filter.holds(source.kernel, site);
    return !entry->second && step.number != marked;
  });
}

}  // namespace

std::string Stepping::name_of(const Size3& id) const {
  std::vector<std::string> ids;
  for (uint32_t axis = 0; axis < dimensions; ++axis) ids.push_back(std::to_string(id[axis]));
  return joined(ids, ",");
}

std::vector<size_t> folded(const std::vector<uint32_t>& sites, Folding folding, std::optional<size_t> around) {
  std::map<uint32_t, size_t> totals;
  for (const uint32_t site : sites) ++totals[site];
  std::map<uint32_t, size_t> turns;
  std::vector<size_t> kept;
  for (size_t index = 0; index < sites.size(); ++index) {
    const size_t turn = turns[sites[index]]++;
    const bool is_end = turn < folding.first || turn + folding.last >= totals[sites[index]];
    if (!is_end && !(around && index <= *around && index + steps_leading_up >= *around)) continue;
    while (!kept.empty() && kept.back() + 1 < index && index - kept.back() <= shortest_fold)
      kept.push_back(kept.back() + 1);
    kept.push_back(index);
  }
  return kept;
}

bool StepFilter::holds(WatchedKernel& kernel, const WatchSite& site) const {
  if (!name.empty()) {
    const Syntax& syntax = kernel.syntax(site.spot.unit);
    const Node* variable = kernel.variable_behind({site.spot.unit, site.target});
    const Node* target = site.target != no_node ? &syntax.nodes[site.target] : nullptr;
    const bool is_field =
        target != nullptr && target->form == NodeForm::member && syntax.tokens[target->end - 1] == name;
    if (!is_field && (variable == nullptr || syntax.name_of(*variable) != name)) return false;
  }
  return (lines.first <= 1 && lines.last == UINT64_MAX) || lines.holds(kernel.place_of(site.spot).line);
}

std::string Logged::text(const Watched& code) const {
  if (type.points_into) {
    const std::optional<NamedAddress> named = address();
    if (named) return formatted("{} + {}", code.memories[named->memory].name, counted(named->offset, "byte"));
    const uint64_t number = type.type.components[0].scalar.bits(bytes.data());
    return number == 0 ? "null" : formatted("address {:#x}", number);
  }
  const std::vector<Component>& components = type.type.components;
  if (type.type.name == "bool") return components[0].scalar.bits(bytes.data()) != 0 ? "true" : "false";
  const bool is_struct = type.type.name.starts_with("struct");
  std::vector<std::string> texts;
  for (const Component& each : components)
    texts.push_back((is_struct ? each.path + " = " : "") + each.scalar.text(&bytes[each.offset]));
  const std::string list = joined(texts, ", ");
  return is_struct ? "{" + list + "}" : texts.size() > 1 ? "(" + list + ")" : list;
}

double Logged::magnitude() const {
  double largest = 0;
  for (const Component& each : type.type.components) {
    const double value = each.scalar.value(&bytes[each.offset]);
    if (each.scalar.kind == ScalarKind::floating && std::isfinite(value)) largest = std::max(largest, std::abs(value));
  }
  return largest;
}

bool Logged::is_finite() const {
  return std::ranges::all_of(type.type.components, [&](const Component& each) {
    return std::isfinite(each.scalar.value(&bytes[each.offset]));
  });
}

Likeness likeness_of(const Logged& first, const Logged& second, double scale) {
  if (first.type.points_into)
    return first.address() && second.address() && first.address() != second.address() ? Likeness::different
                                                                                      : Likeness::same;
  Likeness likeness = Likeness::same;
  for (const Component& each : first.type.type.components) {
    const uint8_t* one = &first.bytes[each.offset];
    const uint8_t* other = &second.bytes[each.offset];
    const double error = error_between(each.scalar, one, other);
    if (error == 0) continue;
    const double larger = std::max({scale, std::abs(each.scalar.value(one)), std::abs(each.scalar.value(other))});
    const DefaultTolerance& tolerance = default_tolerance(each.scalar);
    if (each.scalar.kind != ScalarKind::floating || !std::isfinite(error) ||
        error > std::max(tolerance.relative * larger, tolerance.smallest_normal))
      return Likeness::different;
    likeness = Likeness::rounded;
  }
  return likeness;
}

uint64_t list_steps(const StepSource& source, const StepFilter& filter, const WatchLog::Entry* marked,
                    Stepping& stepping) {
  std::vector<Taken> steps;
  bool is_in_step = source.expected != nullptr;
  uint64_t marked_number = 0;
  for (const WatchLog::Entry& entry : source.actual.entries(source.item)) {
    steps.push_back({steps.size() + 1, entry.site, source.actual.value(source.item, entry)});
    is_in_step = is_in_step && source.expected->has(source.item, entry);
    if (is_in_step) steps.back().expected = source.expected->value(source.item, entry);
    if (&entry == marked) marked_number = steps.size();
  }
  keep_wanted(source, filter, marked_number, steps);
  std::optional<size_t> around;
  std::vector<uint32_t> sites;
  for (Taken& step : steps) {
    if (step.number == marked_number) around = sites.size();
    sites.push_back(step.site);
  }
  std::vector<size_t> kept;
  for (size_t first = most_steps; first > 0 && (kept.empty() || kept.size() > most_steps); first /= 2)
    kept = folded(sites, {first, (first + 2) / 3}, around);
  stepping.steps_taken = steps.size();
  for (const size_t index : kept) {
    steps[index].number = index + 1;
    stepping.steps.push_back(seen_step(source, steps[index]));
  }
  return around ? *around + 1 : 0;
}

void list_ends(const StepSource& source, const StepFilter& filter, Stepping& stepping) {
  std::map<std::pair<uint64_t, uint32_t>, ByteSpan> expected;
  for (const WatchLog::End& end :
       source.expected != nullptr ? source.expected->ends(source.item) : std::vector<WatchLog::End>())
    expected[{end.step, end.site}] = end.value;
  std::vector<Taken> steps;
  for (const WatchLog::End& end : source.actual.ends(source.item)) {
    steps.push_back({end.step, end.site, end.value});
    if (const auto other = expected.find({end.step, end.site}); other != expected.end())
      steps.back().expected = other->second;
  }
  keep_wanted(source, filter, UINT64_MAX, steps);
  stepping.steps_taken = steps.empty() ? 0 : steps.back().number;
  for (const Taken& step : steps) stepping.steps.push_back(seen_step(source, step));
}

}  // namespace clr
