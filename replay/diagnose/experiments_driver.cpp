// Experiments on the driver: how reliably it goes wrong, where, what cures it, and whether others agree with it.

#include <utility>

#include "replay/diagnose/experiments.hpp"
#include "replay/source/tokens.hpp"
#include "trace/build_options.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

using enum Evidence::Kind;

/// Implementations that give the same results.
struct Camp {
  Results results;
  std::vector<std::string> voters;
  bool has_simulator = false;
};

/// The reference's camp, the suspect's, and those of any other results.
std::vector<Camp> poll(Investigation& investigation) {
  const Divergence& subject = investigation.subject;
  const Devices& devices = investigation.testbed.devices;
  const Target& reference = subject.reference.target;
  const bool suspect_is_simulator = devices.suspect && devices.suspect->is_simulator();
  std::vector<Camp> camps{{subject.expected, {}, reference.is_simulator()}, {subject.actual, {}, suspect_is_simulator}};
  const auto count = [&](const Configuration& voter, const Results& results) {
    if (results.stop) return;
    auto camp =
        std::ranges::find_if(camps, [&](const Camp& each) { return investigation.agree(each.results, results); });
    if (camp == camps.end()) camp = camps.insert(camp, {results});
    camp->voters.push_back(voter.label());
    camp->has_simulator |= voter.target.is_simulator();
  };
  if (investigation.simulated && !reference.is_simulator() && !suspect_is_simulator)
    count({*devices.simulator}, *investigation.simulated);
  for (const Configuration& voter : devices.references) {
    const Device& device = voter.target.device;
    if (!voter.target.is_simulator() && !same_driver_and_device(device, reference.device) &&
        !same_driver_and_device(device, devices.suspected))
      count(voter, investigation.run(voter));
  }
  return camps;
}

}  // namespace

void repeat(Investigation& investigation) {
  constexpr uint64_t most_runs = 10;
  constexpr double enough_seconds = 3;
  if (!investigation.suspect()) return investigation.note(not_repeated);
  const Divergence& subject = investigation.subject;
  const Target& suspect = *investigation.suspect();
  const Results& first = subject.actual;
  if (first.stopped_as(StopKind::hung)) return;
  Bench fresh(investigation.testbed.benches, {suspect});
  const Work& work = investigation.runs_whole(suspect) ? subject.launch() : subject.work;
  const Stopwatch stopwatch;
  uint64_t runs = 0;
  uint64_t wrong = 0;
  for (; runs < most_runs && (runs < 2 || stopwatch.seconds() < enough_seconds); ++runs) {
    const Results again = investigation.as_compared(suspect, fresh.run(work, subject.before));
    const bool is_alike = first.stop ? again.stop.has_value() : investigation.agree(first, again);
    wrong += (!again.stop && again.after == first.after) || !investigation.agree(subject.expected, again) ? 1 : 0;
    investigation.varies |= !is_alike;
  }
  investigation.note(investigation.varies ? repeats_varying : repeats_alike, {.number = wrong, .total = runs});
  if (wrong == 0) investigation.doubt(doubt_earlier_state);
}

// The simulator, the other implementations and a reduction need only the group that wrote the wrong bytes.
void narrow(Investigation& investigation) {
  constexpr uint64_t most_items_whole = 1024;
  Divergence& subject = investigation.subject;
  if (subject.whole || !investigation.suspect() || work_items_of(*subject.work.step.as<Launch>()) <= most_items_whole)
    return;
  Testbed& testbed = investigation.testbed;
  const std::optional<Slicer> slicer = Slicer::of(subject.work, investigation.features(), testbed.versions);
  if (!slicer || !investigation.reordered.empty()) return;
  const Configuration suspect{*investigation.suspect()};
  const auto shows_in = [&](const std::optional<GroupBox>& groups) {
    constexpr double most_seconds = 30;
    if (!groups) return false;
    const Work slice = slicer->slice(*groups);
    Results expected = testbed.run(subject.reference, slice, subject.before, {}, most_seconds);
    Results actual = expected.stop ? expected : testbed.run(suspect, slice, subject.before, {}, most_seconds);
    if (actual.stop || investigation.agree(expected, actual)) return false;
    subject.whole = std::exchange(subject.work, slice);
    subject.groups = *groups;
    subject.expected = std::move(expected);
    subject.actual = std::move(actual);
    investigation.simulated.reset();
    return true;
  };
  const WrongValues::Value worst = investigation.unexplained.value();
  // The first group needs the least memory, but only the worst value's own is sure to have more wrong than rounding.
  if ((!investigation.features().floats && shows_in(slicer->group(0))) ||
      shows_in(group_behind(testbed, *slicer, subject.before, worst, {suspect, subject.actual},
                            {subject.reference, subject.expected})))
    investigation.evidence.push_back(slice_evidence(subject));
}

