#include "replay/report/fault_summary.hpp"

#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr double poll_seconds = 30;

std::vector<std::string> causes_ruled_out(const Standard& standard) {
  if (!standard.sees_all()) return {};
  std::vector<std::string> found_none;
  const auto add_unless = [&](std::string_view complaint, const char* text) {
    if (!standard.complaints.contains(std::string(complaint))) found_none.emplace_back(text);
  };
  add_unless(cause_name(Cause::race), "data races");
  add_unless(cause_name(Cause::barrier_divergence), "divergent barriers");
  add_unless(cause_name(Cause::out_of_bounds), "accesses out of bounds");
  if (standard.checks_values) add_unless(uninitialised_complaint, "uninitialised values");
  std::vector<std::string> all;
  if (!found_none.empty())
    all.push_back(joined(found_none, ", ") + ": Oclgrind runs all of it, unoptimised, and finds none");
  if (standard.checks_arithmetic &&
      std::none_of(standard.complaints.begin(), standard.complaints.end(), is_about_arithmetic))
    all.emplace_back(
        "integer division by zero, and overflow of int and long in +, - and *: checked as it runs under Oclgrind");
  return all;
}

void add_once(std::vector<std::string>& labels, const std::string& label) {
  if (std::find(labels.begin(), labels.end(), label) == labels.end()) labels.push_back(label);
}

}  // namespace

FaultSummary dossier_of(const Devices& devices, const Standard& standard, const Evidence& evidence, Cause cause) {
  FaultSummary fault_summary{.suspect = devices.suspect.device, .cause = std::string(cause_name(cause))};
  fault_summary.suspect.formats.clear();
  if (const std::optional<Stop>& stop = evidence.actual.stop) {
    fault_summary.symptom = formatted("It {}: {}.",
                                      stop->kind == StopKind::crashed ? "crashes"
                                      : stop->kind == StopKind::hung  ? "hangs"
                                                                      : "is refused",
                                      stop->reason);
    fault_summary.log = trimmed(stop->log);
  } else {
    const ValueComparison& values = evidence.difference->values;
    const Sample& sample = values.samples[0];
    fault_summary.symptom = formatted("{} of {} {} wrong.", values.different, counted(values.values, "value"),
                                      values.different == 1 ? "is" : "are");
    fault_summary.place = evidence.difference->place() + ", " + sample.place;
    fault_summary.type = sample.type;
    fault_summary.expected = sample.expected;
    fault_summary.actual = sample.actual;
  }
  // A warning on the terminal does not reach the vendor, and a diagnosis does not look at the arithmetic.
  const Complaints& complaints = standard.complaints;
  if (!complaints.empty())
    fault_summary.symptom +=
        " The program may be undefined: " + joined({complaints.begin(), complaints.end()}, "; ") + ".";
  if (cause == Cause::compiler && !evidence.actual.stop &&
      std::any_of(complaints.begin(), complaints.end(), is_about_arithmetic))
    fault_summary.cause = cause_name(Cause::undetermined);
  fault_summary.attempts = standard.attempts;
  fault_summary.failures = standard.failures;
  fault_summary.right_on = {devices.reference.target.is_simulator() ? device_label(devices.reference.target.device)
                                                                    : devices.reference.label()};
  if (standard.simulator_agrees) add_once(fault_summary.right_on, device_label(devices.simulator->device));
  if (standard.second_opinion) add_once(fault_summary.right_on, devices.others[*standard.second_opinion].label());
  fault_summary.ruled_out = causes_ruled_out(standard);
  if (standard.cured_unoptimised) fault_summary.workaround = "Build with -cl-opt-disable.";
  return fault_summary;
}

void poll_devices(FaultSummary& fault_summary, const TestCase& test, const Observation& expected, const Oracle& oracle,
                  Lab& lab) {
  for (const Target& target : lab.catalog.all()) {
    const std::string label = device_label(target.device);
    if (same_driver_and_device(target.device, fault_summary.suspect) || target.is_simulator()) continue;
    const Observation seen =
        oracle.runner_for({target}).run(test, std::min(poll_seconds, lab.options.judge.timeout), true);
    // One that refuses may only lack a feature.
    if (seen.stop && seen.stop->kind == StopKind::failed) continue;
    add_once(oracle.agree(test, expected, seen) ? fault_summary.right_on : fault_summary.wrong_on, label);
  }
}

}  // namespace clr
