#include <nlohmann/json.hpp>

#include "replay/archive/formats.hpp"
#include "replay/archive/listing.hpp"
#include "replay/text/json.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

Json result_json(const CheckReport& report, const CheckResult& result) {
  return {{"trace", result.trace},
          {"flags", result.flags},
          {"device", result.device},
          {"driver", report.heading(result.device)},
          {"status", standing_name(result.standing)},
          {"verdict", result.verdict.empty() ? Json() : Json(result.verdict)},
          {"reason", result.reason},
          {"description", result.description},
          {"details", result.details},
          {"command", result.command},
          {"warnings", result.warnings},
          {"seconds", result.seconds}};
}

CheckResult parse_result(const Json& json, size_t devices) {
  CheckResult result;
  json.at("trace").get_to(result.trace);
  json.at("flags").get_to(result.flags);
  json.at("device").get_to(result.device);
  if (result.device >= devices) throw Error("a result names a device that is not listed");
  const auto status = json.at("status").get<std::string>();
  const auto standing = std::find_if(all_standings.begin(), all_standings.end(),
                                     [&](Standing each) { return standing_name(each) == status; });
  if (standing == all_standings.end()) throw Error(formatted("\"{}\" is no status", status));
  result.standing = *standing;
  result.verdict = json.at("verdict").is_null() ? "" : json.at("verdict").get<std::string>();
  json.at("reason").get_to(result.reason);
  json.at("description").get_to(result.description);
  json.at("details").get_to(result.details);
  json.at("command").get_to(result.command);
  json.at("warnings").get_to(result.warnings);
  json.at("seconds").get_to(result.seconds);
  return result;
}

CheckReport parse_report(const Json& json) {
  if (json.contains("error")) throw Error("that check ended with an error: " + json.at("error").get<std::string>());
  CheckReport report;
  for (const Json& device : json.at("devices")) {
    const auto text = [&](const char* key) { return device.at(key).get<std::string>(); };
    report.devices.push_back({text("driver"), text("description"), text("library"), text("family")});
  }
  for (const Json& result : json.at("results")) report.results.push_back(parse_result(result, report.devices.size()));
  json.at("warnings").get_to(report.warnings);
  const Json& shards = json.at("shards");
  shards.at("archive").get_to(report.archive);
  shards.at("options").get_to(report.options);
  shards.at("count").get_to(report.shard_count);
  shards.at("present").get_to(report.shards);
  if (report.shards.empty() || *report.shards.begin() == 0 || *report.shards.rbegin() > report.shard_count ||
      report.shard_count > most_shards)
    throw Error("its shards are out of range");
  return report;
}

}  // namespace

std::string check_json(const CheckReport& report) {
  Json json;
  for (const Standing standing : all_standings) json[std::string(standing_name(standing))] = report.count(standing);
  json["complete"] = report.missing_shards.empty();
  for (const char* list : {"devices", "results", "regressions", "repairs"}) json[list] = Json::array();
  for (const CheckedDevice& device : report.devices) {
    json["devices"].push_back({{"driver", device.driver},
                               {"description", device.label},
                               {"library", device.library},
                               {"family", device.family}});
  }
  for (const CheckResult& result : report.results) json["results"].push_back(result_json(report, result));
  for (const Turn& turn : turns_of(report)) {
    json[turn.breaks ? "regressions" : "repairs"].push_back(
        {{"trace", turn.after->trace},
         {"flags", turn.after->flags},
         {turn.breaks ? "last_good" : "last_bad", report.heading(turn.before->device)},
         {turn.breaks ? "first_bad" : "first_good", report.heading(turn.after->device)}});
  }
  json["shards"] = {{"count", report.shard_count},
                    {"present", report.shards},
                    {"archive", report.archive},
                    {"options", report.options}};
  json["warnings"] = report.warnings;
  return json_text(json);
}

CheckReport parse_check(const std::string& text, const std::string& name) {
  try {
    return parse_report(Json::parse(text));
  } catch (const std::exception& error) {
    // The library's messages start with a code in brackets.
    std::string_view reason = error.what();
    if (reason.starts_with('[')) reason = trimmed(reason.substr(reason.find(']') + 1));
    throw Error(formatted("{} is not a report of \"clreplay check --json\": {}", name,
                          trimmed(text).empty() ? "it is empty" : reason));
  }
}

}  // namespace clr
