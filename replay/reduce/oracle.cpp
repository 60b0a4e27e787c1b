#include "replay/reduce/oracle.hpp"

#include <cmath>
#include <utility>

#include "replay/checks/arithmetic.hpp"
#include "replay/checks/case_checks.hpp"
#include "replay/reduce/stop_signature.hpp"
#include "replay/source/libclang.hpp"

namespace clr {
namespace {

constexpr int attempts_if_flaky = 20;
constexpr double seconds_of_attempts = 60;
constexpr double first_simulation_seconds = 20;
constexpr double least_device_seconds = 20;
/// Every candidate that keeps a hang waits this out.
constexpr double least_hang_seconds = 4;

bool gave_up(const Examination& examination) { return examination.coverage.omits(Omission::Kind::simulator_failed); }

bool takes_arithmetic_checks(const TestCase& test) {
  return libclang() != nullptr && std::ranges::all_of(test.steps, [&](const Step& step) {
           return step.as<Build>() == nullptr || test.editable.contains(step.as<Build>()->program);
         });
}

}  // namespace

void Objections::add(const std::vector<Fault>& faults) {
  for (const Fault& fault : faults) {
    // What Oclgrind reports has incidents, and its headline goes on with sizes and addresses.
    const size_t kept = fault.incidents.empty()          ? fault.detail.size()
                        : fault.kind == FaultKind::other ? fault.detail.find_first_of("0123456789")
                                                         : 0;
    kinds.emplace(fault.kind, fault.detail.substr(0, kept));
  }
}

void Requirements::follow(const Reproduction& best) {
  constexpr double least_simulator_seconds = 3;
  // Arithmetic that is known to be undefined is not checked, so its absence proves nothing.
  std::erase_if(objections.kinds,
                [&](const auto& each) { return !best.objections.kinds.contains(each) && !is_arithmetic(each.first); });
  objections.cut_short &= best.objections.cut_short;
  if (simulates) simulator_timeout = std::max(least_simulator_seconds, patience * best.simulator_seconds);
}

int Requirements::tries() const {
  constexpr int most_tries = 40;
  if (failures == attempts) return 1;
  const double rate = static_cast<double>(failures) / attempts;
  return std::clamp(static_cast<int>(std::ceil(std::log(0.05) / std::log(1 - rate))), 2, most_tries);
}

std::set<FaultKind> Requirements::arithmetic_to_check() const {
  std::set kinds{FaultKind::division_by_zero, FaultKind::signed_overflow};
  std::erase_if(kinds, [&](FaultKind kind) { return !checks_arithmetic || objections.has(kind); });
  return kinds;
}

Oracle::Oracle(const TraceFile& trace, const OracleDevices& devices, const JudgeOptions& options,
               std::function<void()> heartbeat)
    : devices_(devices),
      options_(options),
      pool_(trace),
      benches_{pool_, {devices.suspect.device}, options.timeout, std::move(heartbeat)} {
  if (devices.simulator) simulator_.emplace(benches_, *devices.simulator);
  for (const Configuration& other : devices.others) others_.emplace_back(benches_, other);
}

Examination Oracle::simulate(const TestCase& checked, const Requirements& required, Objections& objections) {
  const Checks checks{.races = true, .values = required.checks_values, .fills_variables = !required.checks_values};
  Examination examination = simulator_->examine(checks, checked.steps, required.simulator_timeout);
  objections.add(examination.faults);
  objections.cut_short = examination.coverage.omits(Omission::Kind::cut_short);
  return examination;
}

bool Oracle::probe(const TestCase& test, const Requirements& required, Objections& objections) {
  BenchContext context = benches_;
  context.timeout = std::max(Requirements::patience * required.device_timeout, least_device_seconds);
  const Examination found = probe_case(test, context, devices_.reference, options_.compare);
  objections.add(found.faults);
  if (!found.coverage.is_full() || !found.faults.empty() || required.arithmetic_to_check().empty())
    return found.coverage.is_full();
  TestCase checked = test;
  prepare_checks(checked, required.arithmetic_to_check(), pool_);
  const Results printed = printing_.with_timeout(context.timeout).run(checked.steps);
  objections.add(arithmetic_faults(printed.output));
  return !printed.stop;
}

bool Oracle::is_quiet_when_optimised(const TestCase& test, const Results& expected, const Requirements& required) {
  const Checks checks{.races = true, .values = true, .optimised = true};
  const Results seen = *simulator_->examine(checks, test.steps, required.simulator_timeout).results;
  return agree(test, expected, seen) && seen.log.first_headline.empty();
}

bool Oracle::shows_fault(const TestCase& test, const Requirements& required, Reproduction& shown) const {
  const std::optional<Stop>& stop = shown.actual.stop;
  if (required.stop) return stop && stop_signature(test, *stop) == *required.stop;
  if (!stop) shown.difference = first_difference(test, shown.expected, shown.actual);
  return !stop && shown.difference && (!required.keeps_nan || std::isinf(shown.difference->values.largest_error));
}

bool Oracle::reproduces(const TestCase& test, const Requirements& required, Worker worker, Reproduction& shown) {
  for (int run = 0; run < required.tries(); ++run) {
    shown.actual = worker == Worker::fresh ? run_fresh({devices_.suspect}, test, required.device_timeout)
                                           : suspect_.with_timeout(required.device_timeout).run(test.steps);
    if (shows_fault(test, required, shown)) return true;
    if (shown.actual.stop) break;
  }
  return false;
}

// The cheap checks come first, and the simulator before any real device, which an endless loop or a wild pointer could
// bring down.
std::optional<Reproduction> Oracle::judge(const TestCase& test, const Requirements& required,
                                          const std::function<bool()>& wanted) {
  pool_.keep_only({});
  Reproduction shown;
  TestCase checked = test;
  shown.objections.add(prepare_checks(checked, required.arithmetic_to_check(), pool_));
  if (!required.objections.cover(shown.objections) || !wanted()) return std::nullopt;
  if (required.simulates) {
    Examination examination = simulate(checked, required, shown.objections);
    if (gave_up(examination) || !required.objections.cover(shown.objections)) return std::nullopt;
    shown.expected = std::move(*examination.results);
    shown.simulator_seconds = shown.expected.seconds;
  }
  const auto run_on = [&](Bench& bench) {
    return bench.with_timeout(std::max(required.device_timeout, least_device_seconds)).run(test.steps);
  };
  if (!required.simulator_agrees) shown.expected = run_on(reference_);
  const Worker worker = required.needs_fresh_worker ? Worker::fresh : Worker::kept;
  if (shown.expected.stop || !wanted() || !reproduces(test, required, worker, shown) || !wanted()) return std::nullopt;

  if (required.quiet_when_optimised && !is_quiet_when_optimised(test, shown.expected, required)) return std::nullopt;
  if (required.simulator_agrees) {
    const Results simulated = std::exchange(shown.expected, run_on(reference_));
    if (!agree(test, shown.expected, simulated) || !shows_fault(test, required, shown)) return std::nullopt;
  }
  const auto backs_reference = [&](Bench& bench) { return wanted() && agree(test, shown.expected, run_on(bench)); };
  if (required.second_opinion && !backs_reference(others_[*required.second_opinion])) return std::nullopt;
  // Otherwise the fault could turn into any other difference between the devices, a permitted one too.
  if (required.cured_unoptimised && !backs_reference(unoptimised_)) return std::nullopt;
  if (required.probes &&
      (!wanted() || !probe(test, required, shown.objections) || !required.objections.cover(shown.objections)))
    return std::nullopt;
  // The vendor's process will have run nothing else.
  if (worker == Worker::kept && (!wanted() || !reproduces(test, required, Worker::fresh, shown))) return std::nullopt;
  return shown;
}

std::optional<Reproduction> Oracle::measure(const TestCase& test, Requirements& required, int least_attempts) {
  Reproduction latest{reference_.with_timeout(options_.timeout).run(test.steps)};
  if (latest.expected.stop) return std::nullopt;
  const bool is_new = required.failures == 0;
  // Long enough to tell a hang from a slow run, without waiting out the default for each.
  const double long_wait = std::min(options_.timeout, std::max(30.0, 50 * latest.expected.seconds));
  std::optional<Reproduction> shown;
  int attempts = 0;
  int failures = 0;
  double seconds = 0;
  double slowest = latest.expected.seconds;
  while (attempts < (failures == attempts ? least_attempts : attempts_if_flaky) && seconds < seconds_of_attempts) {
    latest.actual = run_fresh({devices_.suspect}, test, required.hangs || is_new ? long_wait : options_.timeout);
    ++attempts;
    seconds += latest.actual.seconds;
    if (is_new && !shown && latest.actual.stop) {
      required.stop = stop_signature(test, *latest.actual.stop);
      required.hangs = latest.actual.stopped_as(StopKind::hung);
    }
    if (!latest.actual.stopped_as(StopKind::hung)) slowest = std::max(slowest, latest.actual.seconds);
    if (!shows_fault(test, required, latest)) continue;
    ++failures;
    shown = latest;
    if (required.hangs && failures == attempts) break;
  }
  if (!shown) return std::nullopt;
  required.attempts = attempts;
  required.failures = failures;
  const double least_seconds = required.hangs ? least_hang_seconds : least_device_seconds;
  required.device_timeout = std::min(options_.timeout, std::max(least_seconds, Requirements::patience * slowest));
  required.needs_fresh_worker |= required.stop || failures < attempts;
  for (int run = 0; run < 2 && is_new && !required.needs_fresh_worker; ++run)
    required.needs_fresh_worker = !reproduces(test, required, Worker::kept, latest);
  return shown;
}

void Oracle::try_simulator(const TestCase& test, const Results& expected, Requirements& required) {
  if (!simulator_) return;
  Requirements stricter = required;
  stricter.checks_values = true;
  stricter.checks_arithmetic = takes_arithmetic_checks(test);
  stricter.simulator_timeout = std::min(options_.timeout, first_simulation_seconds);
  const auto attempt = [&] {
    TestCase checked = test;
    stricter.objections = {};
    stricter.objections.add(prepare_checks(checked, stricter.arithmetic_to_check(), pool_));
    return simulate(checked, stricter, stricter.objections);
  };
  Examination seen = attempt();
  if (seen.results->stopped_as(StopKind::failed)) {
    stricter.checks_arithmetic = false;
    seen = attempt();
  }
  if (seen.has(FaultKind::uninitialized) || !seen.results->log.fatal.empty() ||
      seen.results->stopped_as(StopKind::crashed)) {
    stricter.checks_values = false;
    seen = attempt();
  }
  if (gave_up(seen)) return;
  stricter.simulates = true;
  stricter.probes &= !stricter.checks_values || stricter.objections.cut_short;
  stricter.simulator_agrees = agree(test, expected, *seen.results);
  stricter.follow({.objections = stricter.objections, .simulator_seconds = seen.results->seconds});
  const bool loses_a_check = (required.checks_values && !stricter.checks_values) ||
                             (required.checks_arithmetic && !stricter.checks_arithmetic) ||
                             (required.simulator_agrees && !stricter.simulator_agrees);
  if (!required.simulates || !loses_a_check) required = std::move(stricter);
}

void Oracle::try_probes(const TestCase& test, Requirements& required) {
  if (required.probes || devices_.reference.target.is_simulator()) return;
  Requirements stricter = required;
  stricter.checks_arithmetic = takes_arithmetic_checks(test);
  stricter.probes = probe(test, stricter, stricter.objections);
  if (stricter.probes) required = std::move(stricter);
}

void Oracle::tighten(const TestCase& test, const Results& expected, Requirements& required) {
  if (TestCase checked = test; !required.simulates) required.objections.add(prepare_checks(checked, {}, pool_));
  if (required.simulates && required.checks_values && !required.quiet_when_optimised &&
      !devices_.suspect.is_simulator())
    required.quiet_when_optimised = is_quiet_when_optimised(test, expected, required);
  const double timeout = std::max(required.device_timeout, least_device_seconds);
  if (required.simulator_agrees && !devices_.reference.target.is_simulator()) {
    required.second_opinion.reset();
  } else {
    for (size_t index = 0; index < others_.size() && !required.second_opinion; ++index) {
      if (agree(test, expected, others_[index].with_timeout(timeout).run(test.steps))) required.second_opinion = index;
    }
  }
  // A rare fault is absent from most runs, whatever the options.
  if (!required.cured_unoptimised && required.failures == required.attempts)
    required.cured_unoptimised =
        agree(test, expected, run_fresh(unoptimised(devices_.suspect), test, required.device_timeout));
}

}  // namespace clr
