#include "replay/sanitize/sanitize.hpp"

#include <utility>

#include "replay/diagnose/host_sync.hpp"
#include "replay/diagnose/stages.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

// Waiting for a launch's trials costs a download of what it wrote, so launches are sent in windows. A window doubles
// while nothing new shows, which bounds the work that is done again when something does.
constexpr size_t most_window_launches = 512;
constexpr size_t most_window_works = 4096;
constexpr uint64_t most_window_bytes = uint64_t{128} << 20;
constexpr double least_plain_seconds = 5;

class Walk {
 public:
  Walk(const OpenTrace& trace, Testbed& testbed, DeviceChecker& checker, Sanitization& result, Diagnosis& of_host)
      : trace_(trace.file), testbed_(testbed), checker_(checker), result_(result) {
    if (result.options.checks.contains(Cause::host_sync)) host_sync_.emplace(testbed, of_host);
  }

  void run() {
    WorkReader reader(trace_);
    std::vector<Work> window;
    uint64_t bytes = 0;
    for (Work work; reader.next(work) && work.effects.launch <= result_.options.selection.launches.last;) {
      if (work.step.as<Read>() != nullptr && !concerns_host(work)) continue;
      bytes += work.step.upload ? work.step.upload->size : 0;
      window.push_back(std::move(work));
      if (window.size() < most_window_works && bytes < most_window_bytes) continue;
      pass(std::exchange(window, {}));
      bytes = 0;
    }
    pass(window);
    result_.diagnosis.kernels = is_checked_in_full_.size();
    for (const auto& [kernel, is_full] : is_checked_in_full_) result_.diagnosis.kernels_checked += is_full ? 1 : 0;
  }

  /// The replay itself could not go on.
  bool has_stopped() const { return stop_.has_value(); }
  /// It has a finding, and may crash or hang without its probes.
  bool has_harmful_kernel() const { return has_harmful_kernel_; }

 private:
  bool is_selected(const Work& work) const { return result_.options.selection.holds(work); }
  bool needs_probes(const Work& work) const {
    return is_selected(work) && result_.options.checks != std::set{Cause::host_sync};
  }
  bool concerns_host(const Work& work) const { return host_sync_ && host_sync_->wants(work); }

  void pass(std::span<const Work> works) {
    while (!works.empty()) {
      testbed_.doing("checking launches", works[0].step.number);
      const size_t passed = stop_ ? 0 : pass_together(works);
      if (passed == 0) pass_alone(works[0]);
      works = works.subspan(std::max<size_t>(passed, 1));
      std::vector<const State*> states = host_sync_ ? host_sync_->kept_states() : std::vector<const State*>();
      states.push_back(&state_);
      testbed_.pool.keep_only(states);
    }
  }

  /// Returns how many of the works it has got through. It ends before one that has to go alone.
  size_t pass_together(std::span<const Work> works) {
    if (std::exchange(next_goes_alone_, false)) return 0;
    std::map<size_t, Examiner::Routine> routines;
    size_t count = 0;
    for (; count < works.size() && routines.size() < window_launches_ && !concerns_host(works[count]); ++count) {
      const Work& work = works[count];
      if (!needs_probes(work) || checker_.obstacle(work.effects.kernel)) {
        checker_.add_for_effect(work);
      } else if (std::optional<Examiner::Routine> routine = checker_.add_routine(work)) {
        routines.emplace(count, std::move(*routine));
      } else {
        break;
      }
    }
    if (count == 0) return 0;
    Rig::Outcome outcome = checker_.rig().run(state_);
    if (outcome.results.stop) {
      for (const Work& work : works.first(count)) pass_alone(work);
      return count;
    }
    size_t settled = 0;
    for (; settled < count; ++settled) {
      const auto routine = routines.find(settled);
      const std::optional<Examination> examination =
          routine != routines.end() ? checker_.settle(routine->second, outcome.sightings) : unexamined(works[settled]);
      if (!examination) break;
      account(works[settled], *examination);
    }
    next_goes_alone_ = settled < count;
    window_launches_ = next_goes_alone_ ? 1 : std::min(2 * window_launches_, most_window_launches);
    if (settled == 0) {
      next_goes_alone_ = false;
      return 0;
    }
    if (settled < count) outcome.results = run_again(works.first(settled));
    go_on(outcome.results, works.first(settled));
    return settled;
  }

