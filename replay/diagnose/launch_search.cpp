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
// A reference this much slower than the suspect, with this long still to go, is spared in a first search.
constexpr double slow_ratio = 8;
constexpr double slow_seconds = 15;

/// Launches of one kernel that are tried without their fast-math options.
constexpr int strict_runs = 4;

enum class Screening : uint8_t { allowed, forbidden };

class LaunchSearch {
 public:
  LaunchSearch(const OpenTrace& trace, Testbed& testbed, KernelChecks& checks, const SearchOptions& options,
               Diagnosis& diagnosis)
      : trace_(trace.file),
        testbed_(testbed),
        checks_(checks),
        diagnosis_(diagnosis),
        checks_agreeing_(options.checks_agreeing_launches),
        explainer_(testbed, checks, diagnosis, options.on_explained),
        host_sync_(trace.file, testbed, diagnosis),
        recording_(trace, testbed, explainer_, diagnosis) {
    diagnosis.launches_compared = diagnosis.kernels = diagnosis.kernels_checked = 0;
    diagnosis.unexamined.clear();
    if (const auto& suspect = testbed.devices.suspect) suspect_.emplace(testbed.benches, Configuration{*suspect});
    for (const Configuration& reference : testbed.devices.references)
      references_.emplace_back(testbed.benches, reference);
  }

  /// Returns how many launches were held only against the suspect's own unoptimised build.
  uint64_t run(Screening screening) {
    screening_ = screening;
    WorkReader reader(trace_);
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
    return screened_;
  }

 private:
  struct KernelRecord {
    int strict_runs = 0;
    std::set<const Bench*> unusable;
  };

  KernelRecord& record_of(const Work& work) {
    const auto [entry, is_new] = kernels_.try_emplace(key_of(work.effects.kernel));
    diagnosis_.kernels += is_new ? 1 : 0;
    return entry->second;
  }

  bool goes_alone(const Work& work) {
    if (host_sync_.wants(work) || (!suspect_ && work.step.readback)) return true;
    if (!work.is_launch()) return false;
    for (const Access& access : work.effects.accesses) bytes_alone_ += access.writes ? root_of(access.memory)->size : 0;
    const bool affordable = work.effects.launch <= launches_always_alone && bytes_alone_ <= bytes_always_alone;
    return affordable || !work.pipes.empty() || !kernels_.contains(key_of(work.effects.kernel)) ||
           (checks_agreeing_ && checks_.wants(work));
  }

  void flush() {
    if (window_.empty()) return;
    testbed_.doing("comparing launches", window_.front().step.number);
    pass(window_);
    checks_.checker().release(window_);
    explainer_.release(window_);
    for (Bench& bench : references_) bench.release(window_);
    if (suspect_) suspect_->release(window_);
    if (screen_) screen_->release(window_);
    window_.clear();
    window_launches_ = window_bytes_ = 0;
    std::vector<const State*> states = host_sync_.kept_states();
    for (const State* kept : recording_.kept_states()) states.push_back(kept);
    states.push_back(&state_);
    testbed_.pool.keep_only(states);
  }

  bool can_run(const Bench& bench, std::span<const Work> works) {
    return std::ranges::none_of(
        works, [&](const Work& work) { return work.is_launch() && record_of(work).unusable.contains(&bench); });
  }

  /// The first reference that gets through the work.
  Bench* run_reference(std::span<const Work> works, Results& results) {
    for (Bench& bench : references_) {
      if (!can_run(bench, works)) continue;
      results = bench.run(works, state_);
      if (!results.stop || works.size() > 1) return &bench;
      diagnosis_.warnings.add(
          formatted("{} cannot serve as the reference for {}: {}", bench.configuration().label(),
                    works[0].is_launch() ? "kernel " + works[0].effects.kernel->name : works[0].description(),
                    results.stop->reason));
      if (works[0].is_launch()) record_of(works[0]).unusable.insert(&bench);
    }
    return nullptr;
  }

  bool suspect_can_run(std::span<const Work> works) { return suspect_ && can_run(*suspect_, works); }

