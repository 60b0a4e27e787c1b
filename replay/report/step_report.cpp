#include "replay/report/step_report.hpp"

#include <nlohmann/json.hpp>

#include "replay/report/diagnosis_text.hpp"
#include "replay/report/fault_text.hpp"
#include "replay/text/look_up.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using Kind = TurningPoint::Kind;

constexpr size_t widest_cell = 60;
constexpr size_t steps_before_turning = 12;

std::string shortened(const std::string& text) {
  return text.size() > widest_cell ? text.substr(0, widest_cell - 3) + "..." : text;
}

std::string lines_text(const TurningPoint& point) {
  if (point.last_line == point.place.line) return place_text(point.place);
  return formatted("lines {} to {}{}", point.place.line, point.last_line,
                   point.place.file ? " of " + *point.place.file : "");
}

std::string label_for(const Stepping& stepping) {
  const TurningPoint& point = *stepping.first;
  const std::string who = "work-item " + stepping.name_of(stepping.item);
  switch (point.kind) {
    case Kind::result: return who + " gets another result here from equal inputs";
    case Kind::rounding: return who + " rounds differently here, and that grows into the wrong value";
    case Kind::operand: return who + " reads another value here than the statements before it have left";
    case Kind::path: return who + " goes another way here, although the condition is equal";
    case Kind::store: return who + " has the right value and address here, and the memory ends up wrong";
    case Kind::atomic: return who + " gets another value from an atomic function, as their order allows";
    case Kind::range:
      if (point.last_line == point.place.line) return who + " goes wrong on this line";
      return formatted("{} goes wrong somewhere from here to line {}", who, point.last_line);
    case Kind::not_finite: return formatted("{} makes {} here from finite operands", who, point.actual);
  }
  return "";
}

Json item_json(const Stepping& stepping, const Size3& id) {
  return std::vector(id.begin(), id.begin() + stepping.dimensions);
}

Json file_and_line(const SourcePlace& place) {
  return {{"file", place.file ? Json(*place.file) : Json()}, {"line", place.line}};
}

Json visit_json(const Stepping& stepping, const Visit& visit) {
  Json json = file_and_line(visit.place);
  json.update({{"item", item_json(stepping, visit.item)}, {"expression", visit.statement}});
  return json;
}

/// The terminal gets less than a page does: what leads up to the turning point, or the ends of each loop.
std::vector<size_t> steps_shown(const Stepping& stepping) {
  const std::vector<SeenStep>& steps = stepping.steps;
  const auto turning = std::ranges::find(steps, stepping.first ? stepping.first->step : 0, &SeenStep::number);
  std::vector<uint32_t> sites;
  for (const SeenStep& step : steps) sites.push_back(step.site);
  const std::optional<size_t> around =
      turning != steps.end() ? std::optional<size_t>(turning - steps.begin()) : std::nullopt;
  if (stepping.is_narrowed) return folded(sites, {clr_first_turns, clr_last_turns}, around);
  std::vector<size_t> shown = folded(sites, {2, 1}, around);
  if (!around) return shown;
  // Where the paths part, the next step shows which way the suspect has gone.
  const size_t last = *around + (stepping.first->kind == Kind::path ? 1 : 0);
  std::erase_if(shown, [&](size_t index) { return index > last || index + steps_before_turning < *around; });
  return shown;
}

std::string steps_text(const Stepping& stepping) {
  const bool has_reference = !stepping.reference.empty();
  std::vector<std::vector<std::string>> rows{{"", "step", "line", "", has_reference ? "suspect" : "value"}};
  if (has_reference) rows[0].emplace_back("reference");
  uint64_t next = 1;
  const auto fold_up_to = [&](uint64_t number) {
    if (number > next) rows.push_back({"", "", "", "... " + counted(number - next, "step")});
    next = number + 1;
  };
  for (const size_t index : steps_shown(stepping)) {
    const SeenStep& step = stepping.steps[index];
    fold_up_to(step.number);
    const bool is_turning = stepping.first && stepping.first->step == step.number;
    const std::string line =
        step.place.file
            ? formatted("{}:{}", std::filesystem::path(*step.place.file).filename().string(), step.place.line)
            : std::to_string(step.place.line);
    rows.push_back({is_turning     ? ">"
                    : step.differs ? "*"
                                   : "",
                    std::to_string(step.number), line, shortened(step.expression), value_text(step)});
    if (has_reference && !step.value.empty())
      rows.back().push_back(step.expected == step.value ? "same" : step.expected.value_or("(has gone another way)"));
  }
  fold_up_to(stepping.steps_taken + 1);
  return formatted("Steps of work-item {}{}:\n{}", stepping.name_of(stepping.item),
                   stepping.is_excerpt ? ", in one stretch of a long run" : "", table(rows, ""));
}

}  // namespace

