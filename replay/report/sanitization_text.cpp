#include "replay/report/sanitization_text.hpp"

#include "replay/report/diagnosis_text.hpp"
#include "replay/report/evidence_text.hpp"
#include "replay/report/fault_text.hpp"
#include "replay/report/finding_text.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {

std::string no_finding_text(const Sanitization& result) {
  if (!result.diagnosis.complete) return "Nothing was found, but not everything could be checked.";
  return result.suppressed.findings.empty() ? "No fault was found."
                                            : "No fault was found but those that are suppressed.";
}

std::vector<std::vector<std::string>> sanitization_rows(const Sanitization& result) {
  const Diagnosis& diagnosis = result.diagnosis;
  std::vector<std::string> checks;
  for (const Cause cause : sanitized_causes) {
    if (result.options.checks.contains(cause)) checks.emplace_back(cause_name(cause));
  }
  std::vector<std::vector<std::string>> rows{
      {"device", diagnosis.suspect},
      {"checks", joined(checks, ", ")},
      {"checked", formatted("{} of {} and {} of {} in full", result.launches_checked,
                            counted(diagnosis.launches, "launch", "launches"), diagnosis.kernels_checked,
                            counted(diagnosis.kernels, "kernel"))}};
  if (const size_t count = result.suppressed.findings.size(); count > 0)
    rows.push_back({"suppressed", counted(count, "finding")});
  return rows;
}

Remarks sanitization_warnings(const Sanitization& result) {
  Remarks warnings = result.diagnosis.warnings;
  for (const auto& [kernel, omission, first, launches] : result.shortfalls) {
    const std::string which =
        launches == 1 ? formatted("launch {}", first) : formatted("{} launches, from launch {} on", launches, first);
    warnings.add(formatted("kernel {} was not checked in full in {}: {}", kernel, which, omission_text(omission)));
  }
  for (const Finding& finding : result.same_values.findings) {
    const Fault& fault = *finding.fault;
    warnings.add(formatted(
        "kernel {}, {}: several work-items store the same value to one place in {} ({}); "
        "that is a race to the letter, but devices agree on its result",
        finding.kernel->name, place_text(fault.incidents[0].place), fault.variable, counted(fault.count, "time")));
  }
  return warnings;
}

std::string sanitization_text(const Sanitization& result) {
  std::string text = result.diagnosis.has_fault() ? "" : no_finding_text(result) + "\n\n";
  for (const Finding& finding : result.diagnosis.findings) text += finding_text(finding, result.diagnosis) + "\n";
  return text + table(sanitization_rows(result), "");
}

std::string suppressions_text(const Sanitization& result) {
  std::string text = "# Each line is CAUSE KERNEL [[FILE:]LINE], and * stands for any cause or kernel.\n";
  std::set<std::string> written;
  for (const Diagnosis* each : {&result.diagnosis, &result.suppressed}) {
    for (const Finding& finding : each->findings) {
      if (written.insert(suppression_for(finding)).second)
        text += formatted("\n# {}\n{}\n", verdict_of(finding), suppression_for(finding));
    }
  }
  return text;
}

}  // namespace clr
