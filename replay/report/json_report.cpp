#include "replay/report/json_report.hpp"

#include <nlohmann/json.hpp>

#include "replay/report/text_report.hpp"
#include "replay/run/installation.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

Json device_json(const Device& device) {
  return {{"name", device.name},         {"vendor", device.vendor},
          {"version", device.version},   {"driver_version", device.driver_version},
          {"platform", device.platform}, {"platform_version", device.platform_version}};
}

Json side_json(const std::string& label, const std::optional<Device>& device) {
  return {{"description", label}, {"device", device ? device_json(*device) : Json()}};
}

Json place_json(const Discrepancy::Place& place) {
  return {{"command", place.command != 0 ? Json(place.command) : Json()},
          {"description", place.description},
          {"detail", place.detail}};
}

void add_correspondence(Json& result, const Correspondence& lined, const Comparison& comparison) {
  result["lined_up"] = {{"launches", lined.launches}, {"readbacks", lined.readbacks}};
  for (const Aspect aspect : all_aspects)
    result["aspects"][std::string(aspect_name(aspect))] = lined.state_of(aspect, comparison);
  result["parts_in"] = lined.discrepancies.empty() ? Json() : Json(aspect_name(lined.discrepancies[0].aspect));
  result["partings"] = Json::array();
  for (const Discrepancy& discrepancy : lined.discrepancies) {
    result["partings"].push_back({{"in", aspect_name(discrepancy.aspect)},
                                  {"summary", discrepancy.summary},
                                  {"leads_to_difference", discrepancy.leads_to_difference},
                                  {"expected", place_json(discrepancy.expected)},
                                  {"actual", place_json(discrepancy.actual)}});
  }
}

void add_printed(Json& result, const PrintedComparison& printed) {
  if (printed.compared == 0 && printed.why_unverified.empty()) return;
  result["printed"] = {{"compared", printed.compared},
                       {"different", printed.different},
                       {"close", printed.close},
                       {"unverified", printed.unverified},
                       {"reason", printed.why_unverified.empty() ? Json() : Json(printed.why_unverified)}};
  if (!printed.first) return;
  const auto line_of = [](const std::vector<std::string>& lines) { return lines.empty() ? "" : lines[0]; };
  result["printed"]["first"] = {{"command", printed.first->command},
                                {"offset", 0},
                                {"type", "printf"},
                                {"expected", line_of(printed.first->expected)},
                                {"actual", line_of(printed.first->actual)}};
  if (!result.contains("first")) result["first"] = Json(result["printed"]["first"]);
}

Json not_finite_json(const NotFiniteCount& count) {
  return {{"nan", count.nans}, {"infinite", count.infinities}, {"partial", count.is_partial}};
}

Json profile_json(const Profile& profile) {
  Json result;
  for (size_t side = 0; side < profile.sides.size(); ++side) {
    Json entry{{"description", profile.sides[side].label},
               {"clock", profile.sides[side].by_host_clock ? "host" : "device"},
               {"kernels", Json::array()},
               {"transfers", Json::array()}};
    for (const Profile::Row& row : profile.rows) {
      const Profile::Times& times = row.sides[side];
      Json& added = entry[row.is_kernel ? "kernels" : "transfers"].emplace_back(Json{{"name", row.name},
                                                                                     {"count", times.count},
                                                                                     {"total_ns", times.total},
                                                                                     {"median_ns", times.median},
                                                                                     {"longest_ns", times.longest}});
      if (row.program != 0) added["program"] = row.program;
    }
    result[side == 0 ? "device" : "reference"] = std::move(entry);
  }
  return result;
}

}  // namespace

Json mismatch_json(const Mismatch& mismatch) {
  const ValueComparison& values = mismatch.values;
  const Sample& sample = values.samples.front();
  const LastWriter& writer = values.writer;
  Json result{{"command", mismatch.command},
              {"offset", sample.offset},
              {"type", sample.type},
              {"expected", sample.expected},
              {"actual", sample.actual},
              {"element", sample.place},
              {"element_type", values.element_type},
              {"buffer", mismatch.memory->id},
              {"values", values.values},
              {"values_different", values.different},
              {"largest_error", formatted("{}", values.largest_error)},
              {"launch", writer.kernel ? Json(writer.launch) : Json()},
              {"kernel", writer.kernel ? Json(writer.kernel->name) : Json()},
              {"argument", writer.argument ? Json(*writer.argument) : Json()}};
  if (sample.position) result["position"] = *sample.position;
  if (values.psnr) result["psnr"] = *values.psnr;
  return result;
}

