#include "replay/inspect/listing_text.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/page/sections.hpp"

namespace clr {
namespace {

constexpr size_t widest_command = 500;
constexpr size_t usual_row_size = 160;
constexpr uint64_t most_stretches = 200;
constexpr size_t kernels_in_stretch = 6;
constexpr uint64_t most_rare_commands = 100;

/// Commands that are counted instead of listed.
struct Unlisted {
  Range commands;
  Range launches;
  uint64_t readbacks = 0;
  std::map<std::string, uint64_t> kernels;

  void add(const Step& step, const Effects& effects) {
    commands = {commands.size() > 0 ? commands.begin : step.number, step.number + 1};
    readbacks += is_readback(step) ? 1 : 0;
    if (effects.launch == 0) return;
    launches = {launches.size() > 0 ? launches.begin : effects.launch, effects.launch + 1};
    if (effects.kernel) ++kernels[effects.kernel->name];
  }

  Markup row() const {
    std::vector<std::string> names;
    for (const auto& [name, count] : kernels)
      if (names.size() < kernels_in_stretch) names.push_back(formatted("{} of {}", count, name));
    if (kernels.size() > names.size()) names.push_back(counted(kernels.size() - names.size(), "more kernel"));
    std::string launched = "no launch";
    if (launches.size() > 0)
      launched = formatted("launches {} to {} ({})", launches.begin, launches.end - 1, joined(names, ", "));
    return markup("<div class=\"unlisted\" data-last=\"{0}\"><b>{1}</b>to {0}, not listed: {2}</div>\n",
                  commands.end - 1, commands.begin,
                  escaped(formatted("{}, {}", launched, counted(readbacks, "read-back")), widest_command));
  }
};

/// Which commands are listed, and the rows that stand for the others.
struct ListPlan {
  ListingFilter filter;
  uint64_t listed = 0;
  std::map<CommandNumber, Markup> rows;
};

/// Of the rows, half go to the start, a quarter to the noted commands and an eighth to the end.
ListPlan plan_list(const OpenTrace& trace, const std::map<CommandNumber, std::string>& notes, uint64_t rows) {
  const uint64_t total = trace.survey.commands;
  if (total <= rows) return {{}, total};
  const uint64_t beside_note = rows / 8 / std::max<size_t>(notes.size(), 1);
  const auto is_near_note = [&](CommandNumber number) {
    const auto next = notes.lower_bound(number - std::min(number, beside_note));
    return next != notes.end() && next->first <= number + beside_note;
  };
  ListPlan plan;
  std::vector<NumberRange>& ranges = plan.filter.commands;
  Unlisted unlisted;
  uint64_t rare = 0;
  Tracker tracker;
  StepReader reader(trace.file);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    const Effects& effects = tracker.apply(step);
    const CommandNumber number = step.number;
    if (number == 0) continue;
    const bool is_rare =
        step.as<Build>() != nullptr || step.as<Link>() != nullptr || step.failed() || !is_attempted(step);
    const bool is_listed = number <= rows / 2 || total - number < rows / 8 || is_near_note(number) ||
                           (is_rare && ++rare <= most_rare_commands);
    if (is_listed) {
      if (ranges.empty() || ranges.back().last + 1 != number) ranges.push_back({number, number});
      ranges.back().last = number;
      ++plan.listed;
    } else {
      unlisted.add(step, effects);
    }
    if (unlisted.commands.size() > (is_listed ? 0 : total / most_stretches + 100)) {
      plan.rows[unlisted.commands.begin] = unlisted.row();
      unlisted = {};
    }
  }
  return plan;
}

}  // namespace

Markup commands_markup(const OpenTrace& trace, const std::map<CommandNumber, std::string>& notes, size_t budget) {
  ListPlan plan = plan_list(trace, notes, budget * 3 / 4 / usual_row_size);
  size_t used = 0;
  for (const auto& [number, row] : plan.rows) used += row.html.size();
  uint64_t left = plan.listed;
  list_commands(trace.file.path(), plan.filter, [&](const ListedCommand& command) {
    // Lines are cut shorter as the budget runs out.
    const size_t share = (budget - std::min(budget, used)) / std::max<uint64_t>(left--, 1);
    const CommandNumber number = command.step.number;
    const auto note = notes.find(number);
    const size_t width = note != notes.end() ? widest_command : std::clamp<size_t>(2 * share, 16, widest_command);
    const Markup text = escaped(as_plain_text(command), width);
    plan.rows[number] = note == notes.end() ? markup("<div><b>{}</b>{}</div>\n", number, text)
                                            : markup("<div class=\"marked\"><b>{}</b>{} <em>{}</em></div>\n", number,
                                                     text, note->second);
    used += plan.rows[number].html.size();
  });
  Markup body;
  for (const auto& [number, row] : plan.rows) body += row;
  Markup result = markup(R"(<div class="commands"><p><input type="search" aria-label="Search the commands"
placeholder="Search by kernel, buffer, value or command number"> <output></output></p><div class="code">
{}</div></div>
)",
                         body);
  if (plan.listed == trace.survey.commands) return result;
  result += markup("<p class=\"note\">{} of the {} commands are listed", plan.listed, trace.survey.commands);
  return result + markup(", and the rest summarised. <code>clreplay dump</code> prints them all.</p>\n");
}

}  // namespace clr
