#include "replay/verdict/verdict.hpp"

#include "replay/compare/line_up.hpp"
#include "replay/compare/settings.hpp"
#include "replay/os/stopwatch.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/look_up.hpp"
#include "replay/verdict/probes.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

Verdict verdict_of(const Report& report) {
  if (report.stop && report.stop->kind == StopKind::failed) return Verdict::failed;
  if (report.stop) return report.stop->kind == StopKind::crashed ? Verdict::crashed : Verdict::hung;
  const Comparison& comparison = report.comparison;
  const PrintedComparison& printed = report.printed;
  if (comparison.different + printed.different > 0 || !comparison.other_work.empty()) return Verdict::different;
  if (comparison.compared == 0 && (printed.compared == 0 || printed.unverified > 0)) return Verdict::unverified;
  if (comparison.excused > 0 || report.stop_follows_gap) return Verdict::unverified;
  return comparison.close + printed.close > 0 ? Verdict::close : Verdict::identical;
}

std::optional<Device> device_of(const Side& side) {
  return side.configuration ? side.configuration->target.device : side.source->survey.device;
}

/// Whether `actual` is a replay on another device, or with other options or edits, than `expected`.
bool runs_differently(const Side& expected, const Side& actual) {
  if (!actual.configuration) return false;
  const std::optional<Device> device = device_of(expected);
  return expected.source != actual.source || !device || !actual.configuration->target.driver.settings.empty() ||
         (expected.configuration && expected.configuration->label() != actual.configuration->label()) ||
         !same_driver_and_device(*device, actual.configuration->target.device) ||
         actual.configuration->flags.text() != (expected.configuration ? expected.configuration->flags.text() : "");
}

bool has_printed(const Facts& facts) { return std::ranges::count(facts.notes, NoteKind::output, &Note::kind) > 0; }

PrintedText printed_text(const Facts& facts) {
  PrintedText text;
  for (const Note& note : facts.notes) {
    for (const LaunchOutput& launch : note.launches) text[launch.command] = &launch;
  }
  return text;
}

}  // namespace

PrintedComparison compare_output(const Facts& expected, const Facts& actual, const Tolerance& tolerance,
                                 const LineUp* lined) {
  if (expected.stop || actual.stop || !(has_printed(expected) || has_printed(actual))) return {};
  if (!expected.origin.replayed || !actual.origin.replayed)
    return {.why_unverified = "a recording does not hold the text; --reference compares it with another replay's"};
  if (!expected.origin.holds_output || !actual.origin.holds_output)
    return {
        .why_unverified =
            "one side does not hold the text of each launch; --reference compares two replays that print up to 32 MiB"};
  if (lined == nullptr) return compare_printed(printed_text(expected), printed_text(actual), tolerance);
  const std::array sides{printed_text(expected), printed_text(actual)};
  std::array<PrintedText, 2> paired;
  for (const Lined::Node& launch : lined->actual.launches) {
    if (launch.partner == no_partner) continue;
    const std::array commands{lined->expected.launches[launch.partner].command, launch.command};
    for (size_t side = 0; side < 2; ++side) {
      if (sides[side].contains(commands[side])) paired[side][launch.command] = sides[side].at(commands[side]);
    }
  }
  return compare_printed(paired[0], paired[1], tolerance);
}

std::string_view verdict_name(Verdict verdict) {
  using enum Verdict;
  return look_up(verdict, {{identical, "identical"},
                           {close, "close"},
                           {unverified, "unverified"},
                           {different, "different"},
                           {failed, "failed"},
                           {crashed, "crashed"},
                           {hung, "hung"}});
}

int exit_status(Verdict verdict) {
  return verdict == Verdict::identical || verdict == Verdict::close || verdict == Verdict::unverified ? 0 : 1;
}

std::optional<Mismatch> first_mismatch(const Run& expected, const Run& actual, const CompareOptions& options) {
  return compare_traces({&expected.result(), &expected.chunks()}, {&actual.result(), &actual.chunks()}, {}, options)
      .first;
}

void repeat_replay(const Side& replayed, const Run& run, const JudgeOptions& options, Report& report) {
  constexpr uint64_t most_repeats = 5;
  constexpr double enough_seconds = 5;
  if (!report.comparison.first || report.stop || runs_differently(recorded_side(*replayed.source, ""), replayed))
    return;
  const Stopwatch stopwatch;
  uint64_t repeats = 0;
  std::optional<Mismatch> mismatch;
  for (; !mismatch && repeats < most_repeats && stopwatch.seconds() < enough_seconds; ++repeats)
    mismatch = first_mismatch(run, Run(*replayed.source, *replayed.configuration, {options.timeout}), options.compare);
  report.varies = mismatch.has_value();
  if (!mismatch)
    return report.warnings.add(
        formatted("{} on this device gave the same results as the first", counted(repeats, "further replay")));
  const LastWriter& writer = mismatch->values.writer;
  report.warnings.add(formatted(
      "the result varies from run to run on this device: two replays differ in {}{}; \"clreplay diagnose\" tells a "
      "race from an order of atomics that OpenCL permits",
      mismatch->description,
      writer.kernel ? formatted(", which launch {} of kernel {} wrote", writer.launch, writer.kernel->name) : ""));
}