Evidence slice_evidence(const Divergence& divergence) {
  const Size3& group = divergence.groups.first;
  const uint32_t dimensions = divergence.work.step.as<Launch>()->dimensions;
  std::vector<std::string> ids;
  for (uint32_t axis = 0; axis < dimensions; ++axis) ids.push_back(std::to_string(group[axis]));
  return {shows_in_slice, {.quote = joined(ids, ",")}};
}

void disable_optimiser(Investigation& investigation) {
  // One hang has been waited out in full already.
  constexpr double seconds_after_hang = 60;
  if (!investigation.suspect()) return;
  const bool has_hung = investigation.subject.actual.stopped_as(StopKind::hung);
  const Results results =
      investigation.run(unoptimised(*investigation.suspect()), {}, has_hung ? seconds_after_hang : INFINITY);
  investigation.cured_unoptimised = investigation.agree(investigation.subject.expected, results);
  investigation.note(investigation.cured_unoptimised ? cured_unoptimised : not_cured_unoptimised);
}

// Both sides lose the same options, since some change what the program means. Definitions and paths are the program.
void find_needed_options(Investigation& investigation) {
  if (!investigation.suspect() || investigation.varies) return;
  std::set<std::string> recorded;
  for (const ProgramRef& unit : source_units(investigation.work().effects.kernel->program)) {
    for (const BuildOption& option : parse_build_options(unit->build->options)) {
      if (!is_one_of(option.flag, {"-D", "-U", "-I", "-include", "-w", "-Werror", "-cl-kernel-arg-info"}))
        recorded.insert(option.text());
    }
  }
  const auto shows_without = [&](const std::vector<std::string>& dropped) {
    const Configuration& reference = investigation.subject.reference;
    const Results actual = investigation.run({*investigation.suspect(), {.drop = joined(dropped, " ")}});
    if (actual.stop) return false;
    const Results expected = investigation.run({reference.target, {reference.flags.add, joined(dropped, " ")}});
    return !expected.stop && !investigation.agree(expected, actual);
  };
  const std::vector<std::string> all(recorded.begin(), recorded.end());
  if (all.empty()) return;
  if (shows_without(all)) return investigation.note(needs_no_options, {.names = all});
  std::vector<std::string> needed;
  std::vector<std::string> idle;
  for (const std::string& option : all) {
    idle.push_back(option);
    if (idle.size() < all.size() && shows_without(idle)) continue;
    idle.pop_back();
    needed.push_back(option);
  }
  investigation.note(needs_options, {.names = needed});
}

// The reference is a witness like any other. But drivers share LLVM and its bugs, so a head count can mislead: the
// unoptimised simulator weighs more than one of them, and a suspect that contradicts itself settles the matter.
void vote(Investigation& investigation) {
  const std::vector<Camp> camps = poll(investigation);
  const Camp& of_reference = camps[0];
  const Camp& of_suspect = camps[1];
  if (!of_reference.voters.empty()) investigation.note(siding_with_reference, {.names = of_reference.voters});
  if (!of_suspect.voters.empty()) investigation.note(siding_with_suspect, {.names = of_suspect.voters});
  const auto heads = [&](const Camp& camp) { return camp.voters.size() + (&camp <= &of_suspect ? 1 : 0); };
  const auto outweighs = [&](const Camp& camp, const Camp& other) {
    return heads(camp) + (camp.has_simulator ? 1 : 0) > heads(other) + (other.has_simulator ? 1 : 0);
  };
  const std::span<const Camp> others = std::span(camps).subspan(2);
  for (const Camp& camp : others) {
    const bool has_majority = heads(camp) > std::max(heads(of_reference), heads(of_suspect));
    if (has_majority && !investigation.cured_unoptimised)
      return investigation.reject_reference("it is outvoted by " + joined(camp.voters, "; "));
  }
  const Configuration& reference = investigation.subject.reference;
  bool is_settled = true;
  if (!investigation.cured_unoptimised && !outweighs(of_reference, of_suspect)) {
    const bool contradicts_itself =
        !outweighs(of_suspect, of_reference) && reference.flags.empty() &&
        investigation.agree(of_suspect.results, investigation.run(unoptimised(reference.target)));
    is_settled = contradicts_itself || outweighs(of_suspect, of_reference);
    if (is_settled) investigation.standing = Standing::blamed;
    if (!is_settled) investigation.doubt(doubt_reference);
  }
  const Camp& winner = investigation.standing == Standing::blamed ? of_suspect : of_reference;
  for (const Camp& camp : others) {
    const bool is_outvoted = is_settled && heads(winner) + (investigation.cured_unoptimised ? 1 : 0) > heads(camp);
    (is_outvoted ? investigation.evidence : investigation.doubts)
        .push_back({is_outvoted ? outvoted : doubt_third_result, {.device = joined(camp.voters, "; ")}});
  }
}

}  // namespace clr
