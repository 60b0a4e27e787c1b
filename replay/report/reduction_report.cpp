#include "replay/report/reduction_report.hpp"

#include <nlohmann/json.hpp>

#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t most_source_lines_shown = 60;

nlohmann::ordered_json case_size_json(const CaseSize& size) {
  return {{"commands", size.commands}, {"launches", size.launches}, {"work_items", size.work_items},
          {"bytes", size.bytes},       {"lines", size.lines},       {"tokens", size.tokens}};
}

}  // namespace

std::string reduction_text(const Reduction& reduction, const std::string& output) {
  const FaultSummary& fault_summary = reduction.fault_summary;
  const char* ending = reduction.ending == Reduction::Ending::finished ? ""
                       : reduction.ending == Reduction::Ending::out_of_time
                           ? ", the best before the budget ran out; reduce that to go on"
                           : ", the best before the interrupt; reduce that to go on";
  std::vector<std::vector<std::string>> rows{{"from", reduction.original.text()}, {"to", reduction.reduced.text()}};
  if (reduction.launch != 0)
    rows.push_back({"launch", formatted("{}, of kernel {}", reduction.launch, reduction.kernel)});
  const std::string rate = fault_summary.attempts > 0 ? formatted("in {} of {}", fault_summary.failures,
                                                                  counted(fault_summary.attempts, "run"))
                                                      : "but not in the last runs";
  rows.push_back({"wrong on", device_label(fault_summary.suspect) + ", " + rate});
  for (const std::string& label : fault_summary.wrong_on) rows.push_back({"", label});
  for (const std::string& label : fault_summary.right_on)
    rows.push_back({&label == fault_summary.right_on.data() ? "right on" : "", label});
  rows.push_back({"fault", fault_summary.symptom});
  if (!fault_summary.place.empty())
    rows.push_back({"first", formatted("{}: expected {}, actual {}", fault_summary.place, fault_summary.expected,
                                       fault_summary.actual)});
  rows.push_back({"cause", fault_summary.cause});
  if (!fault_summary.workaround.empty()) rows.push_back({"workaround", fault_summary.workaround});
  rows.push_back({"search", formatted("{} tried and {} kept, in {:.0f} s", counted(reduction.tried, "candidate"),
                                      reduction.kept, reduction.seconds)});
  std::string text = formatted("reduced: wrote {}{}\n{}", output, ending, table(rows));
  if (!fault_summary.log.empty()) text += "\nThe driver's last words:\n" + indented(fault_summary.log);
  for (const std::string& source : reduction.sources) {
    if (reduction.reduced.lines <= most_source_lines_shown) text += "\n" + indented(source);
  }
  return text + formatted("\nFor a folder that the vendor can run: clreplay export {} -o report\n", shell_word(output));
}

std::string reduction_json(const Reduction& reduction, const std::string& output) {
  using Object = nlohmann::ordered_json;
  const FaultSummary& fault_summary = reduction.fault_summary;
  Object json{{"output", output},
              {"complete", reduction.ending == Reduction::Ending::finished},
              {"cause", fault_summary.cause},
              {"launch", reduction.launch != 0 ? Object(reduction.launch) : Object()},
              {"kernel", reduction.launch != 0 ? Object(reduction.kernel) : Object()},
              {"device", device_label(fault_summary.suspect)},
              {"reference", reduction.reference},
              {"symptom", fault_summary.symptom},
              {"attempts", fault_summary.attempts},
              {"failures", fault_summary.failures},
              {"right_on", fault_summary.right_on},
              {"wrong_on", fault_summary.wrong_on},
              {"ruled_out", fault_summary.ruled_out},
              {"workaround", fault_summary.workaround},
              {"original", case_size_json(reduction.original)},
              {"reduced", case_size_json(reduction.reduced)},
              {"sources", reduction.sources},
              {"candidates", reduction.tried},
              {"seconds", reduction.seconds},
              {"warnings", reduction.warnings.all()}};
  if (!fault_summary.place.empty())
    json["first"] = {{"place", fault_summary.place},
                     {"type", fault_summary.type},
                     {"expected", fault_summary.expected},
                     {"actual", fault_summary.actual}};
  return json.dump(2, ' ', true, Object::error_handler_t::replace) + "\n";
}

}  // namespace clr
