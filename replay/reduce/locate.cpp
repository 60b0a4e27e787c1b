#include "replay/reduce/locate.hpp"

#include "replay/diagnose/stages.hpp"

namespace clr {
namespace {

struct FaultLocated {};

/// A fault that shows in some runs only can slip through a diagnosis, but not leave every replay alike.
bool replays_vary(const OpenTrace& trace, const Testbed& testbed, const CompareOptions& options) {
  constexpr int most_replays = 10;
  constexpr double most_seconds = 20;
  const Stopwatch stopwatch;
  const Configuration suspect{*testbed.devices.suspect};
  const Run first(trace, suspect, testbed.run_options());
  for (int run = 1; run < most_replays && stopwatch.seconds() < most_seconds; ++run) {
    const Run again(trace, suspect, testbed.run_options());
    if (first.facts().stop || again.facts().stop || first_mismatch(first, again, options)) return true;
  }
  return false;
}

std::optional<double> position_of(const Divergence& divergence) {
  if (!divergence.whole) return std::nullopt;
  const Launch& whole = *divergence.whole->step.as<Launch>();
  const Launch& slice = *divergence.work.step.as<Launch>();
  uint64_t first = 0;
  for (uint32_t axis = whole.dimensions; axis-- > 0;)
    first = first * whole.global[axis] + slice.offset[axis] - whole.offset[axis];
  return static_cast<double>(first) / static_cast<double>(work_items_of(whole));
}

bool may_be_suspects_fault(const Finding& finding) {
  return finding.cause == Cause::undetermined ||
         (blame_for(finding.cause) == Blame::driver && !finding.blames_reference);
}

}  // namespace

bool locate_fault(const OpenTrace& trace, Testbed& testbed, Catalog& catalog, Diagnosis& diagnosis,
                  const std::function<bool(Start)>& accept) {
  const Devices& devices = testbed.devices;
  // A driver's fault is worth more to a vendor than the program's own, so those wait.
  std::vector<Start> own_faults;
  const auto offer = [&](const Finding& finding, const Divergence& divergence) {
    if (is_harmless(finding.cause) || (finding.blames_reference && !may_be_suspects_fault(finding))) return;
    Start start{.test = case_of_launch(divergence.work, divergence.before, trace, *devices.suspect, testbed.pool),
                .reference = divergence.reference,
                .finding = finding,
                .is_one_launch = true,
                .position = position_of(divergence),
                .work_items = work_items_of(*divergence.launch().step.as<Launch>())};
    if (!may_be_suspects_fault(finding)) {
      // The search goes on, and lets go of the data of earlier launches.
      start.test = portable(std::move(start.test), testbed.pool);
      return own_faults.push_back(std::move(start));
    }
    if (accept(std::move(start))) throw FaultLocated();
  };
  try {
    search_launches(testbed, {.checks_agreeing_launches = false, .on_explained = offer}, diagnosis);
    replay_as_recorded(testbed, catalog, diagnosis);
  } catch (const FaultLocated&) {
    testbed.close_benches();
    return true;
  }
  const auto accept_whole = [&](const std::optional<Finding>& finding) {
    return std::ranges::any_of(devices.references, [&](const Configuration& reference) {
      const bool is_chosen = diagnosis.options.reference.empty() || &reference == devices.references.data();
      return is_chosen && accept({case_of_trace(trace, *devices.suspect, testbed.pool), reference, finding});
    });
  };
  const auto of_driver = std::ranges::find_if(diagnosis.findings, may_be_suspects_fault);
  if ((of_driver != diagnosis.findings.end() && accept_whole(*of_driver)) || std::ranges::any_of(own_faults, accept))
    return true;
  const bool may_vary = diagnosis.has([](const Finding& each) { return each.cause != Cause::rounding; });
  return !may_vary && replays_vary(trace, testbed, diagnosis.options.judge.compare) && accept_whole(std::nullopt);
}

}  // namespace clr
