#include "replay/archive/results.hpp"

#include <algorithm>
#include <map>

#include "replay/text/suggestion.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

std::string_view standing_name(Standing standing) {
  constexpr std::array names{"passed", "failed", "skipped", "known", "fixed", "unverified"};
  return names[static_cast<size_t>(standing)];
}

Tone standing_tone(Standing standing) {
  constexpr std::array tones{Tone::good, Tone::bad, Tone::faint, Tone::doubtful, Tone::good, Tone::doubtful};
  return tones[static_cast<size_t>(standing)];
}

std::string CheckResult::title() const { return one_line(flags.empty() ? trace : trace + " with " + flags); }

std::string CheckResult::cell() const {
  const std::string name(standing == Standing::failed ? "FAILED" : standing_name(standing));
  if (verdict.empty() || verdict == "identical" || verdict == name) return name;
  return formatted("{} ({})", name, verdict == "failed" ? "refused" : one_line(verdict));
}

size_t CheckReport::add_device(const CheckedDevice& device) {
  const auto place = static_cast<size_t>(std::find(devices.begin(), devices.end(), device) - devices.begin());
  if (place == devices.size()) devices.push_back(device);
  return place;
}

std::string CheckReport::heading(size_t device) const {
  const auto is_alike = [&](const CheckedDevice& each) { return each.driver == devices[device].driver; };
  const std::string driver = one_line(devices[device].driver);
  if (std::count_if(devices.begin(), devices.end(), is_alike) == 1) return driver;
  return formatted("{} #{}", driver,
                   1 + std::count_if(devices.begin(), devices.begin() + static_cast<ptrdiff_t>(device), is_alike));
}

size_t CheckReport::count(Standing standing) const {
  return std::count_if(results.begin(), results.end(), [&](const auto& each) { return each.standing == standing; });
}

int CheckReport::status() const { return !missing_shards.empty() ? 2 : count(Standing::failed) > 0 ? 1 : 0; }

std::string_view CheckReport::word() const {
  if (!missing_shards.empty()) return "incomplete";
  if (count(Standing::failed) > 0) return "failed";
  if (count(Standing::passed) + count(Standing::fixed) > 0) return "passed";
  return count(Standing::known) > 0 ? "known" : "skipped";
}

std::string CheckReport::sentence() const {
  std::vector<std::string> counts;
  for (const Standing standing : all_standings) {
    const size_t number = count(standing);
    if (number == 0) continue;
    counts.push_back(standing == Standing::known ? counted(number, "known failure")
                                                 : formatted("{} {}", number, standing_name(standing)));
  }
  const std::string text = counts.empty() ? "no traces" : joined(counts, ", ");
  if (!missing_shards.empty()) {
    return formatted("no report for {} {} of {}; in the others, {}", missing_shards.size() == 1 ? "shard" : "shards",
                     some_of(missing_shards), shard_count, text);
  }
  return shards.size() == shard_count ? text : formatted("{} in shard {} of {}", text, *shards.begin(), shard_count);
}

std::vector<CheckRow> check_rows(const CheckReport& report) {
  std::vector<CheckRow> rows;
  for (const CheckResult& result : report.results) {
    if (rows.empty() || rows.back()[0]->trace != result.trace || rows.back()[0]->flags != result.flags)
      rows.emplace_back();
    rows.back().push_back(&result);
  }
  return rows;
}

std::vector<Turn> turns_of(const CheckReport& report) {
  const auto is_good = [](const CheckResult* result) {
    return result->standing != Standing::failed && result->standing != Standing::known;
  };
  std::vector<Turn> turns;
  for (const CheckRow& row : check_rows(report)) {
    // Against a crash, a run without values to compare is good enough.
    const bool is_about_values =
        std::any_of(row.begin(), row.end(), [](const CheckResult* each) { return each->verdict == "different"; });
    std::map<std::string, const CheckResult*> latest;
    for (const CheckResult* result : row) {
      if (result->standing == Standing::skipped || result->verdict == error_verdict) continue;
      if (result->verdict == "unverified" && is_about_values) continue;
      const CheckResult*& before = latest[report.devices[result->device].family];
      if (before != nullptr && is_good(before) != is_good(result)) turns.push_back({before, result, is_good(before)});
      before = result;
    }
  }
  return turns;
}

std::string turn_text(const CheckReport& report, const Turn& turn) {
  return formatted("last {} {}, first {} {}", turn.breaks ? "good" : "bad", report.heading(turn.before->device),
                   turn.breaks ? "bad" : "good", report.heading(turn.after->device));
}

CheckReport merge_reports(const std::vector<std::pair<std::string, CheckReport>>& parts) {
  const auto& [first_file, first] = parts.at(0);
  CheckReport all{.archive = first.archive, .options = first.options, .shard_count = first.shard_count, .shards = {}};
  std::map<uint64_t, std::string> files;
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
    for (const CheckedDevice& device : part.devices) all.add_device(device);
    for (CheckResult result : part.results) {
      result.device = all.add_device(part.devices[result.device]);
      all.results.push_back(std::move(result));
    }
    for (const std::string& warning : part.warnings) {
      if (std::find(all.warnings.begin(), all.warnings.end(), warning) == all.warnings.end())
        all.warnings.push_back(warning);
    }
  }
  std::stable_sort(all.results.begin(), all.results.end(),
                   [](const CheckResult& one, const CheckResult& other) { return one.trace < other.trace; });
  for (uint64_t shard = 1; shard <= all.shard_count; ++shard) {
    if (!all.shards.contains(shard)) all.missing_shards.push_back(std::to_string(shard));
  }
  return all;
}

}  // namespace clr
