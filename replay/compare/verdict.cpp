#include "replay/compare/verdict.hpp"

#include <list>

#include "replay/compare/line_up.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Learns what kernels leave untouched. A byte counts as never written only if every probed device leaves it so, and
/// they include two implementations if at all possible: one that drops a store must not be its own witness.
class Probes {
 public:
  Probes(const JudgeOptions& options, Catalog& catalog, Remarks& warnings, const OpenTrace& expected)
      : options_(options), catalog_(catalog), warnings_(warnings), expected_(expected) {}

  /// Whether the side's results change with the fill at all. If not, it stores everything that it returns.
  bool fill_shows(const Side& side) {
    add(side);
    if (views_.empty()) return false;
    return compare_traces(views_[0].plain, views_[0].poisoned, {}, {{.exact = true}, {{"", ValueType::bytes()}}}, false)
               .different > 0;
  }

  std::vector<ProbeView> run(const Side& expected, const Side& actual) {
    add(actual);
    add(expected);
    // A witness stands in for the expected side, so it gets that side's options.
    const OpenTrace& trace = *expected.source;
    const FlagChange flags = expected.configuration ? expected.configuration->flags : FlagChange();
    if (devices_.empty()) {
      if (const auto cpu = catalog_.find_cpu()) add(trace, {*cpu}, nullptr);
    }
    if (devices_.empty()) {
      warnings_.add("no device here can run the trace, so bytes that no kernel wrote cannot be told from differences");
    } else if (!has_two_implementations() && !add_witness(trace, flags)) {
      Configuration unoptimised{probed_.front().target, flags};
      unoptimised.flags.add += " -cl-opt-disable";
      const bool ran = add(trace, unoptimised, nullptr);
      warnings_.add(formatted(
          "with no second implementation that can run the trace, what kernels leave unwritten was learnt on {} alone{}",
          device_label(devices_.front()), ran ? ", unoptimised too" : ""));
    }
    return views_;
  }

 private:
  bool has_two_implementations() const {
    return std::any_of(devices_.begin(), devices_.end(),
                       [&](const Device& each) { return !same_platform(each, devices_.front()); });
  }

  bool add_witness(const OpenTrace& trace, const FlagChange& flags) {
    const std::vector<Target> witnesses = catalog_.other_cpus(devices_);
    return std::any_of(witnesses.begin(), witnesses.end(), [&](const Target& witness) {
      return add(trace, {witness, flags}, nullptr);
    });
  }

  void add(const Side& side) {
    if (side.configuration) {
      add(*side.source, *side.configuration, &side.view);
    } else if (side.source->survey.device) {
      if (const auto target = catalog_.find_recorded(*side.source->survey.device))
        add(*side.source, {*target}, nullptr);
    }
  }

  bool add(const OpenTrace& trace, const Configuration& configuration, const TraceView* plain) {
    if (!tried_.insert({&trace, configuration.target.driver.library + configuration.label()}).second) return false;
    const auto run_with = [&](uint8_t fill) -> std::optional<TraceView> {
      const Run& run = runs_.emplace_back(trace, configuration, RunOptions{options_.timeout, {fill}});
      return run.facts().stop ? std::nullopt : std::optional(TraceView{&run.result(), &run.chunks()});
    };
    try {
      const auto poisoned = run_with(poison_fill);
      const auto zeroed = plain != nullptr || !poisoned ? std::optional<TraceView>() : run_with(plain_fill);
      if (!poisoned || (plain == nullptr && !zeroed)) return false;
      views_.push_back({zeroed ? *zeroed : *plain, *poisoned, &trace == &expected_});
    } catch (const Lack&) {
      return false;
    }
    devices_.push_back(configuration.target.device);
    probed_.push_back(configuration);
    return true;
  }

  const JudgeOptions& options_;
  Catalog& catalog_;
  Remarks& warnings_;
  const OpenTrace& expected_;
  std::list<Run> runs_;
  std::vector<ProbeView> views_;
  std::vector<Device> devices_;
  std::vector<Configuration> probed_;
  std::set<std::pair<const OpenTrace*, std::string>> tried_;
};

