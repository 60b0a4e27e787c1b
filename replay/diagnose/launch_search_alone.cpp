#include <utility>

#include "replay/diagnose/launch_search.hpp"
#include "replay/diagnose/onset.hpp"
#include "replay/diagnose/statements.hpp"

namespace clr {
namespace {

/// What the runs of one kernel without its fast-math options may cost, and what each counts for at least.
constexpr double seconds_for_strict_runs = 4;
constexpr double least_seconds_of_strict_run = 1;

Finding rounding_within_tolerance(Testbed& testbed, const KernelFeatures& features, const Work& launch,
                                  const State& before, const Encounter& met) {
  const Configuration& reference = *met.reference;
  const Difference& close = met.differences.close[0];
  Finding finding = finding_about(launch, Cause::rounding, Conclusion::rounds_within_tolerance);
  finding.add(Evidence::Kind::values_close, {.number = close.values.close,
                                             .total = close.values.values,
                                             .device = reference.label(),
                                             .memory = close.memory->label(),
                                             .sample = close.values.largest});
  const Sample& largest = close.values.largest;
  const std::optional<ValueType> type = built_in_type(largest.type);
  if (!met.expected || !type || close.memory->image) return finding;
  const WrongValues::Value value{close.memory->root, close.memory->offset + largest.offset, type->components[0].scalar};
  name_statement(testbed, features, {launch, before, reference, *met.expected, *met.actual}, {*testbed.devices.suspect},
                 {.value = value, .shows_operands = false}, finding);
  return finding;
}

Finding differing_transfer(const Work& work, const Encounter& met) {
  const std::optional<Stop>& stop = met.actual->stop;
  Finding finding =
      finding_about(work, Cause::undetermined, Conclusion::transfer_differs, {.command = work.description()});
  finding.add(stop ? Evidence::Kind::stops_on_suspect : Evidence::Kind::transfer_differs,
              {.quote = stop ? stop->reason : ""});
  finding.difference = met.differences.first();
  return finding;
}

}  // namespace

void LaunchSearch::report_kernel_faults(const Work& launch) {
  testbed_.doing("checking kernel " + launch.effects.kernel->name, launch.step.number);
  for (Finding& finding : findings_of(checks_.examine(launch, state_, CheckEffort::routine), launch)) {
    if (testbed_.devices.suspect) finding.add(Evidence::Kind::devices_happen_to_agree);
    diagnosis_.add(std::move(finding));
  }
}

/// For a launch that shows no difference.
void LaunchSearch::check(const Work& work, const Configuration& device, const Results& results) {
  if (!checks_agreeing_) return;
  if (checks_.wants(work)) report_kernel_faults(work);
  double& spent = strict_seconds_[name_of(work.effects.kernel)];
  if (diagnosis_.has_fault(work.effects.kernel) || spent >= seconds_for_strict_runs) return;
  const Stopwatch stopwatch;
  if (auto finding = check_fast_math(testbed_, checks_, device, work, state_, results))
    diagnosis_.add(std::move(*finding));
  spent += std::max(stopwatch.seconds(), least_seconds_of_strict_run);
}

// Where the reference has seen only a sample, the launch that showed the fault need not be the first to have it.
void LaunchSearch::date_finding(const Work& launch) {
  const auto found = std::ranges::find_if(diagnosis_.findings, [&](const Finding& each) {
    return each.launch == launch.effects.launch && each.difference &&
           (each.conclusion == Conclusion::miscompiled || each.conclusion == Conclusion::unresolved);
  });
  if (found == diagnosis_.findings.end()) return;
  const bool shows_in_screen = found->shows(Evidence::Kind::cured_unoptimised);
  const auto earlier = pacer_.run_up_to(launch, shows_in_screen ? Depth::screened : Depth::sliced);
  const auto first = earlier ? first_wrong_launch(testbed_, opponents_, launch.effects.kernel, *earlier) : std::nullopt;
  if (!first) return;
  found->evidence.insert(found->evidence.begin(),
                         {Evidence::Kind::shows_earlier, {.launch = first->effects.launch, .number = found->launch}});
  found->launch = first->effects.launch;
  found->command = first->step.number;
}

bool LaunchSearch::pursue(const Work& work, Encounter& met) {
  if (met.divergence && !work.is_launch()) diagnosis_.add(differing_transfer(work, met));
  if (!work.is_launch()) return false;
  if (met.actual && met.actual->stop) opponents_.retire_suspect(work);
  if (met.reference == nullptr && (!met.actual || met.actual->stop) && !is_settled(work))
    explainer_.explain_unopposed(work, state_, met.actual ? met.actual->stop : std::nullopt);
  if (!met.divergence) {
    if (!met.differences.close.empty() && met.reference != nullptr && !diagnosis_.has(Cause::rounding))
      diagnosis_.add(rounding_within_tolerance(testbed_, checks_.features(work), work, state_, met));
    return false;
  }
  const Standing standing = explainer_.explain(*met.divergence);
  if (standing == Standing::upheld) {
    date_finding(work);
    return true;
  }
  opponents_.retire(work, *met.reference);
  met.expected.reset();
  if (standing == Standing::blamed) return true;
  Encounter again = opponents_.meet(work, state_);
  met.reference = again.reference;
  const bool is_explained = pursue(work, again);
  met.expected = std::move(again.expected);
  return is_explained;
}

void LaunchSearch::pass_alone(const Work& work) {
  const std::optional<Target>& suspect = testbed_.devices.suspect;
  const size_t earlier_findings = diagnosis_.findings.size();
  Encounter met = opponents_.meet(work, state_);
  if (work.is_launch() && after_first_launch_) std::exchange(after_first_launch_, {})();
  const bool is_selected = diagnosis_.options.selection.holds(work);
  if (is_selected && met.reference != nullptr) {
    if (met.actual) pacer_.note(work, met.expected ? Depth::whole : Depth::sliced);
    pacer_.note_alone(work, met.reference_seconds, met.actual ? met.actual->seconds : 0);
  }
  if (is_selected)
    checks_.note_plain_run(work, met.actual && !met.actual->stop ? met.actual->seconds : met.reference_seconds);
  const bool is_explained = (is_selected || !work.is_launch()) && pursue(work, met);
  const bool has_actual = met.actual && !met.actual->stop;
  if (!has_actual && !met.expected) return;
  if (is_selected && !is_explained)
    check(work, suspect ? Configuration{*suspect} : *met.reference, has_actual ? *met.actual : *met.expected);

  // Wrong inputs can lead a sound kernel anywhere.
  const auto is_spoiled = [&](const Access& access) { return spoiled_.contains(access.memory->root); };
  std::vector<Finding>& findings = diagnosis_.findings;
  if (std::ranges::any_of(work.effects.accesses, is_spoiled)) {
    const auto doubtful =
        std::stable_partition(findings.begin() + static_cast<ptrdiff_t>(earlier_findings), findings.end(),
                              [](const Finding& each) { return blame_for(each.cause) != Blame::kernel; });
    std::move(doubtful, findings.end(), std::back_inserter(diagnosis_.unverified));
    findings.erase(doubtful, findings.end());
  }

  const bool follows_reference = met.expected && (met.divergence || !has_actual);
  const Results& results = follows_reference ? *met.expected : *met.actual;
  if (is_first_pass_ && host_sync_.wants(work))
    host_sync_.examine(work, state_, results,
                       testbed_.rig(met.expected ? *met.reference : Configuration{*suspect}).bench());
  if (!suspect) recording_.follow({&work, 1}, state_, results, met.reference);
  if (!follows_reference && work.is_launch() && explainer_.is_wrong_on_suspect(name_of(work.effects.kernel))) {
    for (const auto& [root, blob] : results.after) spoiled_.insert(root);
  }
  advance(state_, results, {&work, 1});
  if (!suspect) recording_.adopt(work, state_, *met.reference);
}

void LaunchSearch::follow_alarm(const Work& launch) {
  ++alarms_;
  std::set<uint64_t> twinned;
  const bool shows_again =
      screening_
          .run(
              {&launch, 1}, state_, [](const Work&) { return true; }, Screen::Stride::single, twinned)
          .unlike.has_value();
  const auto has_own_fault = [&](const Finding& each) {
    return !is_harmless(each.cause) && same_kernel(each.kernel, launch.effects.kernel);
  };
  // The reference cannot be shown what happens only now and then, and a race is its likeliest cause.
  if (!shows_again && !diagnosis_.knows(has_own_fault)) report_kernel_faults(launch);
  pass_alone(launch);
  if (is_settled(launch)) return;
  screening_.note_false_alarm(launch);
  if (shows_again || checks_.features(launch).atomics || diagnosis_.knows(has_own_fault)) return;
  Finding finding = finding_about(launch, Cause::undetermined, Conclusion::flickers);
  finding.add(Evidence::Kind::twin_differed_once, {.launch = launch.effects.launch});
  diagnosis_.add(std::move(finding));
}

}  // namespace clr