  /// Narrowing a window down must not wait out its hang again at every step.
  bool hangs(std::span<const Work> works) const {
    const auto number_of = [](const Work& work) { return work.step.number; };
    return known_hang_ && std::ranges::count(works, known_hang_->command, number_of) > 0;
  }

  /// A window whose kernels all have their finding can show nothing new, so it only has to be got through.
  bool pass_settled(std::span<const Work> works) {
    const auto is_open = [&](const Work& it) { return it.is_launch() && !explainer_.is_settled(it.effects.kernel); };
    if (std::ranges::none_of(works, &Work::is_launch) || std::ranges::any_of(works, is_open) || !suspect_can_run(works))
      return false;
    const Results results = suspect_->run(works, state_);
    if (!results.stop) advance(state_, results, works);
    return !results.stop;
  }

  void pass(std::span<const Work> works) {
    if (works.size() == 1) return pass_one(works[0]);
    if (pass_settled(works)) return;
    const bool screening = screen_.has_value();
    Results expected = screening ? screen_->run(works, state_) : Results();
    const bool has_reference = screening || run_reference(works, expected) != nullptr;
    bool trouble = !has_reference || expected.stop || hangs(works) || (suspect_ && !suspect_can_run(works));
    if (!trouble && suspect_) {
      const Results actual = suspect_->run(works, state_);
      consider_screening(works, expected.seconds, actual.seconds);
      if (actual.stopped_as(StopKind::hung)) known_hang_ = actual.stop;
      trouble = actual.stop || !testbed_.comparer.compare(works, expected, actual).agree();
    }
    if (trouble) {
      const size_t piece = std::max<size_t>(works.size() / 8, 1);
      for (size_t at = 0; at < works.size(); at += piece) pass(works.subspan(at, std::min(piece, works.size() - at)));
      return;
    }
    if (!suspect_) recording_.follow(works, state_, expected, nullptr);
    const auto launches = static_cast<uint64_t>(std::ranges::count_if(works, &Work::is_launch));
    if (suspect_) diagnosis_.launches_compared += launches;
    if (screening) screened_ += launches;
    advance(state_, expected, works);
  }

  void consider_screening(std::span<const Work> works, double reference_seconds, double suspect_seconds) {
    if (screening_ == Screening::forbidden || screen_ || works.size() < window_launches / 2) return;
    const double windows_left =
        static_cast<double>(diagnosis_.launches - diagnosis_.launches_compared) / window_launches;
    if (reference_seconds > slow_ratio * suspect_seconds && reference_seconds * windows_left > slow_seconds)
      screen_.emplace(testbed_.benches, unoptimised(*testbed_.devices.suspect));
  }

  void pass_one(const Work& work) {
    if (work.is_launch()) record_of(work);
    Results expected;
    Bench* reference = run_reference({&work, 1}, expected);
    std::optional<Results> actual;
    if (suspect_can_run({&work, 1}))
      actual = hangs({&work, 1}) ? Results{.stop = known_hang_} : suspect_->run(work, state_);
    if (actual && actual->lacks_feature)
      throw MissingFeature(
          formatted("{} cannot run {}: {}", diagnosis_.suspect, work.description(), actual->stop->reason));
    if (reference == nullptr) return pass_unopposed(work, actual);

    bool explained = false;
    bool reference_is_right = true;
    if (actual) {
      diagnosis_.launches_compared += work.is_launch() ? 1 : 0;
      const Differences differences = actual->stop ? Differences() : testbed_.comparer.compare(work, expected, *actual);
      if (actual->stop || !differences.agree()) {
        explained = true;
        reference_is_right = pursue({work, state_, reference->configuration(), expected, *actual}, differences);
        if (!reference_is_right) record_of(work).unusable.insert(reference);
      } else if (!differences.close.empty() && work.is_launch()) {
        report_rounding(work, *reference, differences.close[0]);
      }
    }
    if (!explained) check(work, suspect_ ? *suspect_ : *reference, actual ? *actual : expected);
    if (host_sync_.wants(work)) host_sync_.examine(work, state_, expected, *reference);
    if (!suspect_) recording_.follow({&work, 1}, state_, expected, &reference->configuration());
    advance(state_, reference_is_right ? expected : *actual, {&work, 1});
    if (!suspect_) recording_.adopt(work, state_, *reference);
  }

