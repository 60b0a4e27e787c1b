// Findings for programs: the JSON of diagnose and sanitize, and SARIF.

#include <nlohmann/json.hpp>

#include "replay/report/diagnosis_text.hpp"
#include "replay/report/evidence_text.hpp"
#include "replay/report/fault_text.hpp"
#include "replay/report/finding_text.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/sanitization_text.hpp"
#include "replay/report/step_report.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

Json place_json(const SourcePlace& place) {
  return {{"file", place.file && place.line != 0 ? Json(*place.file) : Json()},
          {"line", place.line != 0 ? Json(place.line) : Json()}};
}

Json incident_json(const Incident& incident) {
  Json result = place_json(incident.place);
  const std::optional<WorkItem>& item = incident.item;
  result["item"] = item ? Json(std::vector(item->global.begin(), item->global.begin() + item->dimensions)) : Json();
  result["calls"] = Json::array();
  for (const Frame& frame : incident.calls)
    result["calls"].emplace_back(place_json(frame.place))["function"] = frame.callee;
  return result;
}

Json findings_json(const Diagnosis& diagnosis) {
  Json findings = Json::array();
  for (const Finding& finding : diagnosis.findings) {
    Json entry{{"cause", cause_name(finding.cause)}, {"verdict", verdict_of(finding)}};
    entry["launch"] = finding.launch != 0 ? Json(finding.launch) : Json();
    entry["command"] = finding.command;
    entry["kernel"] = finding.kernel ? Json(finding.kernel->name) : Json();
    const Fault fault = finding.fault.value_or(Fault());
    const auto placed =
        std::ranges::find_if(fault.incidents, [](const Incident& each) { return each.place.line != 0; });
    entry.update(incident_json(placed != fault.incidents.end() ? *placed : Incident()));
    if (const auto& stepping = finding.stepping) {
      const Json& statement = entry["statement"] = turning_json(*stepping);
      entry.update({{"file", statement["file"]},
                    {"line", statement["line"]},
                    {"item", statement["item"]},
                    {"calls", Json::array()}});
    }
    entry["count"] = std::max<uint64_t>(fault.count, 1);
    if (!fault.variable.empty()) entry["variable"] = fault.variable;
    if (fault.kind == FaultKind::race && fault.incidents.size() > 1) entry["other"] = incident_json(fault.incidents[1]);
    entry["evidence"] = evidence_of(finding);
    entry["advice"] = advice_for(finding, diagnosis);
    if (!finding.wrong_side().empty()) entry["wrong_device"] = finding.wrong_side();
    if (const auto& difference = finding.difference)
      entry["difference"] = mismatch_json({finding.command, {}, difference->memory, 0, difference->values});
    findings.push_back(std::move(entry));
  }
  return findings;
}

std::string uri_of(const std::string& path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char letter : path) {
    const auto byte = static_cast<unsigned char>(letter);
    uri += std::isalnum(byte) != 0 || contains("/-._~", {&letter, 1}) ? std::string(1, letter)
                                                                      : formatted("%{:02X}", byte);
  }
  return uri;
}

/// The program's own text is in no file, so it is named after the kernel.
std::string artifact_of(const Finding& finding, const SourceLine& line) {
  return uri_of(line.file.value_or(formatted("{}.cl", finding.kernel->name)));
}

Json sarif_result(const Finding& finding, const Diagnosis& diagnosis) {
  const std::string message = formatted("{} Evidence: {}. {}", verdict_of(finding), joined(evidence_of(finding), "; "),
                                        advice_for(finding, diagnosis));
  Json result{{"ruleId", cause_name(finding.cause)}, {"level", "error"}, {"message", {{"text", message}}}};
  for (const SourceLine& line : lines_of(finding)) {
    Json region{
        {"startLine", line.line}, {"startColumn", std::max(line.column, 1U)}, {"snippet", {{"text", line.text}}}};
    Json location{
        {"physicalLocation", {{"artifactLocation", {{"uri", artifact_of(finding, line)}}}, {"region", region}}},
        {"message", {{"text", line.label}}}};
    const char* list = result.contains("locations") ? "relatedLocations" : "locations";
    location["id"] = result[list].size();
    result[list].push_back(std::move(location));
  }
  if (finding.kernel)
    result["locations"][0]["logicalLocations"] = {{{"name", finding.kernel->name}, {"kind", "function"}}};
  result["occurrenceCount"] = std::max<uint64_t>(finding.fault ? finding.fault->count : 0, 1);
  return result;
}

}  // namespace

std::string diagnosis_json(const Diagnosis& diagnosis) {
  return json_text({{"findings", findings_json(diagnosis)},
                    {"complete", diagnosis.complete},
                    {"suspect", diagnosis.suspect},
                    {"reference", diagnosis.reference},
                    {"launches", diagnosis.launches},
                    {"launches_compared", diagnosis.launches_compared},
                    {"launches_sliced", diagnosis.launches_sliced},
                    {"launches_screened", diagnosis.launches_screened},
                    {"argument_sets", diagnosis.argument_sets},
                    {"argument_sets_compared", diagnosis.argument_sets_compared},
                    {"suppressed", diagnosis.suppressed.size()},
                    {"unverified", diagnosis.unverified.size()},
                    {"kernels", diagnosis.kernels},
                    {"kernels_checked", diagnosis.kernels_checked},
                    {"warnings", diagnosis_warnings(diagnosis).all()}});
}

std::string sanitization_json(const Sanitization& result) {
  const Diagnosis& diagnosis = result.diagnosis;
  return json_text({{"findings", findings_json(diagnosis)},
                    {"suppressed", result.suppressed.findings.size()},
                    {"complete", diagnosis.complete},
                    {"device", diagnosis.suspect},
                    {"launches", diagnosis.launches},
                    {"launches_checked", result.launches_checked},
                    {"kernels", diagnosis.kernels},
                    {"kernels_checked", diagnosis.kernels_checked},
                    {"warnings", sanitization_warnings(result).all()}});
}

std::string sanitization_sarif(const Sanitization& result) {
  Json rules = Json::array();
  for (const Cause cause : sanitized_causes) rules.push_back({{"id", cause_name(cause)}});
  Json results = Json::array();
  for (const Finding& finding : result.diagnosis.findings) results.push_back(sarif_result(finding, result.diagnosis));
  for (const Finding& finding : result.suppressed.findings)
    results.emplace_back(sarif_result(finding, result.diagnosis))["suppressions"] = {{{"kind", "external"}}};
  Json invocation{{"executionSuccessful", result.diagnosis.complete}, {"toolExecutionNotifications", Json::array()}};
  const Remarks warnings = sanitization_warnings(result);
  for (const std::string& warning : warnings.all())
    invocation["toolExecutionNotifications"].push_back({{"level", "warning"}, {"message", {{"text", warning}}}});
  const Json run{{"tool", {{"driver", {{"name", "clreplay"}, {"version", CLR_VERSION}, {"rules", rules}}}}},
                 {"invocations", Json::array({invocation})},
                 {"results", results}};
  return json_text({{"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace clr