std::string_view stepping_word(const Stepping& stepping) {
  return stepping.reference.empty() ? "steps" : stepping.wrong_value.empty() ? "agreed" : "different";
}

std::string stepping_headline(const Stepping& stepping) {
  const std::string launch = formatted("launch {}, of kernel {}", stepping.launch, stepping.kernel->name);
  const std::string item = "work-item " + stepping.name_of(stepping.item);
  if (stepping.reference.empty())
    return formatted("In {}, {} takes {}{}.", launch, item, counted(stepping.steps_taken, "step"),
                     stepping.is_narrowed ? " of those asked for" : "");
  if (stepping.wrong_value.empty())
    return formatted("In {}, {} stores the same values on both devices, within the tolerance.", launch, item);
  if (!stepping.first)
    return formatted("In {}, the devices differ, but no statement can be named: {}.", launch, stepping.obstacle);
  return formatted("In {}, the devices part {} {}.", launch,
                   stepping.first->last_line == stepping.first->place.line ? "at" : "within",
                   lines_text(*stepping.first));
}

std::vector<std::vector<std::string>> stepping_rows(const Stepping& stepping) {
  if (stepping.reference.empty()) return {{"device", stepping.suspect}};
  return {{"suspect", stepping.suspect}, {"reference", stepping.reference}};
}

std::string value_text(const SeenStep& step) {
  return step.address.empty() ? step.value : step.value + " -> " + step.address;
}

std::vector<SourceLine> turning_lines(const Stepping& stepping) {
  const TurningPoint& point = *stepping.first;
  const auto line = [](const SourcePlace& place, std::string label) {
    return SourceLine{place.file, place.line, place.column, place.text, std::move(label)};
  };
  std::vector<SourceLine> lines{line(point.place, label_for(stepping))};
  if (const std::optional<Visit>& origin = point.origin) {
    lines.push_back(line(origin->place, formatted("work-item {} {}", stepping.name_of(origin->item),
                                                  point.is_unordered ? "stores it here, with no barrier in between"
                                                                     : "gives it the right value here")));
  }
  return lines;
}

std::vector<std::vector<std::string>> turning_values(const Stepping& stepping) {
  const TurningPoint& point = *stepping.first;
  std::vector<std::vector<std::string>> rows;
  const auto add = [&](const std::string& expression, const std::string& actual, const std::string& expected) {
    rows.push_back({shortened(expression), actual.empty() ? "(not shown)" : actual});
    if (!stepping.reference.empty()) rows.back().push_back(expected == actual ? "same" : expected);
  };
  if (point.actual.empty() || point.kind == Kind::path) return rows;
  add("", stepping.reference.empty() ? "value" : "suspect", "reference");
  add(point.expression, point.actual, point.expected);
  for (const Operand& operand : point.operands) add("  " + operand.expression, operand.actual, operand.expected);
  return rows;
}

std::vector<std::string> turning_notes(const Stepping& stepping) {
  const TurningPoint& point = *stepping.first;
  std::vector<std::string> notes;
  const std::string values = stepping.reference.empty() ? stepping.wrong_actual
                                                        : formatted("{} where the reference has {}",
                                                                    stepping.wrong_actual, stepping.wrong_expected);
  notes.push_back(formatted("it leads to {}, at {}", values, stepping.wrong_value));
  if (const std::optional<Visit>& storer = point.storer) {
    notes.back() +=
        formatted(", which work-item {} stores at {}", stepping.name_of(storer->item), place_text(storer->place));
    if (storer->item != stepping.item) notes.emplace_back("it passes from one work-item to the other through memory");
  }
  for (const Visit& cure : point.cures)
    notes.push_back(
        formatted("watching {} ({}) cures it, so storing its result to global memory may serve as a workaround",
                  place_text(cure.place), shortened(cure.statement)));
  return notes;
}

