#include "replay/report/diagnosis_text.hpp"

#include "replay/report/evidence_text.hpp"
#include "replay/report/fault_text.hpp"
#include "replay/report/finding_text.hpp"
#include "replay/report/step_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Generated kernels can be one enormous line, of which only the part around the caret is shown.
constexpr size_t widest_line = 110;

}  // namespace

std::string source_text(const SourceLine& place) {
  std::string text = place.text;
  std::ranges::replace(text, '\t', ' ');
  size_t caret = std::min<size_t>(place.column > 0 ? place.column - 1 : 0, text.size());
  if (text.size() > widest_line) {
    const size_t start = caret - std::min(caret, widest_line / 2);
    text =
        (start > 0 ? "..." : "") + text.substr(start, widest_line) + (start + widest_line < text.size() ? "..." : "");
    caret -= start > 0 ? start - 3 : 0;
  }
  std::string shown = formatted("  {}:{}:{}\n  {:>5} | {}\n        | {}^ {}\n", place.file.value_or("program source"),
                                place.line, place.column, place.line, text, std::string(caret, ' '), place.label);
  for (const Frame& frame : place.calls)
    shown += formatted("        in {}, called from {}\n", frame.callee, place_text(frame.place));
  return shown;
}

std::string finding_text(const Finding& finding, const Diagnosis& diagnosis) {
  std::string text = formatted("{}: {}\n", cause_name(finding.cause), verdict_of(finding));
  if (finding.launch != 0 && finding.kernel)
    text += formatted("  launch {}, kernel {} (command {})\n", finding.launch, finding.kernel->name, finding.command);
  for (const SourceLine& line : lines_of(finding)) text += source_text(line);
  if (finding.stepping) text += table(turning_values(*finding.stepping), "    ");
  if (finding.difference)
    text += formatted("  in {}:\n{}", finding.difference->place(), values_text(finding.difference->values));
  text += "  Evidence:\n";
  for (const std::string& line : evidence_of(finding)) text += "    - " + indented(line, "      ").substr(6);
  return text + "  What to do: " + advice_for(finding, diagnosis) + "\n";
}

std::string no_fault_text(const Diagnosis& diagnosis) {
  if (diagnosis.ran_out_of_time) return "Nothing is wrong so far, but the time ran out before everything was examined.";
  if (diagnosis.options.traces_nan)
    return diagnosis.complete && diagnosis.unverified.empty()
               ? "No kernel makes a NaN or an infinity that reaches the host."
               : "No birth of a NaN or an infinity could be shown; see the warnings.";
  if (!diagnosis.complete) return "Nothing could be compared, so there is no verdict.";
  if (!diagnosis.unverified.empty()) return "No fault was found that the trace can prove; see the warnings.";
  if (diagnosis.suspect_is_here && diagnosis.launches_compared + diagnosis.launches_screened < diagnosis.launches)
    return "No fault was found in the launches that were examined.";
  return diagnosis.findings.empty() ? "No fault was found."
                                    : "No fault was found: results differ only as OpenCL permits.";
}

std::vector<std::vector<std::string>> diagnosis_rows(const Diagnosis& diagnosis) {
  const std::string sliced =
      diagnosis.launches_sliced > 0 ? formatted(" ({} on some work-groups only)", diagnosis.launches_sliced) : "";
  std::vector<std::vector<std::string>> rows{
      {"suspect", diagnosis.suspect},
      {"reference", diagnosis.reference},
      {"examined", formatted("{} of {} compared{}; {} of {} checked in full", diagnosis.launches_compared,
                             counted(diagnosis.launches, "launch", "launches"), sliced, diagnosis.kernels_checked,
                             counted(diagnosis.kernels, "kernel"))}};
  if (diagnosis.suspect_is_here && diagnosis.launches_compared < diagnosis.launches) {
    const uint64_t unseen = diagnosis.launches - diagnosis.launches_compared - diagnosis.launches_screened;
    rows.push_back(
        {"sample",
         formatted("{} of {} compared; of the other launches, {} held against the suspect itself and {} not examined",
                   diagnosis.argument_sets_compared,
                   counted(diagnosis.argument_sets, "set of arguments", "sets of arguments"),
                   diagnosis.launches_screened, unseen)});
  }
  if (diagnosis.options.traces_nan)
    rows = {{"device", diagnosis.suspect},
            {"examined",
             formatted("{} of {}", diagnosis.launches_compared, counted(diagnosis.launches, "launch", "launches"))}};
  if (!diagnosis.variables.empty()) rows.push_back({"variables", variables_text(diagnosis.variables)});
  if (!diagnosis.suppressed.empty()) rows.push_back({"suppressed", counted(diagnosis.suppressed.size(), "finding")});
  return rows;
}

Remarks diagnosis_warnings(const Diagnosis& diagnosis) {
  Remarks warnings = diagnosis.warnings;
  for (const Finding& finding : diagnosis.unverified)
    warnings.add(formatted(
        "unverified, since command {} depends on a gap in the trace or on results that the suspect got wrong: {}",
        finding.command, verdict_of(finding)));
  for (const auto& [kernel, omission] : diagnosis.omissions)
    warnings.add(formatted("kernel {} was not checked in full: {}", kernel, omission_text(omission)));
  for (const auto& [kernel, launches] : diagnosis.unexamined) {
    const auto add = [&, name = kernel](uint64_t count, const char* reason) {
      if (count > 0)
        warnings.add(formatted("kernel {} also differs in {} that {} not examined, {}", name,
                               counted(count, "later launch", "later launches"), count == 1 ? "was" : "were", reason));
    };
    add(launches.after_fault, "since it has a finding already");
    add(launches.for_want_of_time,
        "since its earlier differences were harmless and its share of the budget is spent; --budget gives it longer");
  }
  if (diagnosis.ran_out_of_time)
    warnings.add(
        formatted("the budget of {} s ran out with {} of {} launches compared, so there may be more to find; --budget "
                  "gives it longer",
                  diagnosis.options.budget, diagnosis.launches_compared, diagnosis.launches));
  return warnings;
}

std::string diagnosis_text(const Diagnosis& diagnosis) {
  std::string text = diagnosis.has_fault() ? "" : no_fault_text(diagnosis) + "\n\n";
  for (const Finding& finding : diagnosis.findings) text += finding_text(finding, diagnosis) + "\n";
  return text + table(diagnosis_rows(diagnosis), "");
}

}  // namespace clr
