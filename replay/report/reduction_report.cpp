#include "replay/report/reduction_report.hpp"

#include <nlohmann/json.hpp>

#include "replay/report/terminal.hpp"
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
  const FaultSummary& dossier = reduction.dossier;
  const char* ending = reduction.ending == Reduction::Ending::finished ? ""
                       : reduction.ending == Reduction::Ending::out_of_time
                           ? ", the best before the budget ran out; reduce that to go on"
                           : ", the best before the interrupt; reduce that to go on";
  std::vector<std::vector<std::string>> rows{{"from", reduction.original.text()}, {"to", reduction.reduced.text()}};
  if (reduction.launch != 0)
    rows.push_back({"launch", formatted("{}, of kernel {}", reduction.launch, reduction.kernel)});
  const std::string rate = dossier.attempts > 0
                               ? formatted("in {} of {}", dossier.failures, counted(dossier.attempts, "run"))
                               : "but not in the last runs";
  rows.push_back({"wrong on", device_label(dossier.suspect) + ", " + rate});
  for (const std::string& label : dossier.wrong_on) rows.push_back({"", label});
  for (const std::string& label : dossier.right_on)
    rows.push_back({&label == dossier.right_on.data() ? "right on" : "", label});
  rows.push_back({"fault", dossier.symptom});
  if (!dossier.place.empty())
    rows.push_back({"first", formatted("{}: expected {}, actual {}", dossier.place, dossier.expected, dossier.actual)});
  rows.push_back({"cause", dossier.cause});
  if (!dossier.workaround.empty()) rows.push_back({"workaround", dossier.workaround});
  rows.push_back({"search", formatted("{} tried and {} kept, in {:.0f} s", counted(reduction.tried, "candidate"),
                                      reduction.kept, reduction.seconds)});
  std::string text = formatted("reduced: wrote {}{}\n{}", output, ending, table(rows));
  if (!dossier.log.empty()) text += "\nThe driver's last words:\n" + indented(dossier.log);
  for (const std::string& source : reduction.sources) {
    if (reduction.reduced.lines <= most_source_lines_shown) text += "\n" + indented(source);
  }
  return text + formatted("\nFor a folder that the vendor can run: clreplay export {} -o report\n", shell_word(output));
}

std::string reduction_json(const Reduction& reduction, const std::string& output) {
  using Object = nlohmann::ordered_json;
  const FaultSummary& dossier = reduction.dossier;
  Object json{{"output", output},
              {"complete", reduction.ending == Reduction::Ending::finished},
              {"cause", dossier.cause},
              {"launch", reduction.launch != 0 ? Object(reduction.launch) : Object()},
              {"kernel", reduction.launch != 0 ? Object(reduction.kernel) : Object()},
              {"device", device_label(dossier.suspect)},
              {"reference", reduction.reference},
              {"symptom", dossier.symptom},
              {"attempts", dossier.attempts},
              {"failures", dossier.failures},
              {"right_on", dossier.right_on},
              {"wrong_on", dossier.wrong_on},
              {"ruled_out", dossier.ruled_out},
              {"workaround", dossier.workaround},
              {"original", case_size_json(reduction.original)},
              {"reduced", case_size_json(reduction.reduced)},
              {"sources", reduction.sources},
              {"candidates", reduction.tried},
              {"seconds", reduction.seconds},
              {"warnings", reduction.warnings.all()}};
  if (!dossier.place.empty())
    json["first"] = {
        {"place", dossier.place}, {"type", dossier.type}, {"expected", dossier.expected}, {"actual", dossier.actual}};
  return json.dump(2, ' ', true, Object::error_handler_t::replace) + "\n";
}

}  // namespace clr