std::string turning_sentence(const Stepping& stepping) {
  const TurningPoint& point = *stepping.first;
  const std::string start = formatted("It goes wrong at {}, in \"{}\"", lines_text(point), point.statement);
  const std::string who = "work-item " + stepping.name_of(stepping.item);
  if (point.kind == Kind::range)
    return formatted("It goes wrong {} {}.", point.last_line == point.place.line ? "at" : "within", lines_text(point));
  if (point.kind == Kind::path)
    return formatted("{}, where {} goes the other way although that is {}.", start, who, point.actual);
  const std::string instead = point.expected.empty() ? "" : " in the place of " + point.expected;
  return formatted("{}, where {} gets {}{}{}.", start, who, point.actual, instead,
                   point.expression != point.statement ? " for \"" + point.expression + "\"" : "");
}

Json turning_json(const Stepping& stepping) {
  const TurningPoint& point = *stepping.first;
  using enum TurningPoint::Kind;
  Json json = file_and_line(point.place);
  json.update({{"last_line", point.last_line},
               {"expression", point.expression},
               {"expected", stepping.reference.empty() ? Json() : Json(point.expected)},
               {"actual", point.actual},
               {"kind", look_up<const char*>(point.kind, {{result, "result"},
                                                          {rounding, "rounding"},
                                                          {operand, "operand"},
                                                          {path, "path"},
                                                          {store, "store"},
                                                          {atomic, "atomic"},
                                                          {range, "range"},
                                                          {not_finite, "nan"}})},
               {"statement", point.statement},
               {"item", item_json(stepping, stepping.item)},
               {"step", point.step != 0 ? Json(point.step) : Json()},
               {"operands", Json::array()},
               {"cures", Json::array()}});
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  for (const Operand& each : point.operands)
    json["operands"].push_back(
        {{"expression", each.expression}, {"expected", or_null(each.expected)}, {"actual", or_null(each.actual)}});
  for (const Visit& cure : point.cures)
    json["cures"].emplace_back(file_and_line(cure.place))["expression"] = cure.statement;
  if (point.origin) json["origin"] = visit_json(stepping, *point.origin);
  if (point.storer) json["stored_by"] = visit_json(stepping, *point.storer);
  return json;
}

std::string stepping_text(const Stepping& stepping) {
  std::string text = formatted("{}: {}\n", stepping_word(stepping), stepping_headline(stepping));
  if (stepping.first) {
    for (const SourceLine& line : turning_lines(stepping)) text += source_text(line);
    text += table(turning_values(stepping), "    ");
    for (const std::string& note : turning_notes(stepping)) text += "  - " + note + "\n";
  }
  if (!stepping.steps.empty()) text += "\n" + steps_text(stepping);
  return formatted("{}\n{}", text, table(stepping_rows(stepping), ""));
}

std::string stepping_json(const Stepping& stepping) {
  using enum StepKind;
  Json json{{"launch", stepping.launch},
            {"kernel", stepping.kernel->name},
            {"item", item_json(stepping, stepping.item)},
            {"device", stepping.suspect},
            {"reference", stepping.reference.empty() ? Json() : Json(stepping.reference)}};
  if (stepping.first) json["first"] = turning_json(stepping);
  if (!stepping.obstacle.empty()) json["obstacle"] = stepping.obstacle;
  json["steps_taken"] = stepping.steps_taken;
  Json& steps = json["steps"] = Json::array();
  for (const SeenStep& step : stepping.steps) {
    Json& entry = steps.emplace_back(file_and_line(step.place));
    entry["expression"] = step.expression;
    entry["value"] = step.value;
    entry["number"] = step.number;
    entry["kind"] = look_up<const char*>(step.kind, {{argument, "argument"},
                                                     {assignment, "assignment"},
                                                     {store, "store"},
                                                     {address, "address"},
                                                     {index, "index"},
                                                     {branch, "branch"},
                                                     {call, "call"},
                                                     {result, "return"},
                                                     {barrier, "barrier"}});
    entry["type"] = step.type;
    if (!step.address.empty()) entry["address"] = step.address;
    if (step.expected) entry["expected"] = *step.expected;
  }
  json["warnings"] = stepping.warnings.all();
  return json_text(json);
}

}  // namespace clr