void inherit_comparing(JudgeOptions& options, OpenTrace& trace) {
  const std::optional<FaultSummary>& summary = trace.survey.facts.fault_summary;
  const std::string taken = summary ? settings_text(inherit_settings(options.compare, summary->comparing)) : "";
  if (!taken.empty())
    trace.survey.warnings.push_back(
        formatted("values are compared with{}, as they were when the fault was found", taken));
}

Side recorded_side(const OpenTrace& trace, std::string_view name) {
  const Survey& survey = trace.survey;
  std::string label(name);
  const char* how = survey.facts.origin.replayed ? "a saved replay" : "made";
  if (survey.device) label += formatted(", {} on {}", how, device_label(*survey.device));
  return {label, {&trace.file, &trace.file}, &survey.facts, &trace, std::nullopt};
}

Side replayed_side(const OpenTrace& trace, const Run& run, const Configuration& configuration) {
  return {"a replay on " + configuration.label(), {&run.result(), &run.chunks()}, &run.facts(), &trace, configuration};
}

Report judge_sides(const Side& expected, const Side& actual, const JudgeOptions& options, Catalog& catalog) {
  Report report{.expected_label = expected.label,
                .actual_label = actual.label,
                .expected_device = device_of(expected),
                .actual_device = device_of(actual),
                .launches = actual.source->survey.launches.count};
  for (const Side* side : {&expected, &actual}) {
    for (const std::string& warning : side->source->survey.warnings)
      report.warnings.add(expected.source == actual.source ? warning : side->source->file.path() + ": " + warning);
  }
  report.is_unconfirmed = !expected.configuration && actual.configuration &&
                          !expected.source->survey.has_confirmed_values() && report.expected_device &&
                          !same_driver_and_device(*report.expected_device, *report.actual_device);
  report.variables = {expected.facts->origin.environment, actual.facts->origin.environment};
  CompareOptions compare = options.compare;
  compare.excuses_gaps = expected.facts->origin.replayed != actual.facts->origin.replayed;
  compare.census_budget = std::max(compare.census_budget, usual_census_budget);
  std::optional<LineUp> lined;
  // A replay makes the calls of its trace, however that was edited.
  if (!expected.configuration && !actual.configuration) lined.emplace(*expected.view.file, *actual.view.file);
  const std::vector<size_t> partners = lined ? lined->readback_partners() : std::vector<size_t>();
  const auto compare_with = [&](const std::vector<ProbeView>& probed) {
    return compare_traces(expected.view, actual.view, probed, compare, lined ? &partners : nullptr);
  };
  report.comparison = compare_with({});
  Probes probes(options, catalog, report.warnings, *expected.source);
  const bool may_hide_dropped_store = report.comparison.has_unproven_bytes && report.comparison.different == 0 &&
                                      !actual.facts->stop && runs_differently(expected, actual);
  if (report.comparison.wants_probe || (may_hide_dropped_store && probes.fill_shows(actual)))
    report.comparison = compare_with(probes.run(expected, actual));
  if (lined) report.correspondence = find_discrepancies(*lined, report.comparison);
  report.warnings.add(report.comparison.warnings);

  // A saved replay that stopped is no verdict on a new replay of it.
  const bool expected_counts = expected.configuration || !actual.configuration;
  report.expected_side_stopped = !actual.facts->stop && expected.facts->stop && expected_counts;
  const Side& stopped = report.expected_side_stopped ? expected : actual;
  report.stop = stopped.facts->stop;
  if (report.stop) {
    const FoundCommand found = find_command(*stopped.view.file, report.stop->command);
    report.stopped_at = found.description;
    report.stop_follows_gap = !found.built && stopped.source->survey.is_past_unknown_call(report.stop->command);
  }
  if (report.stop_follows_gap) {
    report.warnings.add(formatted("the replay stops at {}: {}", report.stopped_at, report.stop->reason));
    report.stop.reset();
  }
  if (const auto& stop = expected.facts->stop; stop && !report.expected_side_stopped) {
    report.warnings.add(formatted("{} stopped at {}: {}", expected.label,
                                  describe_command(*expected.view.file, stop->command), stop->reason));
  }
  for (const Note& note : actual.facts->notes) {
    if (note.kind == NoteKind::output) report.kernel_output += note.text;
  }
  report.printed = compare_output(*expected.facts, *actual.facts, compare.tolerance, lined ? &*lined : nullptr);
  if (report.printed.first)
    report.printed_first_at = describe_command(*actual.view.file, report.printed.first->command);
  if (report.printed.compared == 0) report.warnings.add(report.comparison.idle_bounds);
  report.verdict = verdict_of(report);
  return report;
}

}  // namespace clr
