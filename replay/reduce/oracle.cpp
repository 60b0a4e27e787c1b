#include "replay/reduce/oracle.hpp"

#include <cmath>
#include <utility>

#include "replay/source/libclang.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr int attempts_if_flaky = 20;
constexpr int most_tries = 40;
constexpr double seconds_of_attempts = 60;
constexpr double first_simulation_seconds = 20;
/// An edit can make a loop endless, so a candidate gets this many times what its parent took, and no less than a floor.
constexpr double patience = 8;
constexpr double least_simulator_seconds = 3;
constexpr double least_device_seconds = 20;
/// Every candidate that keeps a hang waits this out.
constexpr double least_hang_seconds = 4;

Configuration checking_simulator(Target simulator, bool values) {
  Environment& environment = simulator.driver.environment;
  environment["OCLGRIND_DATA_RACES"] = "1";
  environment["OCLGRIND_UNINITIALIZED"] = values ? "1" : "0";
  environment["OCLGRIND_QUICK"] = "0";
  environment["OCLGRIND_MAX_ERRORS"] = "20000";
  environment["OCLGRIND_LOG"] = std::nullopt;
  // Where it cannot follow values, a variable without one holds what no other implementation will agree with.
  return {std::move(simulator), {values ? "-cl-opt-disable" : "-cl-opt-disable -ftrivial-auto-var-init=pattern", ""}};
}

}  // namespace

void Standard::note(const Evidence& evidence) {
  // Arithmetic that is known to be undefined is not checked, so its absence proves nothing.
  std::erase_if(complaints, [&](const std::string& each) {
    return !evidence.complaints.contains(each) && !is_about_arithmetic(each);
  });
  if (simulates) simulator_timeout = std::max(least_simulator_seconds, patience * evidence.simulator_seconds);
}

bool Standard::allows(const Complaints& found) const {
  return std::includes(complaints.begin(), complaints.end(), found.begin(), found.end());
}

int Standard::tries() const {
  if (failures == attempts) return 1;
  const double rate = static_cast<double>(failures) / attempts;
  return std::clamp(static_cast<int>(std::ceil(std::log(0.05) / std::log(1 - rate))), 2, most_tries);
}

Oracle::Oracle(const TraceFile& trace, const Devices& devices, const JudgeOptions& options,
               const std::function<void()>& heartbeat)
    : trace_(trace),
      devices_(devices),
      options_(options),
      heartbeat_(heartbeat),
      suspect_(runner_for({devices.suspect})),
      unoptimised_(runner_for({devices.suspect, {"-cl-opt-disable", ""}})),
      reference_(runner_for(devices.reference)) {
  if (devices.simulator) {
    simulator_.emplace(runner_for(checking_simulator(*devices.simulator, true)));
    simulator_without_values_.emplace(runner_for(checking_simulator(*devices.simulator, false)));
    optimising_simulator_.emplace(runner_for({checking_simulator(*devices.simulator, true).target}));
  }
  for (const Configuration& other : devices.others) others_.push_back(runner_for(other));
}

Runner Oracle::runner_for(const Configuration& configuration) const {
  return {trace_, devices_.suspect.device, configuration, heartbeat_};
}

bool Oracle::agree(const TestCase& test, const Observation& first, const Observation& second) const {
  return !first.stop && !second.stop && first.readbacks.size() == second.readbacks.size() &&
         !first_difference(test, first, second, trace_, options_.compare);
}

TestCase Oracle::inspect(const TestCase& test, const Standard& standard, Complaints& complaints) const {
  complaints.merge(ordering_complaints(test, trace_));
  TestCase checked = test;
  for (const Id program : test.editable) {
    std::optional<Syntax> syntax = parse_syntax(test.source(program), test.build_options(program));
    if (!syntax) continue;
    complaints.insert(syntax->complaints.begin(), syntax->complaints.end());
    if (standard.checks_arithmetic)
      checked.creation(program)->as<CreateProgram>()->content =
          Blob::holding(bytes_of(with_arithmetic_checks(*syntax, standard.complaints)));
  }
  return checked;
}

