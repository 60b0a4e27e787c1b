#include "replay/report/fault_summary.hpp"

#include "replay/compare/settings.hpp"
#include "replay/report/diagnosis_text.hpp"
#include "replay/report/finding_text.hpp"
#include "replay/report/step_report.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::string objection_text(FaultKind kind, const std::string& detail) {
  if (kind == FaultKind::division_by_zero) return "integer division by zero";
  if (kind == FaultKind::conversion_out_of_range) return "a conversion out of range";
  if (kind == FaultKind::signed_overflow) return "signed overflow";
  if (kind == FaultKind::unordered_use) return "unordered uses of " + detail;
  if (kind == FaultKind::unordered_host_use) return "unordered uses of " + detail + " by the host";
  if (kind == FaultKind::use_while_mapped) return "a use of " + detail + " while it is mapped";
  return kind == FaultKind::other || kind == FaultKind::compiler_diagnostic ? detail
                                                                            : std::string(cause_name(cause_of(kind)));
}

std::vector<std::string> causes_ruled_out(const Requirements& passed) {
  if (!passed.sees_all()) return {};
  std::vector<std::string> found_none;
  const Objections& found = passed.objections;
  if (!found.has(FaultKind::race)) found_none.emplace_back("data races");
  if (!found.has(FaultKind::barrier_divergence)) found_none.emplace_back("divergent barriers");
  if (!found.has(FaultKind::out_of_bounds)) found_none.emplace_back("accesses out of bounds");
  if ((passed.checks_values || passed.probes) && !found.has(FaultKind::uninitialized))
    found_none.emplace_back("uninitialised values");
  std::vector<std::string> all;
  if (!found_none.empty())
    all.push_back(joined(found_none, ", ") + (passed.probes
                                                  ? ": every work-item checks itself, and finds none"
                                                  : ": Oclgrind runs all of it, unoptimised, and finds none"));
  if (passed.checks_arithmetic && !passed.objections.has_arithmetic())
    all.emplace_back(
        formatted("integer division by zero, and overflow of int and long in +, - and *: checked as it runs{}",
                  passed.simulates ? " under Oclgrind" : ""));
  return all;
}

/// What OpenCL permits is not wrong.
const char* deviation(const ValueComparison& values, Cause cause) {
  if (is_permitted(cause)) return values.different == 1 ? "differs" : "differ";
  return values.different == 1 ? "is wrong" : "are wrong";
}

}  // namespace

std::string objections_text(const Objections& objections) {
  std::set<std::string> texts;
  for (const auto& [kind, detail] : objections.kinds) texts.insert(objection_text(kind, detail));
  if (objections.cut_short) texts.insert("more reports than Oclgrind prints");
  return joined({texts.begin(), texts.end()}, "; ");
}

FaultSummary fault_summary_of(const Reduction& reduction) {
  const OracleDevices& devices = reduction.devices;
  const Requirements& passed = reduction.passed;
  FaultSummary summary{.suspect = devices.suspect.device, .cause = std::string(cause_name(reduction.cause))};
  summary.suspect.formats.clear();
  if (const std::optional<Stop>& stop = reduction.shown.actual.stop) {
    summary.symptom = formatted("It {}: {}.", stop_verb(stop->kind), stop->reason);
    summary.log = trimmed(stop->log);
  } else {
    const ValueComparison& values = reduction.shown.difference->values;
    const Sample& sample = values.samples[0];
    summary.symptom = formatted("{} of {} {}.", values.different, counted(values.values, "value"),
                                deviation(values, reduction.cause));
    summary.place = reduction.shown.difference->place() + ", " + sample.place;
    summary.type = sample.type;
    summary.expected = sample.expected;
    summary.actual = sample.actual;
  }
  if (reduction.reduced_stepping) summary.symptom += " " + turning_sentence(*reduction.reduced_stepping);
  // A warning on the terminal does not reach the vendor.
  if (const std::string text = objections_text(passed.objections); !text.empty())
    summary.symptom += " The program may be undefined: " + text + ".";
  summary.attempts = passed.attempts;
  summary.failures = passed.failures;
  Remarks right_on;
  right_on.add(devices.reference.target.is_simulator() ? device_label(devices.reference.target.device)
                                                       : devices.reference.public_label());
  if (passed.simulator_agrees) right_on.add(device_label(devices.simulator->device));
  if (passed.second_opinion) right_on.add(devices.others[*passed.second_opinion].public_label());
  right_on.add(reduction.right_on);
  summary.right_on = right_on.all();
  summary.wrong_on = reduction.wrong_on;
  summary.ruled_out = causes_ruled_out(passed);
  if (passed.cured_unoptimised) summary.workaround = "Build with -cl-opt-disable.";
  return summary;
}

FaultSummary summary_of_diagnosis(const Diagnosis& diagnosis, const Survey& survey) {
  const Finding* finding = diagnosis.findings.empty() ? nullptr : diagnosis.findings.data();
  FaultSummary summary{.suspect = finding != nullptr && finding->blames_reference ? diagnosis.reference_device
                                                                                  : diagnosis.suspect_device};
  summary.suspect.formats.clear();
  const std::optional<FaultSummary>& earlier = survey.facts.fault_summary;
  const bool adds = earlier && !earlier->keeps_values && same_driver_and_device(earlier->suspect, summary.suspect);
  if (adds) summary = *earlier;
  summary.keeps_values = !survey.has_confirmed_values();
  summary.comparing = settings_of(diagnosis.options.judge.compare);
  summary.diagnosis = finding != nullptr ? verdict_of(*finding) : no_fault_text(diagnosis);
  if (finding == nullptr) return summary;
  summary.cause = cause_name(finding->cause);
  if (finding->shows(Evidence::Kind::cured_unoptimised) || finding->shows(Evidence::Kind::builds_unoptimised))
    summary.workaround = "Build with -cl-opt-disable.";
  if (finding->cause == Cause::fast_math || finding->cause == Cause::runtime ||
      finding->conclusion == Conclusion::magnifies_contraction)
    summary.workaround = advice_for(*finding, diagnosis);
  if (adds) return summary;
  const std::string where =
      finding->launch != 0 ? formatted("In launch {}", finding->launch) : formatted("At command {}", finding->command);
  if (const auto& stop = finding->about.stop) summary.symptom = formatted("{}, it {}.", where, stop_verb(*stop));
  if (finding->difference && !finding->difference->values.samples.empty()) {
    const ValueComparison& values = finding->difference->values;
    const Sample& sample = values.samples[0];
    summary.symptom = formatted("{}, {} of {} {}.", where, values.different, counted(values.values, "value"),
                                deviation(values, finding->cause));
    summary.place = finding->difference->place() + ", " + sample.place;
    summary.type = sample.type;
    summary.expected = finding->blames_reference ? sample.actual : sample.expected;
    summary.actual = finding->blames_reference ? sample.expected : sample.actual;
  }
  return summary;
}

}  // namespace clr