Verdict verdict_of(const Report& report) {
  if (report.stop)
    return report.stop->kind == StopKind::failed    ? Verdict::failed
           : report.stop->kind == StopKind::crashed ? Verdict::crashed
                                                    : Verdict::hung;
  const Comparison& comparison = report.comparison;
  if (comparison.different > 0 || !comparison.parting.empty()) return Verdict::different;
  if (comparison.compared == 0 || comparison.excused > 0) return Verdict::unverified;
  return comparison.close > 0 ? Verdict::close : Verdict::identical;
}

std::optional<Device> device_of(const Side& side) {
  return side.configuration ? side.configuration->target.device : side.source->survey.device;
}

/// Whether `actual` is a replay on another device, or with other options, than `expected`.
bool runs_differently(const Side& expected, const Side& actual) {
  if (!actual.configuration) return false;
  const std::optional<Device> device = device_of(expected);
  return !device || !same_driver_and_device(*device, actual.configuration->target.device) ||
         actual.configuration->flags.text() != (expected.configuration ? expected.configuration->flags.text() : "");
}

}  // namespace

std::string_view verdict_name(Verdict verdict) {
  constexpr std::array names{"identical", "close", "unverified", "different", "failed", "crashed", "hung"};
  return names[static_cast<size_t>(verdict)];
}

int exit_status(Verdict verdict) { return verdict >= Verdict::different ? 1 : 0; }

Side recorded_side(const OpenTrace& trace, std::string_view name) {
  const Survey& survey = trace.survey;
  std::string label(name);
  if (survey.device)
    label +=
        formatted(", {} on {}", survey.facts.origin.replayed ? "a saved replay" : "made", device_label(*survey.device));
  return {label, {&trace.file, &trace.file}, &survey.facts, &trace, std::nullopt};
}

Side replayed_side(const OpenTrace& trace, const Run& run, const Configuration& configuration) {
  return {"a replay on " + configuration.label(), {&run.result(), &run.chunks()}, &run.facts(), &trace, configuration};
}

Report judge_sides(const Side& expected, const Side& actual, const JudgeOptions& options, Catalog& catalog) {
  Report report;
  report.expected_label = expected.label;
  report.actual_label = actual.label;
  report.expected_device = device_of(expected);
  report.actual_device = device_of(actual);
  report.launches = actual.source->survey.launches;
  for (const Side* side : {&expected, &actual}) {
    for (const std::string& warning : side->source->survey.warnings) {
      report.warnings.add(expected.source == actual.source ? warning : side->source->file.path() + ": " + warning);
    }
  }
  const bool excuse_gaps = expected.facts->origin.replayed != actual.facts->origin.replayed;
  std::optional<LineUp> lined;
  if (expected.source != actual.source) lined.emplace(*expected.view.file, *actual.view.file);
  const std::vector<size_t> partners = lined ? lined->readback_partners() : std::vector<size_t>();
  const auto compare_with = [&](const std::vector<ProbeView>& probed) {
    return compare_traces(expected.view, actual.view, probed, options.compare, excuse_gaps,
                          lined ? &partners : nullptr);
  };
  report.comparison = compare_with({});
  Probes probes(options, catalog, report.warnings, *expected.source);
  const bool may_hide_dropped_store = report.comparison.has_unproven_bytes && report.comparison.different == 0 &&
                                      !actual.facts->stop && runs_differently(expected, actual);
  if (report.comparison.wants_probe || (may_hide_dropped_store && probes.fill_shows(actual)))
    report.comparison = compare_with(probes.run(expected, actual));
  if (lined) report.correspondence = find_partings(*lined, report.comparison);
  report.warnings.add(report.comparison.warnings);

  // A saved replay that stopped is no verdict on a new replay of it.
  const bool expected_counts = expected.configuration || !actual.configuration;
  report.expected_side_stopped = !actual.facts->stop && expected.facts->stop && expected_counts;
  const Side& stopped = report.expected_side_stopped ? expected : actual;
  report.stop = stopped.facts->stop;
  if (report.stop) report.stopped_at = describe_command(*stopped.view.file, report.stop->command);
  if (const auto& stop = expected.facts->stop; stop && !report.expected_side_stopped) {
    report.warnings.add(formatted("{} stopped at {}: {}", expected.label,
                                  describe_command(*expected.view.file, stop->command), stop->reason));
  }
  for (const Note& note : actual.facts->notes) {
    if (note.kind == NoteKind::output) report.kernel_output += note.text;
  }
  report.verdict = verdict_of(report);
  return report;
}

}  // namespace clr