  /// For their effect alone.
  Results run_again(std::span<const Work> works) {
    for (const Work& work : works) checker_.add_for_effect(work);
    return checker_.rig().run(state_).results;
  }

  /// Later launches should get what the application's got, so the plain kernel is tried first. A GPU can hang at a
  /// divergent barrier, so that gets little more time than all its checks have taken.
  Results run_faulty(const Work& launch, double checking_seconds) {
    Bench& bench = checker_.rig().bench();
    bench.with_timeout(std::min(testbed_.benches.timeout, std::ceil(least_plain_seconds + checking_seconds)));
    Results results = run_again({&launch, 1});
    bench.with_timeout(testbed_.benches.timeout);
    if (!results.stop) return results;
    result_.diagnosis.warnings.add(
        formatted("without its checks {} stops: {}; later launches go on from its checked run", launch.description(),
                  results.stop->reason));
    checker_.shun_plain_launches(launch.effects.kernel);
    has_harmful_kernel_ = true;
    return run_again({&launch, 1});
  }

  Examination unexamined(const Work& work) {
    if (!needs_probes(work)) return {};
    return {{}, {{stop_ ? Omission{Omission::Kind::replay_stops, *stop_} : *checker_.obstacle(work.effects.kernel)}}};
  }

  void pass_alone(const Work& work) {
    if (stop_) return account(work, unexamined(work));
    if (work.is_launch()) testbed_.doing("checking kernel " + work.effects.kernel->name, work.step.number);
    const Stopwatch stopwatch;
    const Examination found = needs_probes(work) ? checker_.examine(work, state_, Baseline::plain) : Examination();
    account(work, found);
    const Results results = found.faults.empty() ? run_again({&work, 1}) : run_faulty(work, stopwatch.seconds());
    if (!results.stop && concerns_host(work)) host_sync_->examine(work, state_, results, checker_.rig().bench());
    go_on(results, {&work, 1});
  }

  void go_on(const Results& results, std::span<const Work> works) {
    if (results.stop) {
      stop_ = formatted("{}: {}", works.back().description(), results.stop->reason);
      result_.diagnosis.warnings.add("the replay stops at " + *stop_);
    }
    advance(state_, results, works);
  }

  void account(const Work& work, const Examination& examination) {
    if (!is_selected(work)) return;
    const auto add = [&](const std::vector<Fault>& faults, Diagnosis& to) {
      for (Finding& finding : findings_of({faults}, work)) to.add(std::move(finding));
    };
    add(examination.faults, result_.diagnosis);
    add(examination.suppressed, result_.suppressed);
    add(examination.same_values, result_.same_values);
    has_harmful_kernel_ |= examination.overruns && examination.has(FaultKind::out_of_bounds);
    const bool is_full = examination.coverage.is_full();
    ++result_.diagnosis.launches;
    result_.launches_checked += is_full ? 1 : 0;
    is_checked_in_full_.try_emplace(key_of(work.effects.kernel), true).first->second &= is_full;
    for (const Omission& omission : examination.coverage.omissions) {
      const std::string& kernel = work.effects.kernel->name;
      const auto known = std::ranges::find_if(result_.shortfalls, [&](const Shortfall& each) {
        return each.kernel == kernel && each.omission.kind == omission.kind && each.omission.line == omission.line;
      });
      if (known != result_.shortfalls.end()) {
        ++known->launches;
      } else {
        result_.shortfalls.push_back({kernel, omission, work.effects.launch, 1});
      }
    }
  }

  const TraceFile& trace_;
  Testbed& testbed_;
  DeviceChecker& checker_;
  Sanitization& result_;
  std::optional<HostSync> host_sync_;
  State state_;
  size_t window_launches_ = 1;
  bool next_goes_alone_ = false;
  bool has_harmful_kernel_ = false;
  std::optional<std::string> stop_;
  std::map<KernelKey, bool> is_checked_in_full_;
};