std::string report_json(const Report& report) {
  const Comparison& comparison = report.comparison;
  Json result{{"verdict", verdict_name(report.verdict)},
              {"readbacks",
               {{"compared", comparison.compared},
                {"different", comparison.different},
                {"close", comparison.close},
                {"unverified", comparison.unverified}}},
              {"launches", report.launches},
              {"unwritten_bytes", comparison.unwritten_bytes},
              {"warnings", report.warnings.all()},
              {"sides",
               {{"expected", side_json(report.expected_label, report.expected_device)},
                {"actual", side_json(report.actual_label, report.actual_device)}}}};
  if (comparison.first) result["first"] = mismatch_json(*comparison.first);
  if (!report.absent_suspect.empty()) result["suspect_not_run"] = report.absent_suspect;
  if (comparison.outliers > 0) result["outliers"] = comparison.outliers;
  for (const Unverified& each : comparison.why_unverified)
    result["why_unverified"].push_back(
        {{"reason", each.reason}, {"count", each.count}, {"command", each.first != 0 ? Json(each.first) : Json()}});
  if (comparison.expected_not_finite.any() || comparison.actual_not_finite.any())
    result["not_finite"] = {{"expected", not_finite_json(comparison.expected_not_finite)},
                            {"actual", not_finite_json(comparison.actual_not_finite)}};
  if (const auto& effect = report.edit) {
    const bool has_answer =
        effect->has_reference && !report.expected_side_stopped && report.verdict != Verdict::unverified;
    result["edit"] = {{"description", effect->edit},
                      {"readbacks_changed", effect->comparison.different},
                      {"before", not_finite_json(effect->comparison.expected_not_finite)},
                      {"after", not_finite_json(effect->comparison.actual_not_finite)},
                      {"agrees_with_reference", has_answer ? Json(exit_status(report.verdict) == 0) : Json()}};
  }
  for (size_t side = 0; side < 2; ++side) {
    Json& about = result["sides"][side == 0 ? "expected" : "actual"];
    about["environment"] = Json::object();
    for (const Variable& variable : report.variables[side]) about["environment"][variable.name] = variable.value;
    if (report.driver_logs) about["driver_log"] = (*report.driver_logs)[side];
  }
  if (report.varies) result["varies"] = *report.varies;
  if (!comparison.other_work.empty()) result["parting"] = comparison.other_work;
  if (!comparison.other_work.empty() && !comparison.first)
    result["first"] = {{"command", comparison.other_work_command},
                       {"offset", 0},
                       {"type", "command"},
                       {"expected", ""},
                       {"actual", ""}};
  add_printed(result, report.printed);
  if (report.correspondence) add_correspondence(result, *report.correspondence, comparison);
  if (report.profile) result["profile"] = profile_json(*report.profile);
  if (report.stop)
    result["stop"] = {{"command", report.stop->command},
                      {"description", report.stopped_at},
                      {"reason", report.stop->reason},
                      {"log", report.stop->log},
                      {"side", report.expected_side_stopped ? "expected" : "actual"}};
  if (!report.kernel_output.empty()) result["printf"] = report.kernel_output;
  return json_text(result);
}

std::string info_json(const OpenTrace& trace) {
  const Survey& survey = trace.survey;
  const Origin& origin = survey.facts.origin;
  Json result{{"format", trace.file.version()},
              {"complete", trace.file.ending() == Ending::complete},
              {"commands", survey.commands},
              {"launches", survey.launches.count},
              {"first_launch", survey.launches.first},
              {"readbacks", survey.readbacks},
              {"builds", survey.builds},
              {"failed_calls", survey.failed_calls},
              {"warnings", survey.warnings},
              {"application", origin.application},
              {"system", origin.system},
              {"replayed", origin.replayed},
              {"bytes", trace.file.size()},
              {"devices", Json::array()},
              {"environment", Json::object()}};
  const FaultSummary summary = survey.facts.fault_summary.value_or(FaultSummary());
  const std::string suspect = survey.facts.fault_summary ? device_label(summary.suspect) : "";
  for (const auto& [key, text] : {std::pair{"suspect", suspect},
                                  {"symptom", summary.symptom},
                                  {"cause", summary.cause},
                                  {"diagnosis", summary.diagnosis},
                                  {"workaround", summary.workaround},
                                  {"ending", origin.ending},
                                  {"note", origin.note}})
    result[key] = text.empty() ? Json() : Json(text);
  result["confirmed"] = survey.has_confirmed_values();
  for (const Device& device : survey.facts.devices) result["devices"].push_back(device_json(device));
  for (const Variable& variable : origin.environment) result["environment"][variable.name] = variable.value;
  return json_text(result);
}

std::string devices_json(const Installation& installation) {
  Json list = Json::array();
  for (const Target& target : installation.targets) {
    Json entry{{"index", list.size()}, {"type", device_kind(target)}, {"library", target.driver.library}};
    entry.update(device_json(target.device));
    list.push_back(std::move(entry));
  }
  Json parts = Json::array();
  for (const OptionalPart& part : installation.parts)
    parts.push_back({{"name", part.name},
                     {"present", part.present},
                     {"package", os::package_of(part.software)},
                     {"cost", part.cost}});
  return json_text({{"devices", list},
                    {"warnings", installation.problems},
                    {"explanation", installation.explanation},
                    {"optional", parts}});
}

}  // namespace clr
