#include "replay/archive/entry.hpp"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "replay/report/text_report.hpp"
#include "replay/run/remote/connection.hpp"
#include "replay/run/store_probe.hpp"
#include "replay/sandbox/settings.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {

/// Both ends are one program, so cereal's stock encoding serves.
template <class Archive, class Value>
auto serialize(Archive& archive, Value& value) -> decltype(void(value.fields())) {
  std::apply(archive, value.fields());
}

namespace {

void write_values(const std::string& path, const auto&... values) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(values...);
  write_whole_file(path, bytes.str());
}

void read_values(const std::string& path, auto&... values) {
  std::ifstream file(path, std::ios::binary);
  cereal::BinaryInputArchive{file}(values...);
}

/// Empty if it is no worse than that.
std::string excess_over(const KnownFailure& known, const Comparison& comparison) {
  if (known.values && static_cast<double>(comparison.values_different) > *known.values)
    return formatted("it is worse than the known failure: {} values differ, and not {}", comparison.values_different,
                     *known.values);
  if (known.largest_error && comparison.largest_error > *known.largest_error)
    return formatted("it is worse than the known failure: the largest error is {}, and not {}",
                     comparison.largest_error, *known.largest_error);
  return "";
}

/// A failure is known only if it is on a driver, and of a kind and size, that the sidecar names.
void apply_known_failures(const ArchiveEntry& entry, const Comparison& comparison, EntryResult& result) {
  const std::string sidecar = sidecar_path(result.trace);
  std::vector<std::string> other_verdicts;
  for (const KnownFailure& known : entry.sidecar.known_failures) {
    if (!known.covers(entry.target.device, result.flags)) continue;
    // That a check's own flags work around a failure does not make the sidecar out of date.
    if (result.status != EntryStatus::failed && std::ranges::count(entry.sidecar.flag_sets, result.flags) == 0)
      continue;
    const std::string reason = known.reason.empty() ? "" : formatted(" ({})", known.reason);
    if (result.status == EntryStatus::unverified) {
      // Running to the end shows that a stop is cured, but not that wrong values are.
      if (known.verdict.empty() || known.verdict == verdict_name(Verdict::different)) continue;
      result.status = EntryStatus::fixed;
      result.reason += formatted("; {} lists it as {}{}", sidecar, known.verdict, reason);
    } else if (result.status == EntryStatus::passed) {
      result.status = EntryStatus::fixed;
      result.reason = formatted("it passes, though {} lists it as a known failure{}", sidecar, reason);
    } else if (known.verdict.empty() || known.verdict == result.verdict) {
      if (const std::string excess = excess_over(known, comparison); !excess.empty()) {
        result.warnings.push_back(excess);
        continue;
      }
      result.status = EntryStatus::known;
      result.reason += reason;
    } else {
      other_verdicts.push_back(known.verdict);
      continue;
    }
    return;
  }
  if (!other_verdicts.empty())
    result.warnings.push_back("the known failure on this driver has another verdict: " +
                              joined(other_verdicts, " or "));
}

void replay_entry(const ArchiveEntry& entry, OpenTrace& trace, Catalog& catalog, EntryResult& result) {
  const Sidecar& sidecar = entry.sidecar;
  JudgeOptions options{{sidecar.tolerance, {}}, sidecar.timeout.value_or(default_timeout)};
  for (const std::string& type : sidecar.types) options.compare.types.push_back(TypeOverride::parse(type));
  inherit_comparing(options, trace);

  require_device_suffices(trace, entry.target);
  Side expected = recorded_side(trace, "the trace");
  const RunOptions running{.timeout = options.timeout,
                           .gathers_output = entry.reference || trace.survey.facts.origin.holds_output};
  std::optional<Run> reference_run;
  if (entry.reference) {
    const Configuration reference{*entry.reference};
    expected = replayed_side(trace, reference_run.emplace(trace, reference, running), reference);
  }
  const Configuration configuration{entry.target, {result.flags, ""}};
  const Run run(trace, configuration, running);
  options.compare.shapes.probe = store_probe(
      trace, [&] { return Configuration{entry.reference.value_or(entry.target)}; }, options.timeout);
  Report report = judge_sides(expected, replayed_side(trace, run, configuration), options, catalog);
  report.warnings.add(run.remarks());
  // Whoever lists wrong values as a known failure vouches for the trace's. Older archives mark theirs in no other way.
  const auto is_about_values = [](const KnownFailure& each) {
    return each.verdict.empty() || each.verdict == "different";
  };
  result.is_confirmed = entry.reference || trace.survey.has_confirmed_values() ||
                        std::ranges::any_of(sidecar.known_failures, is_about_values) ||
                        (trace.survey.facts.origin.replayed && std::filesystem::exists(sidecar_path(result.trace)));
  report.is_unconfirmed = !result.is_confirmed;
  result.warnings = report.warnings.all();
  if (report.expected_side_stopped) {
    result.reason = formatted("the reference gave no values to compare with: {}", headline(report));
    return;
  }
  result.verdict = verdict_name(report.verdict);
  result.reason = headline(report);
  result.details = report_text(report);
  result.status = report.verdict == Verdict::unverified ? EntryStatus::unverified
                  : exit_status(report.verdict) == 0    ? EntryStatus::passed
                                                        : EntryStatus::failed;
  if (result.status != EntryStatus::unverified || report.comparison.excused == 0)
    apply_known_failures(entry, report.comparison, result);
}

