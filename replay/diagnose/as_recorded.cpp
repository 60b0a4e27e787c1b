#include "replay/diagnose/ancestry.hpp"
#include "replay/diagnose/stages.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

constexpr uint64_t confirming_runs = 5;

struct Replays {
  const OpenTrace& trace;
  Testbed& testbed;
  Diagnosis& diagnosis;
  const Target& suspect = *testbed.devices.suspect;
  const Run* serial = nullptr;

  void examine(Catalog& catalog) {
    testbed.doing("replaying as recorded");
    const Run& natural = *testbed.natural_replay.wait(INFINITY);
    if (trace.survey.readbacks == 0 && !natural.facts().stop) return;
    testbed.doing("replaying one command at a time");
    serial = testbed.serial_replay.wait(INFINITY);
    if (const auto& stop = serial->facts().stop) return explain_stop(*stop);
    if (goes_wrong(natural)) explain_cure(natural);
    compare_with_recording(natural, catalog);
  }

  /// The finding for a read-back that differs between runs, if it is computed by a kernel whose atomics allow that.
  std::optional<Finding> order_behind(const Mismatch& mismatch) const {
    for (const auto& [name, kernel] : ancestors_of(trace.file, mismatch.command).kernels) {
      if (!features_of(*kernel, trace.file).shows_atomic_order) continue;
      const LastWriter& writer = mismatch.values.writer;
      return Finding{.cause = Cause::order,
                     .conclusion = Conclusion::follows_atomics,
                     .launch = same_kernel(writer.kernel, kernel) ? writer.launch : 0,
                     .command = mismatch.command,
                     .kernel = kernel,
                     .evidence = {{readback_follows_atomics, {.command = mismatch.description}}},
                     .difference = Difference{mismatch.memory, mismatch.values}};
    }
    return std::nullopt;
  }

  std::unique_ptr<Run> run(CommandNumber serial_until) {
    testbed.doing(serial_until == 0 ? "replaying as recorded" : "replaying one command at a time");
    return std::make_unique<Run>(trace, Configuration{suspect}, testbed.run_options(serial_until));
  }

  bool goes_wrong(const Run& other) const {
    return other.facts().stop || first_mismatch(*serial, other, diagnosis.options.judge.compare);
  }

  Finding about_command(CommandNumber number, Cause cause, Conclusion conclusion) const {
    const FoundCommand found = find_command(trace.file, number);
    const KernelRef kernel = found.launch != 0 ? found.kernel : nullptr;
    return {cause, conclusion, {.command = found.description}, found.launch, number, kernel};
  }

  void explain_stop(const Stop& stop) {
    if (const ProgramRef program = find_command(trace.file, stop.command).built)
      explain_build(testbed, program, stop, diagnosis);
    if (diagnosis.knows([](const Finding& each) { return !is_harmless(each.cause); })) return;
    Finding finding = about_command(stop.command, Cause::undetermined, Conclusion::replay_stops);
    finding.evidence = {{stop_reason, {.quote = stop.reason}}, {waiting_does_not_cure}};
    diagnosis.add(std::move(finding));
  }

  /// Waiting cures it. That is the runtime's fault only if the program asked for the order that waiting gives.
  void explain_cure(const Run& natural) {
    if (diagnosis.knows([](const Finding& each) { return blame_for(each.cause) == Blame::kernel; }) &&
        !diagnosis.has(Cause::host_sync))
      return;
    const std::optional<Mismatch> mismatch = first_mismatch(*serial, natural, diagnosis.options.judge.compare);
    if (auto order = mismatch && !natural.facts().stop ? order_behind(*mismatch) : std::nullopt) {
      order->add(doubt_runtime);
      return diagnosis.add(std::move(*order));
    }
    uint64_t wrong = 1;
    for (uint64_t runs = 1; runs < confirming_runs; ++runs) {
      if (goes_wrong(*run(every_command))) return;
      wrong += goes_wrong(*run(0)) ? 1 : 0;
    }
    const Evidence cure{waiting_cures, {.number = wrong, .total = confirming_runs}};
    for (Finding& finding : diagnosis.findings) {
      if (finding.cause == Cause::host_sync) return finding.evidence.push_back(cure);
    }
    CommandNumber too_few = 0;
    CommandNumber enough = trace.survey.commands;
    const uint64_t tries = wrong == confirming_runs ? 1 : confirming_runs;
    while (enough - too_few > 1) {
      const CommandNumber middle = too_few + (enough - too_few) / 2;
      bool still_wrong = false;
      for (uint64_t runs = 0; runs < tries && !still_wrong; ++runs) still_wrong = goes_wrong(*run(middle));
      (still_wrong ? too_few : enough) = middle;
    }
    const bool is_certain = wrong > 1 && !diagnosis.has(Cause::order);
    Finding finding = is_certain ? about_command(enough, Cause::runtime, Conclusion::runtime_reorders)
                                 : about_command(enough, Cause::undetermined, Conclusion::waiting_matters);
    finding.about.device = device_label(suspect.device);
    finding.evidence = {cure, {waiting_needed_until, {.number = enough}}, {ordering_ruled_out}};
    if (mismatch) finding.difference = {mismatch->memory, mismatch->values};
    diagnosis.add(std::move(finding));
  }

