#include "replay/page/sections.hpp"
#include "replay/report/step_report.hpp"

namespace clr {
namespace {

constexpr size_t longest_cell = 400;

using LineKey = std::pair<std::optional<std::string>, uint32_t>;

/// The lines from the first that has a step to the last, of each file. Between steps that are far apart, only a few.
Markup listing_markup(const Stepping& stepping, std::span<const SeenStep> steps, const ChunkSource& chunks,
                      std::map<LineKey, size_t>& rows) {
  constexpr uint32_t lines_around = 8;
  std::map<LineKey, std::string> lines;
  for (const SeenStep& step : steps) lines[{step.place.file, step.place.line}] = step.place.text;
  const std::map<LineKey, std::string> with_steps = lines;
  for (const ShownFile& file : files_of(stepping.kernel->program)) {
    const std::string text = plain_text(read_text(*file.content, chunks));
    const std::vector<std::string_view> held = source_lines(text);
    for (const auto& [key, own] : with_steps) {
      const uint32_t line = key.second;
      if (key.first != file.name || line - 1 >= held.size() || held[line - 1] != own) continue;
      for (uint32_t other = line - std::min(line - 1, lines_around);
           other <= std::min<size_t>(line + lines_around, held.size()); ++other)
        lines.try_emplace({file.name, other}, held[other - 1]);
    }
  }
  Markup result;
  const LineKey* previous = nullptr;
  for (const auto& [key, text] : lines) {
    const bool starts_file = previous == nullptr || previous->first != key.first;
    if (starts_file || previous->second + 1 != key.second)
      result += markup("<tr><th></th><td class=\"note\" colspan=\"3\">{}</td></tr>\n",
                       starts_file ? key.first.value_or("program source") : "...");
    const size_t row = rows.size();
    rows[key] = row;
    result += markup("<tr data-row=\"{}\"><th>{}</th><td>{}</td><td></td><td></td></tr>\n", row, key.second,
                     escaped(text, longest_cell));
    previous = &key;
  }
  return result;
}

}  // namespace

Markup steps_markup(const Stepping& stepping, const ChunkSource& chunks, size_t budget) {
  if (stepping.steps.empty()) return {};
  // What is left out is furthest from the turning point. A step takes a row of its own, and at most a few of source.
  const std::vector<SeenStep>& all = stepping.steps;
  const uint64_t turning = stepping.first ? stepping.first->step : 0;
  auto begin = std::ranges::lower_bound(all, turning, {}, &SeenStep::number);
  auto end = begin;
  const auto cost = [](const SeenStep& step) {
    return 120 + std::min(step.place.text.size(), longest_cell) + 2 * std::min(step.value.size(), longest_cell) +
           step.expression.size();
  };
  for (size_t size = 0; size < budget && (begin != all.begin() || end != all.end());) {
    if (begin != all.begin()) size += cost(*--begin);
    if (end != all.end()) size += cost(*end++);
  }
  const std::span<const SeenStep> steps(begin, end);

  std::map<LineKey, size_t> rows;
  const Markup listing = listing_markup(stepping, steps, chunks, rows);
  Markup list;
  for (const SeenStep& step : steps) {
    list += markup(
        "<tr data-row=\"{}\" class=\"{}\"><th>{}</th><td>{}</td><td>{}</td><td>{}</td></tr>\n",
        rows.at({step.place.file, step.place.line}),
        step.number == turning ? "first"
        : step.differs         ? "differs"
                               : "",
        step.number, step.expression, escaped(value_text(step), longest_cell),
        escaped(
            stepping.reference.empty() || step.value.empty() ? "" : step.expected.value_or("(has gone another way)"),
            longest_cell));
  }
  const Markup sides =
      stepping.reference.empty() ? markup("<th>value</th><th></th>") : markup("<th>suspect</th><th>reference</th>");
  const std::string held = steps.size() < stepping.steps_taken
                               ? formatted(" Of its {} steps, {} are in this page.", stepping.steps_taken, steps.size())
                               : "";
  return markup(R"(<div class="stepper" tabindex="0">
<p>The steps of work-item {0}.{1} <span class="note">Keys: &larr; and &rarr; go back and forward, Page Up and Page Down go by 20, Home and End go to the ends{2}. A click on a line goes to its next step.</span></p>
<p class="controls"><button data-key="ArrowLeft">Back</button><button data-key="ArrowRight">Forward</button><output></output></p>
<div class="code listing"><table><thead><tr><th>line</th><th></th>{3}</tr></thead><tbody>{4}</tbody></table></div>
<div class="code trail"><table><thead><tr><th>step</th><th></th>{3}</tr></thead><tbody>{5}</tbody></table></div>
</div>
)",
                stepping.name_of(stepping.item), held, turning != 0 ? ", and F goes to the marked step" : "", sides,
                listing, list);
}

Markup turning_markup(const Stepping& stepping) {
  const std::vector<std::vector<std::string>> values = turning_values(stepping);
  return values.empty() ? Markup() : table_markup(values, "operands");
}

}  // namespace clr
