// Experiments on the driver: how reliably it goes wrong, what cures it, and whether others agree with it.

#include "replay/diagnose/investigation.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {

void repeat(Trial& trial) {
  constexpr int most_runs = 10;
  constexpr auto long_enough = std::chrono::seconds(3);
  if (!trial.lab.suspect)
    return trial.evidence.push_back("it could not be repeated, since the recorded device is not here");
  const auto& stop = trial.subject.actual.stop;
  if (stop && stop->kind == StopKind::hung) return;
  Bench bench(trial.lab.trace, trial.lab.pool, trial.lab.setup({*trial.lab.suspect}));
  const auto start = std::chrono::steady_clock::now();
  int runs = 0;
  int wrong = 0;
  for (; runs < most_runs && (runs < 2 || std::chrono::steady_clock::now() - start < long_enough); ++runs) {
    const Results again = bench.run(trial.work(), trial.subject.before);
    wrong += trial.agree(trial.subject.expected, again) ? 0 : 1;
    trial.varies |= again.stop.has_value() != stop.has_value() || (!stop && !trial.agree(trial.subject.actual, again));
  }
  trial.evidence.push_back(formatted("alone, it shows again in {} of {} runs, {}", wrong, runs,
                                     trial.varies ? "with varying results" : "always alike"));
  if (wrong == 0) trial.doubts.emplace_back("something earlier in the run, since the launch is right on its own");
}

void disable_optimiser(Trial& trial) {
  if (!trial.lab.suspect) return;
  BenchSetup unoptimised = trial.lab.setup({*trial.lab.suspect, {"-cl-opt-disable", ""}});
  // One hang has been waited out in full already.
  if (const auto& stop = trial.subject.actual.stop; stop && stop->kind == StopKind::hung)
    unoptimised.timeout = std::min(unoptimised.timeout, 60.0);
  trial.cured_unoptimised = trial.agree(trial.subject.expected, trial.run(unoptimised));
  trial.evidence.emplace_back(trial.cured_unoptimised ? "unoptimised, the suspect agrees with the reference"
                                                      : "turning the optimiser off does not cure it");
}

void vote(Trial& trial) {
  std::vector<std::string> with_reference;
  std::vector<std::string> with_suspect;
  const auto count = [&](const std::string& voter, const Results& results) {
    if (results.stop) return;
    if (trial.agree(trial.subject.expected, results)) {
      with_reference.push_back(voter);
    } else if (trial.agree(trial.subject.actual, results)) {
      with_suspect.push_back(voter);
    } else {
      trial.doubts.push_back(
          formatted("freedom that OpenCL leaves to the device, since {} gives a third result", voter));
    }
  };
  const Target& reference = trial.subject.reference.target;
  const bool suspect_is_simulator = trial.lab.suspect && trial.lab.suspect->is_simulator();
  if (trial.simulated && !reference.is_simulator() && !suspect_is_simulator)
    count(device_label(trial.lab.simulator->device), *trial.simulated);
  const bool simulator_backs_reference =
      reference.is_simulator() ? trial.simulated.has_value() : !with_reference.empty();
  const bool simulator_backs_suspect = !with_suspect.empty();
  for (const Configuration& voter : trial.lab.references) {
    if (!voter.target.is_simulator() && !same_driver_and_device(voter.target.device, reference.device))
      count(voter.label(), trial.run(trial.lab.setup(voter)));
  }
  if (!with_reference.empty()) trial.evidence.push_back("agreeing with the reference: " + joined(with_reference, "; "));
  if (!with_suspect.empty()) trial.evidence.push_back("agreeing with the suspect: " + joined(with_suspect, "; "));
  // Drivers share LLVM and its bugs, so a head count can mislead. The unoptimised simulator, and a suspect that
  // contradicts itself, weigh more.
  if (simulator_backs_reference || trial.cured_unoptimised || (!with_reference.empty() && with_suspect.empty())) return;
  trial.reference_is_wrong = simulator_backs_suspect || (!with_suspect.empty() && with_reference.empty());
  if (!trial.reference_is_wrong)
    trial.doubts.emplace_back("a fault in the reference, since no third implementation settles which is right");
}

}  // namespace clr
