#include "replay/report/reduction_report.hpp"

#include <nlohmann/json.hpp>

#include "replay/report/fault_summary.hpp"
#include "replay/report/fault_text.hpp"
#include "replay/report/step_report.hpp"
#include "replay/text/json.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t most_source_lines_shown = 60;

Json case_size_json(const CaseSize& size) {
  return {{"commands", size.commands}, {"launches", size.launches}, {"work_items", size.work_items},
          {"bytes", size.bytes},       {"lines", size.lines},       {"tokens", size.tokens}};
}

}  // namespace

std::string nothing_to_reduce_text(const Diagnosis& diagnosis) {
  for (const Finding& each : diagnosis.findings) {
    if (each.blames_reference && !each.wrong_side().empty())
      return formatted("it is the reference, {}, that goes wrong; give that as --device", each.wrong_side());
  }
  for (const Finding& each : diagnosis.findings) {
    if (!is_harmless(each.cause))
      return formatted(
          "no replay shows a fault of {} that a reference is free of, though \"clreplay diagnose\" has this: {}",
          diagnosis.suspect, verdict_of(each));
  }
  return formatted("{} agrees with {}{}", diagnosis.suspect, diagnosis.reference,
                   diagnosis.findings.empty() ? "" : ", but for differences that OpenCL permits");
}

Remarks reduction_warnings(const Reduction& reduction) {
  Remarks warnings = reduction.warnings;
  const Requirements& passed = reduction.passed;
  const bool finished = reduction.ending == Reduction::Ending::finished;
  if (reduction.own_fault)
    warnings.add("this is no case for a vendor, says a diagnosis of it: " + verdict_of(*reduction.own_fault));
  if (!passed.is_checked()) {
    std::string reason = reduction.devices.simulator
                             ? "it cannot check itself, and Oclgrind cannot run it or takes too long"
                             : "it cannot check itself, and Oclgrind is not installed";
    if (!finished) reason = "it ended before it had been checked";
    warnings.add(reason + ", so nothing vouches that the kernel is well defined, and what it computes is not reduced");
  } else if (!passed.simulator_agrees && !passed.second_opinion) {
    warnings.add(
        "no second implementation agrees with the reference, so the expected values are in doubt, and what the kernel "
        "computes is not reduced");
  }
  if (const std::string text = objections_text(passed.objections); !text.empty())
    warnings.add("it may be an undefined program, since the checks have objected to it from their first run: " + text);
  return warnings;
}

std::string reduction_text(const Reduction& reduction, const std::string& output) {
  const FaultSummary summary = fault_summary_of(reduction);
  const char* end = reduction.ending == Reduction::Ending::out_of_time ? "the budget ran out" : "the interrupt";
  const std::string ending = reduction.ending == Reduction::Ending::finished
                                 ? ""
                                 : formatted(", the best before {}; reduce that to go on", end);
  std::vector<std::vector<std::string>> rows{{"from", reduction.original.text()}, {"to", reduction.reduced.text()}};
  if (reduction.launch != 0)
    rows.push_back({"launch", formatted("{}, of kernel {}", reduction.launch, reduction.kernel)});
  if (reduction.stepping)
    rows.push_back({"statement", formatted("{} of the original: {}", place_text(reduction.stepping->first->place),
                                           reduction.stepping->first->statement)});
  const std::string rate = formatted("in {} of {}", summary.failures, counted(summary.attempts, "run"));
  rows.push_back({is_permitted(reduction.cause) ? "differs on" : "wrong on",
                  device_label(summary.suspect) + ", " + (summary.attempts > 0 ? rate : "but not in the last runs")});
  for (const std::string& label : summary.wrong_on) rows.push_back({"", label});
  for (const std::string& label : summary.right_on)
    rows.push_back(
        {&label == summary.right_on.data() ? (is_permitted(reduction.cause) ? "agrees on" : "right on") : "", label});
  rows.push_back({is_permitted(reduction.cause) ? "symptom" : "fault", summary.symptom});
  if (!summary.place.empty())
    rows.push_back({"first", formatted("{}: expected {}, actual {}", summary.place, summary.expected, summary.actual)});
  rows.push_back({"cause", summary.cause});
  if (!summary.workaround.empty()) rows.push_back({"workaround", summary.workaround});
  rows.push_back({"search", formatted("{} tried and {} kept, in {:.0f} s", counted(reduction.tried, "candidate"),
                                      reduction.kept, reduction.seconds)});
  std::string text = formatted("reduced: wrote {}{}\n{}", output, ending, table(rows));
  if (!summary.log.empty()) text += "\nThe driver's last words:\n" + indented(summary.log);
  for (const std::string& source : reduction.sources) {
    if (reduction.reduced.lines <= most_source_lines_shown) text += "\n" + indented(source);
  }
  return text + formatted("\nFor a folder that the vendor can run: clreplay export {} -o report\n", shell_word(output));
}

std::string reduction_json(const Reduction& reduction, const std::string& output) {
  const FaultSummary summary = fault_summary_of(reduction);
  Json json{{"output", output},
            {"complete", reduction.ending == Reduction::Ending::finished},
            {"cause", summary.cause},
            {"launch", reduction.launch != 0 ? Json(reduction.launch) : Json()},
            {"kernel", reduction.launch != 0 ? Json(reduction.kernel) : Json()},
            {"device", device_label(summary.suspect)},
            {"reference", reduction.devices.reference.label()},
            {"symptom", summary.symptom},
            {"attempts", summary.attempts},
            {"failures", summary.failures},
            {"right_on", summary.right_on},
            {"wrong_on", summary.wrong_on},
            {"ruled_out", summary.ruled_out},
            {"workaround", summary.workaround},
            {"original", case_size_json(reduction.original)},
            {"reduced", case_size_json(reduction.reduced)},
            {"sources", reduction.sources},
            {"candidates", reduction.tried},
            {"seconds", reduction.seconds},
            {"warnings", reduction_warnings(reduction).all()}};
  if (reduction.stepping) json["original"]["statement"] = turning_json(*reduction.stepping);
  if (reduction.reduced_stepping) json["reduced"]["statement"] = turning_json(*reduction.reduced_stepping);
  if (!summary.place.empty())
    json["first"] = {
        {"place", summary.place}, {"type", summary.type}, {"expected", summary.expected}, {"actual", summary.actual}};
  return json_text(json);
}

}  // namespace clr
