#include "replay/archive/results.hpp"

#include <algorithm>
#include <map>

#include "replay/text/look_up.hpp"
#include "replay/text/remarks.hpp"
#include "replay/text/suggestion.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

std::string_view status_name(EntryStatus status) {
  using enum EntryStatus;
  return look_up(status, {{passed, "passed"},
                          {failed, "failed"},
                          {skipped, "skipped"},
                          {known, "known"},
                          {fixed, "fixed"},
                          {unverified, "unverified"}});
}

Tone status_tone(EntryStatus status) {
  using enum EntryStatus;
  if (status == passed || status == fixed) return Tone::good;
  return status == failed ? Tone::bad : status == skipped ? Tone::faint : Tone::doubtful;
}

std::string EntryResult::title() const { return one_line(flags.empty() ? trace : trace + " with " + flags); }

std::string EntryResult::cell() const {
  if (only_differs()) return "DIFFERS from the recording";
  if (status == EntryStatus::passed && !is_confirmed)
    return verdict == "identical" ? "as recorded" : formatted("as recorded ({})", one_line(verdict));
  const std::string name(status == EntryStatus::failed ? "FAILED" : status_name(status));
  if (verdict.empty() || verdict == "identical" || verdict == name) return name;
  return formatted("{} ({})", name, verdict == "failed" ? "refused" : one_line(verdict));
}

size_t ArchiveReport::add_device(const ReportedDevice& device) {
  const auto place = static_cast<size_t>(std::ranges::find(devices, device) - devices.begin());
  if (place == devices.size()) devices.push_back(device);
  return place;
}

std::string ArchiveReport::heading(size_t device) const {
  const auto is_alike = [&](const ReportedDevice& each) { return each.driver == devices[device].driver; };
  const std::string driver = one_line(devices[device].driver);
  if (std::ranges::count_if(devices, is_alike) == 1) return driver;
  return formatted("{} #{}", driver, std::ranges::count_if(std::span(devices).first(device + 1), is_alike));
}

size_t ArchiveReport::count(EntryStatus status) const {
  return std::ranges::count(results, status, &EntryResult::status);
}

int ArchiveReport::exit_status() const { return !is_complete() ? 2 : count(EntryStatus::failed) > 0 ? 1 : 0; }

std::string_view ArchiveReport::word() const {
  if (!is_complete()) return "incomplete";
  if (count(EntryStatus::failed) > 0) return "failed";
  if (count(EntryStatus::passed) + count(EntryStatus::fixed) > 0) return "passed";
  return count(EntryStatus::known) > 0 ? "known" : "skipped";
}

std::string ArchiveReport::sentence() const {
  std::vector<std::string> counts;
  const auto differing = static_cast<size_t>(std::ranges::count_if(results, &EntryResult::only_differs));
  const auto as_recorded = static_cast<size_t>(std::ranges::count_if(results, [&](const EntryResult& each) {
    return differing > 0 && each.status == EntryStatus::passed && !each.is_confirmed;
  }));
  if (differing > 0) counts.push_back(formatted("{} from the recording", counted(differing, "differs", "differ")));
  if (as_recorded > 0) counts.push_back(formatted("{} as recorded", as_recorded));
  for (const EntryStatus status : all_statuses) {
    const size_t number = count(status) - (status == EntryStatus::failed   ? differing
                                           : status == EntryStatus::passed ? as_recorded
                                                                           : 0);
    if (number == 0) continue;
    counts.push_back(status == EntryStatus::known ? counted(number, "known failure")
                                                  : formatted("{} {}", number, status_name(status)));
  }
  std::string text = counts.empty() ? "no traces" : joined(counts, ", ");
  if (const auto lacking = std::ranges::count_if(results, &EntryResult::lacks_suspect); lacking > 0)
    text += formatted("; the suspect was not run in {}", counted(lacking, "entry", "entries"));
  if (!missing_shards.empty()) {
    return formatted("no report for {} {} of {}; in the others, {}", missing_shards.size() == 1 ? "shard" : "shards",
                     some_of(missing_shards), shard_count, text);
  }
  return shards.size() == shard_count ? text : formatted("{} in shard {} of {}", text, *shards.begin(), shard_count);
}

std::vector<ResultRow> result_rows(const ArchiveReport& report) {
  std::vector<ResultRow> rows;
  for (const EntryResult& result : report.results) {
    if (rows.empty() || rows.back()[0]->trace != result.trace || rows.back()[0]->flags != result.flags)
      rows.emplace_back();
    rows.back().push_back(&result);
  }
  return rows;
}

std::vector<VersionChange> version_changes(const ArchiveReport& report) {
  const auto is_good = [](const EntryResult* result) {
    return result->status != EntryStatus::failed && result->status != EntryStatus::known;
  };
  std::vector<VersionChange> changes;
  for (const ResultRow& row : result_rows(report)) {
    // Against a crash, a run without values to compare is good enough.
    const bool is_about_values = std::ranges::count(row, "different", &EntryResult::verdict) > 0;
    std::map<std::string, const EntryResult*> latest;
    for (const EntryResult* result : row) {
      if (result->status == EntryStatus::skipped || result->verdict == error_verdict) continue;
      if (result->verdict == "unverified" && is_about_values) continue;
      const EntryResult*& before = latest[report.devices[result->device].family];
      if (before != nullptr && is_good(before) != is_good(result)) changes.push_back({before, result, is_good(before)});
      before = result;
    }
  }
  return changes;
}

std::string change_text(const ArchiveReport& report, const VersionChange& change) {
  if (change.is_unsettled()) {
    const auto [differing, other] =
        change.breaks ? std::pair(change.after, change.before) : std::pair(change.before, change.after);
    return formatted("{} differs from the recording and {} does not; --reference D tells which is right",
                     report.heading(differing->device), report.heading(other->device));
  }
  return formatted("last {} {}, first {} {}", change.breaks ? "good" : "bad", report.heading(change.before->device),
                   change.breaks ? "bad" : "good", report.heading(change.after->device));
}

ArchiveReport merge_reports(const std::vector<std::pair<std::string, ArchiveReport>>& parts) {
  const auto& [first_file, first] = parts.at(0);
  ArchiveReport all{.archive = first.archive, .options = first.options, .shard_count = first.shard_count, .shards = {}};
  std::map<uint64_t, std::string> files;
  Remarks warnings;
  for (const auto& [file, part] : parts) {
    const char* mismatch = part.shard_count != all.shard_count ? "were split into different numbers of shards"
                           : part.archive != all.archive       ? "are of archives with different traces"
                           : part.options != all.options       ? "were made with different devices or tolerances"
                                                               : nullptr;
    if (mismatch != nullptr)
      throw Error(formatted("{} and {} {}, so they are not one check", first_file, file, mismatch));
    for (const uint64_t shard : part.shards) {
      if (!all.shards.insert(shard).second)
        throw Error(
            formatted("shard {} of {} is repeated: in {} and in {}", shard, all.shard_count, files[shard], file));
      files[shard] = file;
    }
    for (const ReportedDevice& device : part.devices) all.add_device(device);
    for (EntryResult result : part.results) {
      result.device = all.add_device(part.devices[result.device]);
      all.results.push_back(std::move(result));
    }
    warnings.add(part.warnings);
    all.has_lost_connection |= part.has_lost_connection;
  }
  all.warnings = warnings.all();
  std::ranges::stable_sort(all.results, {}, &EntryResult::trace);
  for (uint64_t shard = 1; shard <= all.shard_count; ++shard) {
    if (!all.shards.contains(shard)) all.missing_shards.push_back(std::to_string(shard));
  }
  return all;
}

}  // namespace clr