Observation Oracle::simulate(TestCase test, const Standard& standard, Complaints& complaints) const {
  const Runner& simulator = standard.checks_values ? *simulator_ : *simulator_without_values_;
  // Left to itself it runs groups of one, in which nothing local can race.
  TestCase grouped = test;
  bool is_regrouped = false;
  for (Step& step : grouped.steps) {
    if (step.as<Launch>() == nullptr || step.as<Launch>()->local != Size3{}) continue;
    step = with_plausible_groups({step}).step;
    is_regrouped = true;
  }
  Observation seen = simulator.run(grouped, standard.simulator_timeout);
  if (is_regrouped && seen.stop && seen.stop->kind == StopKind::failed && seen.stop->log.empty())
    seen = simulator.run(test, standard.simulator_timeout);
  complaints.merge(simulator_complaints(seen));
  return seen;
}

bool Oracle::is_quiet_when_optimised(const TestCase& test, const Observation& expected,
                                     const Standard& standard) const {
  const Observation seen = optimising_simulator_->run(test, standard.simulator_timeout);
  return agree(test, expected, seen) && !contains(seen.diagnostics, "Kernel:") && !contains(seen.diagnostics, "FATAL");
}

bool Oracle::shows_fault(const TestCase& test, const Standard& standard, Evidence& evidence) const {
  const std::optional<Stop>& stop = evidence.actual.stop;
  if (standard.stop) return stop && stop_signature(test, *stop) == *standard.stop;
  if (!stop) evidence.difference = first_difference(test, evidence.expected, evidence.actual, trace_, options_.compare);
  return !stop && evidence.difference;
}

bool Oracle::reproduces(const TestCase& test, const Standard& standard, bool fresh, Evidence& evidence) const {
  for (int run = 0; run < standard.tries(); ++run) {
    evidence.actual = suspect_.run(test, standard.device_timeout, fresh);
    if (shows_fault(test, standard, evidence)) return true;
    if (evidence.actual.stop) break;
  }
  return false;
}

// The cheap checks come first, and the simulator before any real device, which an endless loop or a wild pointer could
// bring down.
std::optional<Evidence> Oracle::judge(const TestCase& test, const Standard& standard,
                                      const std::function<bool()>& wanted) const {
  Evidence evidence;
  TestCase checked = inspect(test, standard, evidence.complaints);
  if (!standard.allows(evidence.complaints) || !wanted()) return std::nullopt;
  const double timeout = std::max(standard.device_timeout, least_device_seconds);
  if (standard.simulates) {
    evidence.expected = simulate(std::move(checked), standard, evidence.complaints);
    evidence.simulator_seconds = evidence.expected.seconds;
    if (evidence.expected.stop || !standard.allows(evidence.complaints)) return std::nullopt;
  }
  if (!standard.simulator_agrees && (evidence.expected = reference_.run(test, timeout)).stop) return std::nullopt;
  if (!wanted() || !reproduces(test, standard, standard.needs_fresh_worker, evidence) || !wanted()) return std::nullopt;

  if (standard.quiet_when_optimised && !is_quiet_when_optimised(test, evidence.expected, standard)) return std::nullopt;
  if (standard.simulator_agrees) {
    const Observation simulated = std::exchange(evidence.expected, reference_.run(test, timeout));
    if (!agree(test, evidence.expected, simulated) || !shows_fault(test, standard, evidence)) return std::nullopt;
  }
  const auto backs_reference = [&](const Runner& runner) {
    return wanted() && agree(test, evidence.expected, runner.run(test, timeout));
  };
  if (standard.second_opinion && !backs_reference(others_[*standard.second_opinion])) return std::nullopt;
  // Otherwise the fault could turn into any other difference between the devices, a permitted one too.
  if (standard.cured_unoptimised && !backs_reference(unoptimised_)) return std::nullopt;
  // The vendor's process will have run nothing else.
  if (!standard.needs_fresh_worker && (!wanted() || !reproduces(test, standard, true, evidence))) return std::nullopt;
  return evidence;
}

