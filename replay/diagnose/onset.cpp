#include "replay/diagnose/onset.hpp"

namespace clr {
namespace {

constexpr size_t most_works_together = 4096;

bool run_for_effect(Testbed& testbed, std::span<const Work> works, State& state) {
  Rig& rig = testbed.rig({*testbed.devices.suspect});
  for (const Work& work : works) {
    if (work.step.as<Read>() == nullptr) rig.add(work);
  }
  const Results results = rig.send(state);
  advance(state, results, works);
  return !results.stop;
}

}  // namespace

std::optional<Work> first_wrong_launch(Testbed& testbed, Opponents& opponents, const KernelRef& kernel,
                                       NumberRange earlier) {
  State state;
  std::vector<Work> works;
  std::vector<size_t> candidates;
  WorkReader reader(testbed.trace.file);
  for (Work work; reader.next(work) && work.effects.launch <= earlier.last;) {
    const bool is_candidate = earlier.holds(work.effects.launch) && same_kernel(work.effects.kernel, kernel);
    if (candidates.empty() && (is_candidate || works.size() == most_works_together)) {
      if (!run_for_effect(testbed, works, state)) return std::nullopt;
      works.clear();
    }
    if (is_candidate) candidates.push_back(works.size());
    works.push_back(std::move(work));
  }
  // `state` is the one before the work `done`. All candidates below `low` are right, and `high` is wrong.
  size_t done = 0;
  size_t low = 0;
  size_t high = candidates.size();
  while (low < high) {
    const size_t middle = low + (high - low) / 2;
    const size_t index = candidates[middle];
    testbed.doing("looking for the first launch that goes wrong", works[index].step.number);
    State before = state;
    if (!run_for_effect(testbed, std::span(works).subspan(done, index - done), before)) break;
    if (opponents.meet(works[index], before).divergence) {
      high = middle;
    } else {
      low = middle + 1;
      done = index;
      state = std::move(before);
    }
  }
  return high < candidates.size() ? std::optional(works[candidates[high]]) : std::nullopt;
}

}  // namespace clr