  /// No reference can run it, so the suspect's results have to do.
  void pass_unopposed(const Work& work, const std::optional<Results>& actual) {
    if (work.is_launch() && !explainer_.is_settled(work.effects.kernel) && (!actual || actual->stop)) {
      explainer_.explain_unopposed(work, state_, actual ? actual->stop : std::nullopt);
      if (actual) record_of(work).unusable.insert(&*suspect_);
    }
    if (!actual || actual->stop) return;
    check(work, *suspect_, *actual);
    advance(state_, *actual, {&work, 1});
  }

  /// For a launch that shows no difference.
  void check(const Work& work, const Bench& device, const Results& results) {
    if (!work.is_launch() || !checks_agreeing_) return;
    if (checks_.wants(work)) {
      testbed_.doing("checking kernel " + work.effects.kernel->name, work.step.number);
      for (Finding& finding : findings_of(checks_.examine(work, state_, Effort::routine), work)) {
        if (suspect_) finding.add(Evidence::Kind::devices_happen_to_agree);
        diagnosis_.add(std::move(finding));
      }
    }
    if (diagnosis_.has_fault(work.effects.kernel) || record_of(work).strict_runs == strict_runs) return;
    ++record_of(work).strict_runs;
    if (auto finding = check_fast_math(testbed_, checks_, device.configuration(), work, state_, results))
      diagnosis_.add(std::move(*finding));
  }

  /// Returns false if the reference is the one at fault.
  bool pursue(const Divergence& divergence, const Differences& differences) {
    const Work& work = divergence.work;
    const auto& stop = divergence.actual.stop;
    if (work.is_launch() && stop) record_of(work).unusable.insert(&*suspect_);
    if (work.is_launch()) return explainer_.explain(divergence);
    Finding finding =
        finding_about(work, Cause::undetermined, Conclusion::transfer_differs, {.command = work.description()});
    finding.add(stop ? Evidence::Kind::stops_on_suspect : Evidence::Kind::transfer_differs,
                {.quote = stop ? stop->reason : ""});
    finding.difference = differences.first();
    diagnosis_.add(std::move(finding));
    return true;
  }

  void report_rounding(const Work& work, const Bench& reference, const Difference& close) {
    Finding finding = finding_about(work, Cause::rounding, Conclusion::rounds_within_tolerance);
    finding.add(Evidence::Kind::values_close, {.number = close.values.close,
                                               .total = close.values.values,
                                               .device = reference.configuration().label(),
                                               .memory = close.memory->label(),
                                               .sample = close.values.largest});
    diagnosis_.add(std::move(finding));
  }

  const TraceFile& trace_;
  Testbed& testbed_;
  KernelChecks& checks_;
  Diagnosis& diagnosis_;
  bool checks_agreeing_;
  Explainer explainer_;
  HostSync host_sync_;
  RecordedSuspect recording_;
  std::optional<Stop> known_hang_;
  Screening screening_ = Screening::forbidden;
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
};

}  // namespace

bool search_launches(const OpenTrace& trace, Testbed& testbed, const SearchOptions& options, Diagnosis& diagnosis) {
  const auto search = [&](Screening screening) {
    KernelChecks checks(testbed, diagnosis);
    return LaunchSearch(trace, testbed, checks, options, diagnosis).run(screening);
  };
  const uint64_t screened = search(diagnosis.options.reference.empty() ? Screening::allowed : Screening::forbidden);
  if (screened == 0) return true;
  // Screening sees only what the optimiser breaks, so it can find a fault but never clear the driver.
  if (!diagnosis.has(Cause::compiler)) {
    search(Screening::forbidden);
    return true;
  }
  diagnosis.warnings.add(formatted(
      "the reference is slow, so this is a quick diagnosis: {} were held only against the suspect unoptimised, "
      "and the runtime's ordering was not tried; name a --reference for a full one",
      counted(screened, "launch", "launches")));
  return false;
}

}  // namespace clr
