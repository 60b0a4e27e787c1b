#include "replay/archive/entry.hpp"

#include "replay/report/text_report.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// A failure is known only if it is on a driver, and of a kind, that the sidecar names.
void apply_known_failures(const ArchiveEntry& entry, EntryResult& result) {
  std::vector<std::string> other_verdicts;
  for (const KnownFailure& known : entry.sidecar.known_failures) {
    if (!known.covers(entry.target.device, result.flags)) continue;
    const std::string reason = known.reason.empty() ? "" : formatted(" ({})", known.reason);
    if (result.status == EntryStatus::unverified) {
      // Running to the end shows that a stop is cured, but not that wrong values are.
      if (known.verdict.empty() || known.verdict == verdict_name(Verdict::different)) continue;
      result.status = EntryStatus::fixed;
      result.reason += formatted("; {} lists it as {}{}", sidecar_path(result.trace), known.verdict, reason);
      return;
    }
    if (result.status == EntryStatus::passed) {
      result.status = EntryStatus::fixed;
      result.reason =
          formatted("it passes, though {} lists it as a known failure{}", sidecar_path(result.trace), reason);
      return;
    }
    if (known.verdict.empty() || known.verdict == result.verdict) {
      result.status = EntryStatus::known;
      result.reason += reason;
      return;
    }
    other_verdicts.push_back(known.verdict);
  }
  if (!other_verdicts.empty()) {
    result.warnings.push_back(
        formatted("the known failure on this driver has another verdict: {}", joined(other_verdicts, " or ")));
  }
}

/// An entry is shown under its device already. A message about the reference keeps its name.
std::string without_device(const std::string& message, const Device& device) {
  const std::string label = device_label(device);
  return message.starts_with(label) ? "The device" + message.substr(label.size()) : message;
}

void replay_entry(const ArchiveEntry& entry, const OpenTrace& trace, Catalog& catalog, EntryResult& result) {
  const Sidecar& sidecar = entry.sidecar;
  JudgeOptions options{{sidecar.tolerance, {}}, sidecar.timeout.value_or(default_timeout)};
  for (const std::string& type : sidecar.types) options.compare.types.push_back(TypeOverride::parse(type));

  require_device_suffices(trace, entry.target);
  Side expected = recorded_side(trace, "the trace");
  std::optional<Run> reference_run;
  if (entry.reference) {
    const Configuration reference{*entry.reference};
    expected = replayed_side(trace, reference_run.emplace(trace, reference, RunOptions{options.timeout}), reference);
  }
  const Configuration configuration{entry.target, {result.flags, ""}};
  const Run run(trace, configuration, {options.timeout});
  Report report = judge_sides(expected, replayed_side(trace, run, configuration), options, catalog);
  report.warnings.add(run.remarks());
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
  if (result.status != EntryStatus::unverified || report.comparison.excused == 0) apply_known_failures(entry, result);
}

}  // namespace

void judge_entry(ArchiveEntry& entry, Catalog& catalog) {
  EntryResult& result = entry.result;
  try {
    const OpenTrace trace(result.trace);
    trace.file.verify();
    // What is left of a file could pass, or look like a fix, without the part that goes wrong.
    if (trace.file.ending() == Ending::truncated) throw Error(result.trace + " has lost its end");
    entry.gaps = trace.survey.warnings;
    if (const auto& fault_summary = trace.survey.facts.fault_summary; fault_summary && result.description.empty())
      result.description = formatted("Found on {}: {}", device_label(fault_summary->suspect), fault_summary->symptom);
    replay_entry(entry, trace, catalog, result);
  } catch (const MissingFeature& missing) {
    result.status = EntryStatus::skipped;
    result.verdict.clear();
    result.reason = without_device(missing.what(), entry.target.device);
  } catch (const std::bad_alloc&) {
    result.reason = "out of memory";
  } catch (const std::exception& error) {
    result.reason = error.what();
  }
}

}  // namespace clr
