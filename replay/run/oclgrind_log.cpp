#include "replay/run/oclgrind_log.hpp"

#include <cstdio>
#include <set>

#include "trace/text.hpp"

namespace clr {
namespace {

std::optional<Cause> cause_of(const std::string& headline) {
  if (contains(headline, "data race")) return Cause::race;
  if (contains(headline, "divergence")) return Cause::barrier_divergence;
  if (contains(lower_case(headline), "uninitialized")) return Cause::uninitialized;
  if (contains(headline, " of size ") || contains(headline, "exceeds static array size")) return Cause::out_of_bounds;
  return std::nullopt;
}

bool is_false_alarm(const SimulatorReport& report) {
  const auto any_does = [&](std::string_view part) {
    return std::any_of(report.incidents.begin(), report.incidents.end(),
                       [&](const Incident& each) { return contains(each.instruction, part); });
  };
  // The plain read that starts a compare-and-swap loop.
  if (report.cause == Cause::race)
    return report.headline.starts_with("Read-write") && any_does("cmpxchg") && any_does("load ");
  if (!report.headline.starts_with("Uninitialized value written")) return false;
  // Moving such a value is no use of it; and padding, in a struct or a three-element vector, is never initialised.
  return !contains(report.headline, "global") || any_does("llvm.memcpy") || any_does("extractVec") ||
         any_does("poison");
}

void read_detail(std::string_view line, std::vector<Incident>& incidents) {
  if (const size_t entity = line.find("Global(");
      entity != std::string_view::npos && contains(lower_case(line.substr(0, entity)), "entity")) {
    incidents.push_back({std::string(line.substr(entity))});
  } else if (line.starts_with("\tAt line ")) {
    if (incidents.empty() || incidents.back().line != 0) incidents.emplace_back();
    Incident& incident = incidents.back();
    std::sscanf(std::string(line).c_str(), "\tAt line %u (column %u)", &incident.line, &incident.column);
    const size_t name = line.find(" of ");
    if (name != std::string_view::npos && line.ends_with(':'))
      incident.file = line.substr(name + 4, line.size() - name - 5);
  } else if (line.starts_with("\t  ") && !incidents.empty()) {
    Incident& incident = incidents.back();
    std::string& part = incident.line == 0 ? incident.instruction : incident.shown_text;
    if (part.empty()) part = trimmed(line);
  }
}

}  // namespace

std::string Incident::coordinates(std::string_view label) const {
  const size_t start = entity.find(std::string(label) + "(");
  if (start == std::string::npos) return "?";
  std::string numbers = entity.substr(start + label.size() + 1);
  numbers.resize(std::min(numbers.find(')'), numbers.size()));
  while (numbers.ends_with(",0")) numbers.resize(numbers.size() - 2);
  return numbers;
}

SimulatorLog parse_simulator_log(std::string_view text) {
  SimulatorLog log;
  std::set<std::string> seen;
  SimulatorReport report;
  const auto finish = [&] {
    report.cause = cause_of(report.headline);
    std::string identity =
        report.cause ? std::string(cause_name(*report.cause)) : report.headline.substr(0, report.headline.find("0x"));
    for (const Incident& incident : report.incidents) identity += formatted(" {}:{}", incident.file, incident.line);
    if (!report.incidents.empty() && !is_false_alarm(report) && seen.insert(identity).second)
      log.reports.push_back(report);
    report = {};
  };
  for (const std::string& line : split(text, '\n')) {
    if (line.starts_with('\t')) {
      read_detail(line, report.incidents);
    } else if (report.headline.starts_with("OCLGRIND FATAL ERROR")) {
      if (log.fatal.empty()) log.fatal = line;
      report = {};
    } else {
      finish();
      report.headline = line;
      log.cut_short |= contains(line, "suppressing further errors");
    }
  }
  finish();
  return log;
}

}  // namespace clr
