#include "replay/page/sections.hpp"
#include "replay/run/interrupt.hpp"
#include "replay/state/describe.hpp"

namespace clr {
namespace {

constexpr size_t widest_command = 300;
constexpr size_t usual_row_size = 160;
constexpr uint64_t most_stretches = 200;
constexpr size_t kernels_in_stretch = 6;
constexpr uint64_t always_beside_note = 3;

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
    for (const auto& [name, count] : kernels) {
      if (names.size() < kernels_in_stretch) names.push_back(formatted("{} of {}", count, name));
    }
    if (kernels.size() > names.size()) names.push_back(counted(kernels.size() - names.size(), "more kernel"));
    const std::string launched = launches.size() == 0 ? "no launch"
                                                      : formatted("launches {} to {} ({})", launches.begin,
                                                                  launches.end - 1, joined(names, ", "));
    return markup("<div class=\"unlisted\" data-last=\"{0}\"><b>{1}</b>to {0}, not listed: {2}</div>\n",
                  commands.end - 1, commands.begin,
                  escaped(formatted("{}, {}", launched, counted(readbacks, "read-back")), widest_command));
  }
};

}  // namespace

Markup commands_markup(const OpenTrace& trace, const std::map<CommandNumber, std::string>& notes, size_t budget) {
  const uint64_t total = trace.survey.commands;
  // A quarter is kept for the summaries. Of the rows, half go to the start, a quarter to the noted commands, and an
  // eighth each to the end and to builds and failures.
  const uint64_t rows = budget * 3 / 4 / usual_row_size;
  const uint64_t beside_note = rows / 8 / std::max<size_t>(notes.size(), 1);
  const auto distance_to_note = [&](CommandNumber number) {
    const auto next = notes.lower_bound(number);
    return std::min(next == notes.end() ? UINT64_MAX : next->first - number,
                    next == notes.begin() ? UINT64_MAX : number - std::prev(next)->first);
  };
  Markup body;
  Unlisted unlisted;
  uint64_t listed = 0;
  uint64_t rare = 0;
  size_t listed_bytes = 0;
  const auto close_stretch = [&] {
    if (unlisted.commands.size() > 0) body += unlisted.row();
    unlisted = {};
  };
  Tracker tracker;
  StepReader reader(trace.file);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    const Effects& effects = tracker.apply(step);
    if (step.number == 0) continue;
    const uint64_t distance = distance_to_note(step.number);
    const bool is_rare =
        step.as<Build>() != nullptr || step.as<Link>() != nullptr || step.failed() || !is_attempted(step);
    const bool wanted = total <= rows || step.number <= rows / 2 || total - step.number < rows / 8 ||
                        distance <= beside_note || (is_rare && ++rare <= rows / 8);
    if (distance > always_beside_note && (!wanted || listed_bytes > budget * 3 / 4)) {
      unlisted.add(step, effects);
      if (unlisted.commands.size() > total / most_stretches + 100) close_stretch();
      continue;
    }
    const size_t before = body.html.size();
    close_stretch();
    const Markup text = escaped(describe(step, effects), widest_command);
    body += distance == 0 ? markup("<div class=\"marked\"><b>{}</b>{} <em>{}</em></div>\n", step.number, text,
                                   notes.at(step.number))
                          : markup("<div><b>{}</b>{}</div>\n", step.number, text);
    listed_bytes += body.html.size() - before;
    ++listed;
  }
  close_stretch();
  const Markup remark = listed == total ? Markup()
                                        : markup(
                                              "<p class=\"note\">{} of the {} commands are listed, and the rest "
                                              "summarised. <code>clreplay dump</code> prints them all.</p>\n",
                                              listed, total);
  return markup(
      "<div class=\"commands\"><p><input type=\"search\" placeholder=\"Search by kernel, buffer, value or command "
      "number\" aria-label=\"Search the commands\"> <output></output></p>\n<div class=\"code\">\n{}</div>\n{}</div>\n",
      body, remark);
}

}  // namespace clr
