#include "replay/archive/formats.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

void add_matrix(Printer& printer, const ArchiveReport& report) {
  using Cell = std::pair<std::string, Tone>;
  std::vector<std::vector<Cell>> lines{{{"", Tone::plain}}};
  for (size_t device = 0; device < report.devices.size(); ++device)
    lines[0].emplace_back(report.heading(device), Tone::strong);
  for (const ResultRow& row : result_rows(report)) {
    std::vector<Cell>& line = lines.emplace_back(report.devices.size() + 1, Cell("-", Tone::faint));
    line[0] = {row[0]->title(), Tone::plain};
    for (const EntryResult* result : row) line[result->device + 1] = {result->cell(), status_tone(result->status)};
  }
  const auto width_of = [](const std::string& text) {
    return static_cast<size_t>(std::ranges::count_if(text, [](char byte) { return (byte & 0xc0) != 0x80; }));
  };
  std::vector<size_t> widths(lines[0].size());
  for (const auto& line : lines) {
    for (size_t column = 0; column < line.size(); ++column)
      widths[column] = std::max(widths[column], width_of(line[column].first));
  }
  for (const auto& line : lines) {
    size_t gap = 0;
    for (size_t column = 0; column < line.size(); ++column) {
      printer.add(std::string(gap + 2, ' '));
      printer.add(line[column].first, line[column].second);
      gap = widths[column] - width_of(line[column].first);
    }
    printer.add("\n");
  }
}

std::string explanation_of(const EntryResult& result) {
  if (result.status != EntryStatus::failed) return result.reason;
  std::string text(result.details.empty() ? result.reason : trimmed(result.details));
  if (!result.description.empty()) text = result.description + "\n" + text;
  for (const std::string& warning : result.warnings) text += "\nwarning: " + warning;
  return result.verdict == error_verdict ? text : text + "\nTo run it again: " + one_line(result.command);
}

/// Devices with the same thing to say about a trace say it together.
void add_explanations(Printer& printer, const ArchiveReport& report, EntryStatus status, std::string_view heading) {
  if (report.count(status) == 0) return;
  printer.add(formatted("\n{}:\n", heading), status_tone(status));
  for (const ResultRow& row : result_rows(report)) {
    std::vector<std::pair<std::string, std::string>> devices_and_texts;
    for (const EntryResult* result : row) {
      if (result->status != status) continue;
      const std::string text = explanation_of(*result);
      if (!devices_and_texts.empty() && devices_and_texts.back().second == text) {
        devices_and_texts.back().first += ", " + report.heading(result->device);
      } else {
        devices_and_texts.emplace_back(report.heading(result->device), text);
      }
    }
    for (const auto& [devices, text] : devices_and_texts)
      printer.add(formatted("  {} on {}\n{}", row[0]->title(), devices, indented(text, "    ")));
  }
}

}  // namespace

void print_archive_report(const ArchiveReport& report) {
  Printer printer;
  printer.add(report.word(), report.tone());
  printer.add(formatted(": {}\n", report.sentence()));
  if (!report.results.empty()) {
    printer.add("\n");
    add_matrix(printer, report);
    std::vector<std::vector<std::string>> legend;
    for (const ReportedDevice& each : report.devices)
      legend.push_back({report.heading(legend.size()), one_line(each.label), one_line(each.library)});
    printer.add("\nDevices:\n" + table(legend));
  }
  add_explanations(printer, report, EntryStatus::skipped, "Skipped");
  add_explanations(printer, report, EntryStatus::unverified, "Unverified");
  add_explanations(printer, report, EntryStatus::known, "Known failures");
  add_explanations(printer, report, EntryStatus::fixed, "Fixed");
  add_explanations(printer, report, EntryStatus::failed, "Failed");
  std::vector<std::vector<std::string>> changes;
  for (const VersionChange& change : version_changes(report))
    changes.push_back({change.after->title(), change_text(report, change)});
  if (!changes.empty()) printer.add("\nBetween versions of a driver:\n" + table(changes));
  printer.flush();
}

}  // namespace clr