  /// The application saw something that a replay on the same device does not show.
  void compare_with_recording(const Run& natural, Catalog& catalog) {
    const std::optional<Device>& recorded = trace.survey.device;
    const auto accounts_for_it = [](const Finding& each) { return each.cause != Cause::rounding; };
    if (trace.survey.is_edited) return;
    if (!recorded || !same_driver_and_device(*recorded, suspect.device) || diagnosis.knows(accounts_for_it)) return;
    const Report report = judge_sides(recorded_side(trace, "the recording"), replayed_side(trace, natural, {suspect}),
                                      diagnosis.options.judge, catalog);
    if (!report.comparison.first) return;
    const Mismatch& mismatch = *report.comparison.first;
    if (std::optional<Finding> order = order_behind(mismatch)) return diagnosis.add(std::move(*order));
    diagnosis.add({.conclusion = Conclusion::recording_differs,
                   .about = {.command = mismatch.description},
                   .launch = mismatch.values.writer.launch,
                   .command = mismatch.command,
                   .kernel = mismatch.values.writer.kernel,
                   .evidence = {{replay_is_right}, {recording_is_expected}},
                   .difference = Difference{mismatch.memory, mismatch.values}});
  }
};

}  // namespace

void replay_as_recorded(Testbed& testbed, Catalog& catalog, Diagnosis& diagnosis) {
  // After a stop it would only stop, or hang, again.
  if (testbed.devices.suspect && !diagnosis.has(&Finding::stops_replay))
    Replays{testbed.trace, testbed, diagnosis}.examine(catalog);
}

void compare_printed_text(Testbed& testbed, Diagnosis& diagnosis, ReferenceSpeed speed) {
  if (!testbed.devices.suspect || diagnosis.knows(&Finding::stops_replay) ||
      diagnosis.knows([](const Finding& each) { return !is_harmless(each.cause); }))
    return;
  const OpenTrace& trace = testbed.trace;
  const Facts& natural = testbed.natural_replay.wait(INFINITY)->facts();
  const bool has_printed = std::ranges::count(natural.notes, NoteKind::output, &Note::kind) > 0;
  // Without read-backs, a kernel that is silent here may have lost its only result.
  if (!has_printed && trace.survey.readbacks > 0) return;
  if (speed == ReferenceSpeed::too_slow) {
    if (has_printed)
      diagnosis.warnings.add("what kernels print is not compared, since the reference is too slow for the whole trace");
    return;
  }
  testbed.doing("comparing what kernels print");
  RunOptions options = testbed.run_options();
  options.gathers_output = true;
  const Configuration& reference = testbed.devices.references[0];
  PrintedComparison printed;
  try {
    const Run expected(trace, reference, options);
    std::optional<Run> actual;
    Facts silent = natural;
    silent.origin.holds_output = true;
    const Facts& facts =
        has_printed ? actual.emplace(trace, Configuration{*testbed.devices.suspect}, options).facts() : silent;
    printed = compare_output(expected.facts(), facts, diagnosis.options.judge.compare.tolerance);
    if (has_printed && expected.facts().stop) printed.why_unverified = "the reference does not get through the trace";
  } catch (const MissingFeature&) {
    if (has_printed) printed.why_unverified = "the reference cannot run the whole trace";
  }
  if (!printed.why_unverified.empty())
    diagnosis.warnings.add("what kernels print is unverified: " + printed.why_unverified);
  if (!printed.first) return;
  const FoundCommand found = find_command(trace.file, printed.first->command);
  if (diagnosis.knows([](const Finding&) { return true; }))
    return diagnosis.warnings.add(found.description +
                                  " prints other text on the reference, which a permitted difference may explain");
  Finding finding{.conclusion = Conclusion::prints_other_text,
                  .launch = found.launch,
                  .command = printed.first->command,
                  .kernel = found.kernel};
  if (const auto& lines = printed.first->expected; !lines.empty())
    finding.add(printed_by_reference, {.device = reference.label(), .quote = lines[0]});
  if (const auto& lines = printed.first->actual; !lines.empty()) finding.add(printed_by_suspect, {.quote = lines[0]});
  diagnosis.add(std::move(finding));
}

}  // namespace clr