std::optional<Evidence> Oracle::measure(const TestCase& test, Standard& standard, int least_attempts) const {
  Evidence latest{reference_.run(test, options_.timeout)};
  if (latest.expected.stop) return std::nullopt;
  const bool is_new = standard.failures == 0;
  // Long enough to tell a hang from a slow run, without waiting out the default for each.
  const double long_wait = std::min(options_.timeout, std::max(30.0, 50 * latest.expected.seconds));
  std::optional<Evidence> shown;
  int attempts = 0;
  int failures = 0;
  double seconds = 0;
  double slowest = latest.expected.seconds;
  while (attempts < (failures == attempts ? least_attempts : attempts_if_flaky) && seconds < seconds_of_attempts) {
    latest.actual = suspect_.run(test, standard.hangs || is_new ? long_wait : options_.timeout, true);
    ++attempts;
    seconds += latest.actual.seconds;
    const std::optional<Stop>& stop = latest.actual.stop;
    if (is_new && !shown && stop) {
      standard.stop = stop_signature(test, *stop);
      standard.hangs = stop->kind == StopKind::hung;
    }
    if (!stop || stop->kind != StopKind::hung) slowest = std::max(slowest, latest.actual.seconds);
    if (!shows_fault(test, standard, latest)) continue;
    ++failures;
    shown = latest;
    if (standard.hangs && failures == attempts) break;
  }
  if (!shown) return std::nullopt;
  standard.attempts = attempts;
  standard.failures = failures;
  standard.device_timeout = std::min(
      options_.timeout, std::max(standard.hangs ? least_hang_seconds : least_device_seconds, patience * slowest));
  standard.needs_fresh_worker |= standard.stop || failures < attempts;
  for (int run = 0; run < 2 && is_new && !standard.needs_fresh_worker; ++run)
    standard.needs_fresh_worker = !reproduces(test, standard, false, latest);
  return shown;
}

void Oracle::try_simulator(const TestCase& test, const Observation& expected, Standard& standard) const {
  const auto attempt = [&](bool values, bool arithmetic) {
    Standard trial = standard;
    trial.checks_values = values;
    trial.checks_arithmetic = arithmetic;
    trial.simulator_timeout = std::min(options_.timeout, first_simulation_seconds);
    trial.complaints.clear();
    const Observation seen = simulate(inspect(test, trial, trial.complaints), trial, trial.complaints);
    return std::pair(std::move(trial), seen);
  };
  const auto takes_checks = [&](const Step& step) {
    return step.as<Build>() == nullptr || test.editable.contains(step.as<Build>()->program);
  };
  auto [trial, seen] =
      attempt(true, libclang() != nullptr && std::all_of(test.steps.begin(), test.steps.end(), takes_checks));
  if (seen.stop && seen.stop->kind == StopKind::failed) std::tie(trial, seen) = attempt(true, false);
  const bool values_mislead =
      trial.complaints.contains(uninitialised_complaint) || trial.complaints.contains("Oclgrind gives up");
  if (values_mislead || (seen.stop && seen.stop->kind == StopKind::crashed))
    std::tie(trial, seen) = attempt(false, trial.checks_arithmetic);
  if (seen.stop || trial.complaints.contains("Oclgrind gives up")) return;
  trial.simulates = true;
  trial.simulator_agrees = agree(test, expected, seen);
  trial.simulator_timeout = std::max(least_simulator_seconds, patience * seen.seconds);
  const bool loses_a_check = (standard.checks_values && !trial.checks_values) ||
                             (standard.checks_arithmetic && !trial.checks_arithmetic) ||
                             (standard.simulator_agrees && !trial.simulator_agrees);
  if (!standard.simulates || !loses_a_check) standard = std::move(trial);
}

void Oracle::tighten(const TestCase& test, const Observation& expected, Standard& standard, bool may_simulate) const {
  if (!standard.simulates) inspect(test, standard, standard.complaints);
  if (simulator_ && may_simulate) try_simulator(test, expected, standard);
  if (standard.simulates && standard.checks_values && !standard.quiet_when_optimised &&
      !devices_.suspect.is_simulator())
    standard.quiet_when_optimised = is_quiet_when_optimised(test, expected, standard);
  const double timeout = std::max(standard.device_timeout, least_device_seconds);
  if (standard.simulator_agrees && !devices_.reference.target.is_simulator()) {
    standard.second_opinion.reset();
  } else {
    for (size_t index = 0; index < others_.size() && !standard.second_opinion; ++index) {
      if (agree(test, expected, others_[index].run(test, timeout))) standard.second_opinion = index;
    }
  }
  // A rare fault is absent from most runs, whatever the options.
  if (!standard.cured_unoptimised && standard.failures == standard.attempts)
    standard.cured_unoptimised =
        agree(test, expected, unoptimised_.run(test, standard.device_timeout, standard.needs_fresh_worker));
}

}  // namespace clr
