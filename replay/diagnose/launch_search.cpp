#include <cmath>

#include "replay/diagnose/experiments.hpp"
#include "replay/diagnose/host_sync.hpp"
#include "replay/diagnose/recorded_suspect.hpp"
#include "replay/diagnose/stages.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

// Looking after every launch costs a copy of its output, so a long trace goes in windows, and only a window that ends
// differently is gone through again. A wrong value that nothing reads and the window overwrites is missed there.
constexpr uint64_t launches_always_alone = 1000;
constexpr uint64_t bytes_always_alone = uint64_t{1} << 30;
constexpr size_t window_launches = 256;
constexpr size_t window_works = 4096;
constexpr uint64_t window_bytes = uint64_t{128} << 20;
/// After this many harmless explanations of one kernel, a further difference that is no larger is taken for the same.
constexpr int harmless_explanations = 2;
// A reference this much slower than the suspect, with this long still to go, is spared in a first walk.
constexpr double slow_ratio = 8;
constexpr double slow_seconds = 15;

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class Walk {
 public:
  Walk(Lab& lab, Checker& checker, bool may_screen)
      : lab_(lab), checker_(checker), host_sync_(lab), recording_(lab, checker), may_screen_(may_screen) {
    lab.diagnosis.launches_compared = lab.diagnosis.kernels = 0;
    if (lab.suspect) suspect_.emplace(lab.trace, lab.pool, lab.setup({*lab.suspect}));
    for (const Configuration& reference : lab.references)
      references_.emplace_back(lab.trace, lab.pool, lab.setup(reference));
  }

  void run() {
    WorkReader reader(lab_.trace.file);
    for (Work work; reader.next(work);) {
      const bool alone = goes_alone(work);
      if (alone) flush();
      window_launches_ += work.is_launch() ? 1 : 0;
      window_bytes_ += work.step.upload ? work.step.upload->size : work.step.readback ? work.step.readback->size : 0;
      window_.push_back(std::move(work));
      if (alone || window_launches_ >= window_launches || window_.size() >= window_works ||
          window_bytes_ >= window_bytes)
        flush();
    }
    flush();
    recording_.finish();
  }

  /// How many launches were held only against the suspect's own unoptimised build.
  uint64_t screened() const { return screened_; }

 private:
  struct KernelRecord {
    KernelRef kernel;
    int harmless = 0;
    double harmless_error = 0;
    bool settled = false;  ///< Its differences have been explained, and would only be explained again.
    std::set<const Bench*> unusable;
  };

  KernelRecord& record_of(const Work& work) {
    const auto [entry, is_new] = kernels_.try_emplace(key_of(work.effects.kernel), KernelRecord{work.effects.kernel});
    lab_.diagnosis.kernels += is_new ? 1 : 0;
    return entry->second;
  }

  bool goes_alone(const Work& work) {
    if (host_sync_.wants(work) || (!suspect_ && work.step.readback)) return true;
    if (!work.is_launch()) return false;
    for (const Access& access : work.effects.accesses) bytes_alone_ += access.writes ? root_of(access.memory)->size : 0;
    const bool affordable = work.effects.launch <= launches_always_alone && bytes_alone_ <= bytes_always_alone;
    return affordable || !work.pipes.empty() || !kernels_.contains(key_of(work.effects.kernel)) || checker_.wants(work);
  }

  void flush() {
    if (window_.empty()) return;
    lab_.doing("comparing launches", window_.front().step.number);
    pass(window_);
    checker_.release(window_);
    for (Bench& bench : references_) bench.release(window_);
    if (suspect_) suspect_->release(window_);
    if (screen_) screen_->release(window_);
    window_.clear();
    window_launches_ = window_bytes_ = 0;
    std::vector<const State*> states = host_sync_.kept_states();
    for (const State* kept : recording_.kept_states()) states.push_back(kept);
    states.push_back(&state_);
    lab_.pool.keep_only(states);
  }

  /// The first reference that gets through the work.
  Bench* run_reference(std::span<const Work> works, Results& results) {
    for (Bench& bench : references_) {
      const auto is_beyond_it = [&](const Work& work) {
        return work.is_launch() && record_of(work).unusable.contains(&bench);
      };
      if (std::any_of(works.begin(), works.end(), is_beyond_it)) continue;
      results = bench.run(works, state_);
      if (!results.stop || works.size() > 1) return &bench;
      lab_.diagnosis.warnings.add(
          formatted("{} cannot serve as the reference for {}: {}", bench.setup().configuration.label(),
                    works[0].is_launch() ? "kernel " + works[0].effects.kernel->name : works[0].description(),
                    results.stop->reason));
      if (works[0].is_launch()) record_of(works[0]).unusable.insert(&bench);
    }
    return nullptr;
  }

  bool suspect_can_run(std::span<const Work> works) {
    return suspect_ && std::none_of(works.begin(), works.end(), [&](const Work& work) {
             return work.is_launch() && record_of(work).unusable.contains(&*suspect_);
           });
  }

  /// Narrowing a window down must not wait out its hang again at every step.
  bool hangs(std::span<const Work> works) const {
    return known_hang_ && std::any_of(works.begin(), works.end(),
                                      [&](const Work& work) { return work.step.number == known_hang_->command; });
  }

  /// A window whose kernels all have their finding can show nothing new, so it only has to be got through.
  bool pass_settled(std::span<const Work> works) {
    const auto is_launch = [](const Work& work) { return work.is_launch(); };
    const auto is_open = [&](const Work& work) { return work.is_launch() && !record_of(work).settled; };
    if (std::none_of(works.begin(), works.end(), is_launch) || std::any_of(works.begin(), works.end(), is_open) ||
        !suspect_can_run(works))
      return false;
    const Results results = suspect_->run(works, state_);
    if (!results.stop) advance(state_, results, works);
    return !results.stop;
  }

  void pass(std::span<const Work> works) {
    if (works.size() == 1) return pass_one(works[0]);
    if (pass_settled(works)) return;
    auto start = std::chrono::steady_clock::now();
    const bool screening = screen_.has_value();
    Results expected = screening ? screen_->run(works, state_) : Results();
    const bool has_reference = screening || run_reference(works, expected) != nullptr;
    const double reference_seconds = seconds_since(start);
    bool trouble = !has_reference || expected.stop || hangs(works) || (suspect_ && !suspect_can_run(works));
    if (!trouble && suspect_) {
      start = std::chrono::steady_clock::now();
      const Results actual = suspect_->run(works, state_);
      consider_screening(works, reference_seconds, seconds_since(start));
      if (actual.stop && actual.stop->kind == StopKind::hung) known_hang_ = actual.stop;
      trouble = actual.stop || !lab_.compare(works, expected, actual).agree();
    }
    if (trouble) {
      const size_t piece = std::max<size_t>(works.size() / 8, 1);
      for (size_t at = 0; at < works.size(); at += piece) pass(works.subspan(at, std::min(piece, works.size() - at)));
      return;
    }
    if (!suspect_) recording_.follow(works, state_, expected, nullptr);
    const auto launches = static_cast<uint64_t>(
        std::count_if(works.begin(), works.end(), [](const Work& work) { return work.is_launch(); }));
    if (suspect_) lab_.diagnosis.launches_compared += launches;
    if (screening) screened_ += launches;
    advance(state_, expected, works);
  }

  void consider_screening(std::span<const Work> works, double reference_seconds, double suspect_seconds) {
    if (!may_screen_ || screen_ || works.size() < window_launches / 2) return;
    const double windows_left =
        static_cast<double>(lab_.diagnosis.launches - lab_.diagnosis.launches_compared) / window_launches;
    if (reference_seconds > slow_ratio * suspect_seconds && reference_seconds * windows_left > slow_seconds) {
      screen_.emplace(lab_.trace, lab_.pool, lab_.setup({*lab_.suspect, {"-cl-opt-disable", ""}}));
    }
  }

  void pass_one(const Work& work) {
    if (work.is_launch()) record_of(work);
    Results expected;
    Bench* reference = run_reference({&work, 1}, expected);
    std::optional<Results> actual;
    if (suspect_can_run({&work, 1}))
      actual = hangs({&work, 1}) ? Results{.stop = known_hang_} : suspect_->run(work, state_);
    if (actual && actual->lacks)
      throw MissingFeature(
          formatted("{} cannot run {}: {}", lab_.diagnosis.suspect, work.description(), actual->stop->reason));
    if (reference == nullptr) return pass_unopposed(work, actual);

    bool explained = false;
    bool reference_is_right = true;
    if (actual) {
      lab_.diagnosis.launches_compared += work.is_launch() ? 1 : 0;
      const Differences differences = actual->stop ? Differences() : lab_.compare(work, expected, *actual);
      if (actual->stop || !differences.agree()) {
        explained = true;
        reference_is_right = pursue({work, state_, reference->setup().configuration, expected, *actual}, differences);
        if (!reference_is_right) record_of(work).unusable.insert(reference);
      } else if (!differences.close.empty() && work.is_launch()) {
        report_rounding(work, *reference, differences.close[0]);
      }
    }
    if (!explained) check(work, suspect_ ? *suspect_ : *reference, actual ? *actual : expected);
    if (host_sync_.wants(work)) host_sync_.examine(work, state_, expected, *reference);
    if (!suspect_) recording_.follow({&work, 1}, state_, expected, &reference->setup().configuration);
    advance(state_, reference_is_right ? expected : *actual, {&work, 1});
    if (!suspect_) recording_.adopt(work, state_, *reference);
  }

  /// No reference can run it, so the suspect's results have to do.
  void pass_unopposed(const Work& work, const std::optional<Results>& actual) {
    if (work.is_launch() && !record_of(work).settled && (!actual || actual->stop)) {
      record_of(work).settled = true;
      const Check checked = checker_.check(work, state_, true);
      for (const Finding& finding : checked.findings) lab_.report(finding);
      if (actual) record_of(work).unusable.insert(&*suspect_);
      Finding finding = Lab::about(work, Cause::undetermined);
      finding.verdict = formatted("No device here gets through launch {} of kernel {}.", work.effects.launch,
                                  work.effects.kernel->name);
      if (actual) finding.evidence.push_back("on the suspect, " + actual->stop->reason);
      finding.evidence.emplace_back(
          "it does not run on any reference either, so what follows it was examined without its results");
      finding.advice =
          "A fault that every implementation shows is likely the kernel's own: look for an endless loop or a wild "
          "pointer.";
      finding.stops_replay = true;
      if (checked.findings.empty()) lab_.report(std::move(finding));
    }
    if (!actual || actual->stop) return;
    check(work, *suspect_, *actual);
    advance(state_, *actual, {&work, 1});
  }

  void check(const Work& work, const Bench& device, const Results& results) {
    if (!work.is_launch() || !lab_.checks_agreeing_launches) return;
    if (checker_.wants(work)) {
      lab_.doing("checking kernel " + work.effects.kernel->name, work.step.number);
      for (Finding& finding : checker_.check(work, state_, false).findings) {
        if (suspect_)
          finding.evidence.emplace_back(
              "the suspect and the reference happen to agree on this launch, which another device need not");
        lab_.report(std::move(finding));
      }
    }
    if (!lab_.has_fault(work.effects.kernel) && strict_runs_[key_of(work.effects.kernel)]++ < 4) {
      check_fast_math(lab_, device.setup().configuration, work, state_, results);
    }
  }

  /// Returns false if the reference is the one at fault.
  bool pursue(const Divergence& divergence, const Differences& differences) {
    const Work& work = divergence.work;
    const auto& stop = divergence.actual.stop;
    if (!work.is_launch()) {
      Finding finding = Lab::about(work, Cause::undetermined);
      finding.verdict =
          formatted("The suspect and the reference disagree on {}, which runs no kernel.", work.description());
      finding.evidence = {stop ? "on the suspect, " + stop->reason : "from identical inputs, it leaves other bytes"};
      finding.advice = "One of the two runtimes mishandles this transfer; replay on a third device to tell which.";
      if (!differences.agree()) finding.difference = differences.different[0];
      lab_.report(std::move(finding));
      return true;
    }
    KernelRecord& record = record_of(work);
    if (stop) record.unusable.insert(&*suspect_);
    if (stop && stop->command != work.step.number && is_build_of(work.effects.kernel->program, stop->command)) {
      explain_build(lab_, work.effects.kernel->program, *stop, &work);
      for (const Finding& finding : lab_.diagnosis.findings) {
        if (lab_.on_explained && finding.launch == work.effects.launch) lab_.on_explained(finding, divergence);
      }
      return true;
    }
    const double error = stop ? INFINITY : differences.different[0].values.largest_error;
    if (record.settled || (record.harmless >= harmless_explanations && error <= 4 * record.harmless_error)) return true;
    const bool reference_is_right = explain(lab_, checker_, divergence);
    if (reference_is_right) record.settled = lab_.has_fault(work.effects.kernel);
    ++record.harmless;
    record.harmless_error = std::max(record.harmless_error, error);
    return reference_is_right;
  }

  static bool is_build_of(const ProgramRef& program, CommandNumber command) {
    return program->built_at == command ||
           std::any_of(program->inputs.begin(), program->inputs.end(),
                       [&](const ProgramRef& input) { return is_build_of(input, command); });
  }

  void report_rounding(const Work& work, const Bench& reference, const Difference& close) {
    Finding finding = Lab::about(work, Cause::rounding);
    const ValueComparison& values = close.values;
    finding.verdict = formatted("The devices round differently, first in kernel {}, and within the tolerance.",
                                work.effects.kernel->name);
    finding.evidence = {
        formatted("from identical inputs, {} of {} values in {} differ from {}: at most {} against {}, at {}",
                  values.close, values.values, close.memory->label(), reference.setup().configuration.label(),
                  values.largest.actual, values.largest.expected, values.largest.place)};
    finding.advice = "OpenCL permits this. A later threshold or long iteration can still magnify it.";
    lab_.report(std::move(finding));
  }

  Lab& lab_;
  Checker& checker_;
  HostSync host_sync_;
  RecordedSuspect recording_;
  std::optional<Stop> known_hang_;
  bool may_screen_;
  std::optional<Bench> screen_;
  uint64_t screened_ = 0;
  std::optional<Bench> suspect_;
  std::list<Bench> references_;
  State state_;
  std::vector<Work> window_;
  size_t window_launches_ = 0;
  uint64_t window_bytes_ = 0;
  uint64_t bytes_alone_ = 0;
  std::map<KernelKey, KernelRecord> kernels_;
  std::map<KernelKey, int> strict_runs_;
};

}  // namespace

bool walk_launches(Lab& lab, Checker& checker) {
  std::optional<Walk> walk(std::in_place, lab, checker, lab.options.reference.empty());
  walk->run();
  if (walk->screened() == 0) return true;
  // Screening sees only what the optimiser breaks, so it can find a fault but never clear the driver.
  const std::vector<Finding>& findings = lab.diagnosis.findings;
  if (std::none_of(findings.begin(), findings.end(),
                   [](const Finding& each) { return each.cause == Cause::compiler; })) {
    walk.emplace(lab, checker, false).run();
    return true;
  }
  lab.diagnosis.warnings.add(formatted(
      "the reference is slow, so this is a quick diagnosis: {} were held only against the suspect unoptimised, "
      "and the runtime's ordering was not tried; name a --reference for a full one",
      counted(walk->screened(), "launch", "launches")));
  return false;
}

}  // namespace clr