/// Fills in the gaps, and what the result says of the run.
void judge_entry(ArchiveEntry& entry, Catalog& catalog) {
  EntryResult& result = entry.result;
  try {
    OpenTrace trace(result.trace);
    trace.file.verify();
    // What is left of a file could pass, or look like a fix, without the part that goes wrong.
    if (trace.file.ending() == Ending::truncated) throw Error(result.trace + " has lost its end");
    entry.gaps = trace.survey.warnings;
    if (const auto& fault_summary = trace.survey.facts.fault_summary; fault_summary && result.description.empty())
      result.description =
          formatted("Found on {}: {}", device_label(fault_summary->suspect),
                    fault_summary->symptom.empty() ? fault_summary->diagnosis : fault_summary->symptom);
    replay_entry(entry, trace, catalog, result);
  } catch (const MissingFeature& missing) {
    result.status = EntryStatus::skipped;
    result.verdict.clear();
    // An entry is shown under its device already. A message about the reference keeps its name.
    const std::string label = device_label(entry.target.device);
    result.reason = missing.what();
    if (result.reason.starts_with(label)) result.reason.replace(0, label.size(), "The device");
  } catch (const ConnectionLost& lost) {
    result.reason = lost.what();
    entry.has_lost_connection = true;
  } catch (const std::bad_alloc&) {
    result.reason = "out of memory";
  } catch (const std::exception& error) {
    result.reason = error.what();
  }
}

}  // namespace

EntryProcess::EntryProcess(ArchiveEntry& entry, const Catalog& catalog, size_t jobs) : entry_(entry) {
  write_values(scratch_.file("request"), entry, catalog, is_sandboxed(), jobs);
  const os::Handle log = os::open_log(scratch_.file("log"));
  process_.emplace(Launching{.arguments = {own_executable(), std::string(entry_option), scratch_.path()},
                             .environment = {{"TMPDIR", scratch_.path()}},
                             .output = &log,
                             .errors = &log,
                             .helper = true});
}

// With time to stop its workers.
EntryProcess::~EntryProcess() { process_->kill(std::chrono::seconds(2)); }

bool EntryProcess::collect() {
  const std::optional<Exit> exit = process_->poll();
  if (exit && exit->succeeded())
    read_values(scratch_.file("answer"), entry_.result, entry_.gaps, entry_.has_lost_connection);
  if (exit && !exit->succeeded()) entry_.result.reason = "the process that was checking it " + exit->text();
  return exit.has_value();
}

int judge_entry_in(const std::string& folder) try {
  ArchiveEntry entry;
  Catalog catalog;
  bool is_confined = true;
  size_t jobs = 1;
  read_values(folder + "/request", entry, catalog, is_confined, jobs);
  remote::share_disk_among(jobs);
  if (!is_confined) switch_sandbox_off();
  const auto start = std::chrono::steady_clock::now();
  judge_entry(entry, catalog);
  const auto taken = std::chrono::round<std::chrono::milliseconds>(std::chrono::steady_clock::now() - start);
  entry.result.seconds = std::chrono::duration<double>(taken).count();
  write_values(folder + "/answer", entry.result, entry.gaps, entry.has_lost_connection);
  return 0;
} catch (const std::exception& error) {
  print_to_stderr(formatted("clreplay: {}\n", error.what()));
  return 2;
}

}  // namespace clr
