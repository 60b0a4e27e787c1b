// Experiments on the driver: how reliably it goes wrong, what cures it, and whether others agree with it.

#include "replay/diagnose/experiments.hpp"
#include "trace/descriptions.hpp"

namespace clr {

using enum Evidence::Kind;

void repeat(Investigation& investigation) {
  constexpr uint64_t most_runs = 10;
  constexpr double enough_seconds = 3;
  if (!investigation.suspect()) return investigation.note(not_repeated);
  const Results& first = investigation.subject.actual;
  if (first.stopped_as(StopKind::hung)) return;
  Bench bench(investigation.testbed.benches, {*investigation.suspect()});
  const Stopwatch stopwatch;
  uint64_t runs = 0;
  uint64_t wrong = 0;
  for (; runs < most_runs && (runs < 2 || stopwatch.seconds() < enough_seconds); ++runs) {
    const Results again = bench.run(investigation.work(), investigation.subject.before);
    wrong += investigation.agree(investigation.subject.expected, again) ? 0 : 1;
    investigation.varies |= first.stop ? !again.stop : !investigation.agree(first, again);
  }
  investigation.note(investigation.varies ? repeats_varying : repeats_alike, {.number = wrong, .total = runs});
  if (wrong == 0) investigation.doubt(doubt_earlier_state);
}

void disable_optimiser(Investigation& investigation) {
  if (!investigation.suspect()) return;
  BenchContext context = investigation.testbed.benches;
  // One hang has been waited out in full already.
  if (investigation.subject.actual.stopped_as(StopKind::hung)) context.timeout = std::min(context.timeout, 60.0);
  const Results results =
      Bench(context, unoptimised(*investigation.suspect())).run(investigation.work(), investigation.subject.before);
  investigation.cured_unoptimised = investigation.agree(investigation.subject.expected, results);
  investigation.note(investigation.cured_unoptimised ? cured_unoptimised : not_cured_unoptimised);
}

void vote(Investigation& investigation) {
  std::vector<std::string> with_reference;
  std::vector<std::string> with_suspect;
  const auto count = [&](const std::string& voter, const Results& results) {
    if (results.stop) return;
    if (investigation.agree(investigation.subject.expected, results)) {
      with_reference.push_back(voter);
    } else if (investigation.agree(investigation.subject.actual, results)) {
      with_suspect.push_back(voter);
    } else {
      investigation.doubt(doubt_third_result, {.device = voter});
    }
  };
  const Devices& devices = investigation.testbed.devices;
  const Target& reference = investigation.subject.reference.target;
  const bool suspect_is_simulator = devices.suspect && devices.suspect->is_simulator();
  if (investigation.simulated && !reference.is_simulator() && !suspect_is_simulator)
    count(device_label(devices.simulator->device), *investigation.simulated);
  const bool simulator_backs_reference =
      reference.is_simulator() ? investigation.simulated.has_value() : !with_reference.empty();
  const bool simulator_backs_suspect = !with_suspect.empty();
  for (const Configuration& voter : devices.references) {
    if (!voter.target.is_simulator() && !same_driver_and_device(voter.target.device, reference.device))
      count(voter.label(), investigation.run(voter));
  }
  if (!with_reference.empty()) investigation.note(siding_with_reference, {.names = with_reference});
  if (!with_suspect.empty()) investigation.note(siding_with_suspect, {.names = with_suspect});
  // Drivers share LLVM and its bugs, so a head count can mislead. The unoptimised simulator, and a suspect that
  // contradicts itself, weigh more.
  if (simulator_backs_reference || investigation.cured_unoptimised || (!with_reference.empty() && with_suspect.empty()))
    return;
  investigation.reference_is_wrong = simulator_backs_suspect || (!with_suspect.empty() && with_reference.empty());
  if (!investigation.reference_is_wrong) investigation.doubt(doubt_reference);
}

}  // namespace clr