CheckSet check_set(const std::set<Cause>& causes) {
  return {.bounds = causes.contains(Cause::out_of_bounds),
          .races = causes.contains(Cause::race),
          .barriers = causes.contains(Cause::barrier_divergence),
          .uninitialized = causes.contains(Cause::uninitialized),
          .undefined = causes.contains(Cause::undefined)};
}

}  // namespace

void Sanitization::add(Sanitization other) {
  if (diagnosis.suspect.empty()) {
    *this = std::move(other);
    return;
  }
  const auto append = [](auto& to, const auto& from) { to.insert(to.end(), from.begin(), from.end()); };
  append(diagnosis.findings, other.diagnosis.findings);
  append(suppressed.findings, other.suppressed.findings);
  append(same_values.findings, other.same_values.findings);
  append(shortfalls, other.shortfalls);
  diagnosis.launches += other.diagnosis.launches;
  diagnosis.kernels += other.diagnosis.kernels;
  diagnosis.kernels_checked += other.diagnosis.kernels_checked;
  diagnosis.complete &= other.diagnosis.complete;
  diagnosis.warnings.add(other.diagnosis.warnings.all());
  launches_checked += other.launches_checked;
  diagnosis.rank_findings();
}

Sanitization sanitize(const OpenTrace& trace, const Target& device, Catalog& catalog, const SanitizeOptions& options,
                      Suppressions& suppressions) {
  const DiagnoseOptions settings{.judge = options.judge, .budget = INFINITY};
  Devices devices = devices_around(trace, device, "", catalog);
  devices.warnings = {};
  Testbed testbed(trace, devices, settings);
  Sanitization result{blank_diagnosis(trace, devices, settings), options};
  Diagnosis& diagnosis = result.diagnosis;
  diagnosis.launches = 0;
  const auto suppresses = [&](const KernelInfo& kernel, FaultKind kind, const SourcePlace& place) {
    return suppressions.cover(cause_of(kind), kernel.name, place);
  };
  // Oclgrind does not know all the instructions that its optimiser would make of the probes.
  DeviceChecker checker(testbed.benches, device.is_simulator() ? unoptimised(device) : Configuration{device},
                        devices.references, {check_set(options.checks), suppresses, options.judge.compare});
  // These two checks follow the whole trace, so their findings are chosen afterwards.
  Diagnosis of_host;
  Walk walk(trace, testbed, checker, result, of_host);
  walk.run();
  diagnosis.complete = result.launches_checked == diagnosis.launches && !walk.has_stopped();
  const bool tries_fresh_memory =
      options.checks.contains(Cause::uninitialized) && !walk.has_stopped() && !trace.survey.read_while_fresh.empty();
  if (tries_fresh_memory && walk.has_harmful_kernel()) {
    diagnosis.warnings.add(
        "buffers that nothing has written were not tried, since that runs a faulty kernel unchecked");
    diagnosis.complete = false;
  } else if (tries_fresh_memory) {
    const FreshMemory fresh = vary_fresh_memory(testbed, diagnosis);
    if (fresh.finding) of_host.add(*fresh.finding);
    diagnosis.complete &= fresh.is_complete;
  }
  for (Finding& finding : of_host.findings) {
    if (finding.kernel && !options.selection.holds(finding.launch, finding.kernel->name)) continue;
    (suppressions.cover(finding) ? result.suppressed : diagnosis).add(std::move(finding));
  }
  // A launch that the trace lacks, or cannot replay, has not been checked either.
  const Launches& all = trace.survey.launches;
  const bool selects_all = options.selection.kernel.empty() && options.selection.launches.first <= all.first &&
                           options.selection.launches.last >= all.last();
  if (selects_all && diagnosis.launches < all.count) {
    diagnosis.warnings.add(formatted("{} cannot be replayed, and so not checked",
                                     counted(all.count - diagnosis.launches, "launch", "launches")));
    diagnosis.launches = all.count;
    diagnosis.complete = false;
  }
  diagnosis.rank_findings();
  return result;
}

}  // namespace clr
