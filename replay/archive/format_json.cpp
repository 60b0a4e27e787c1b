#include <nlohmann/json.hpp>

#include "replay/archive/formats.hpp"
#include "replay/archive/listing.hpp"
#include "replay/text/json.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

Json result_json(const ArchiveReport& report, const EntryResult& result) {
  return {{"trace", result.trace},
          {"flags", result.flags},
          {"device", result.device},
          {"driver", report.heading(result.device)},
          {"status", status_name(result.status)},
          {"verdict", result.verdict.empty() ? Json() : Json(result.verdict)},
          {"reason", result.reason},
          {"description", result.description},
          {"details", result.details},
          {"command", result.command},
          {"warnings", result.warnings},
          {"seconds", result.seconds},
          {"confirmed", result.is_confirmed},
          {"suspect_not_run", result.lacks_suspect}};
}

EntryResult parse_result(const Json& json, size_t devices) {
  EntryResult result;
  json.at("trace").get_to(result.trace);
  json.at("flags").get_to(result.flags);
  json.at("device").get_to(result.device);
  if (result.device >= devices) throw Error("a result names a device that is not listed");
  const auto name = json.at("status").get<std::string>();
  const auto status = std::ranges::find(all_statuses, name, status_name);
  if (status == all_statuses.end()) throw Error(formatted("\"{}\" is no status", name));
  result.status = *status;
  result.verdict = json.at("verdict").is_null() ? "" : json.at("verdict").get<std::string>();
  json.at("reason").get_to(result.reason);
  json.at("description").get_to(result.description);
  json.at("details").get_to(result.details);
  json.at("command").get_to(result.command);
  json.at("warnings").get_to(result.warnings);
  json.at("seconds").get_to(result.seconds);
  result.is_confirmed = json.value("confirmed", true);
  result.lacks_suspect = json.value("suspect_not_run", false);
  return result;
}

ArchiveReport parse_report(const Json& json) {
  if (json.contains("error")) throw Error("that check ended with an error: " + json.at("error").get<std::string>());
  ArchiveReport report;
  for (const Json& device : json.at("devices")) {
    const auto text = [&](const char* key) { return device.at(key).get<std::string>(); };
    report.devices.push_back({text("driver"), text("description"), text("library"), text("family")});
  }
  for (const Json& result : json.at("results")) report.results.push_back(parse_result(result, report.devices.size()));
  json.at("warnings").get_to(report.warnings);
  const Json& shards = json.at("shards");
  shards.at("archive").get_to(report.archive);
  shards.at("options").get_to(report.options);
  report.has_lost_connection = json.value("lost_connection", false);
  shards.at("count").get_to(report.shard_count);
  shards.at("present").get_to(report.shards);
  if (report.shards.empty() || *report.shards.begin() == 0 || *report.shards.rbegin() > report.shard_count ||
      report.shard_count > most_shards)
    throw Error("its shards are out of range");
  return report;
}

}  // namespace

std::string archive_json(const ArchiveReport& report) {
  Json json;
  for (const EntryStatus status : all_statuses) json[std::string(status_name(status))] = report.count(status);
  json["complete"] = report.is_complete();
  json["lost_connection"] = report.has_lost_connection;
  for (const char* list : {"devices", "results", "regressions", "repairs", "changes"}) json[list] = Json::array();
  for (const ReportedDevice& device : report.devices) {
    json["devices"].push_back({{"driver", device.driver},
                               {"description", device.label},
                               {"library", device.library},
                               {"family", device.family}});
  }
  for (const EntryResult& result : report.results) json["results"].push_back(result_json(report, result));
  for (const VersionChange& change : version_changes(report)) {
    if (change.is_unsettled()) {
      json["changes"].push_back({{"trace", change.after->trace},
                                 {"flags", change.after->flags},
                                 {"before", report.heading(change.before->device)},
                                 {"after", report.heading(change.after->device)}});
      continue;
    }
    json[change.breaks ? "regressions" : "repairs"].push_back(
        {{"trace", change.after->trace},
         {"flags", change.after->flags},
         {change.breaks ? "last_good" : "last_bad", report.heading(change.before->device)},
         {change.breaks ? "first_bad" : "first_good", report.heading(change.after->device)}});
  }
  json["shards"] = {{"count", report.shard_count},
                    {"present", report.shards},
                    {"archive", report.archive},
                    {"options", report.options}};
  json["warnings"] = report.warnings;
  return json_text(json);
}

ArchiveReport parse_archive_json(const std::string& text, const std::string& name) try {
  return parse_report(Json::parse(text));
} catch (const std::exception& error) {
  // The library's messages start with a code in brackets.
  std::string_view reason = error.what();
  if (reason.starts_with('[')) reason = trimmed(reason.substr(reason.find(']') + 1));
  throw Error(formatted("{} is not a report of \"clreplay check --json\": {}", name,
                        trimmed(text).empty() ? "it is empty" : reason));
}

}  // namespace clr
