#include "replay/reduce/locate.hpp"

#include "replay/diagnose/stages.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct FaultLocated {};

constexpr int replays_for_rare_fault = 10;
constexpr auto time_for_rare_fault = std::chrono::seconds(20);

/// A fault that shows in some runs only can slip through a diagnosis, but not leave every replay alike.
bool replays_vary(Lab& lab) {
  const RunOptions options{.timeout = lab.options.judge.timeout, .heartbeat = [&] { lab.heartbeat(); }};
  const auto start = std::chrono::steady_clock::now();
  const Run first(lab.trace, {*lab.suspect}, options);
  for (int run = 1; run < replays_for_rare_fault && std::chrono::steady_clock::now() - start < time_for_rare_fault;
       ++run) {
    const Run again(lab.trace, {*lab.suspect}, options);
    if (first.facts().stop || again.facts().stop ||
        compare_traces({&first.result(), &first.chunks()}, {&again.result(), &again.chunks()}, {},
                       lab.options.judge.compare)
            .first) {
      return true;
    }
  }
  return false;
}

}  // namespace

void locate_fault(Lab& lab, const std::function<bool(Start)>& accept) {
  const std::string suspect = device_label(lab.suspect->device);
  const auto blames_reference = [&](const Finding& finding) {
    return !finding.wrong_side.empty() && finding.wrong_side != suspect;
  };
  // A driver's fault is worth more to a vendor than the program's own, so those wait.
  std::vector<Start> own_faults;
  lab.checks_agreeing_launches = false;
  lab.on_explained = [&](const Finding& finding, const Divergence& divergence) {
    if (is_harmless(finding.cause) || blames_reference(finding)) return;
    Start start{case_of_launch(divergence, lab.trace, *lab.suspect, lab.pool), divergence.reference, finding, true};
    if (finding.cause != Cause::compiler && finding.cause != Cause::undetermined) {
      // The walk goes on, and lets go of the data of earlier launches.
      start.test = portable(std::move(start.test), lab.pool);
      return own_faults.push_back(std::move(start));
    }
    if (accept(std::move(start))) throw FaultLocated();
  };
  try {
    Checker checker(lab);
    if (walk_launches(lab, checker)) replay_as_recorded(lab);
  } catch (const FaultLocated&) {
    return;
  }
  const std::vector<Finding>& findings = lab.diagnosis.findings;
  const auto first_that = [&](const auto& test) {
    const auto found = std::find_if(findings.begin(), findings.end(), test);
    return found != findings.end() ? std::optional(*found) : std::nullopt;
  };
  const auto accept_whole = [&](const std::optional<Finding>& finding) {
    return std::any_of(lab.references.begin(), lab.references.end(), [&](const Configuration& reference) {
      const bool is_chosen = lab.options.reference.empty() || &reference == lab.references.data();
      return is_chosen && accept({case_of_trace(lab.trace, *lab.suspect, lab.pool), reference, finding});
    });
  };
  const auto of_driver = first_that([&](const Finding& each) {
    return (each.cause == Cause::compiler || each.cause == Cause::runtime || each.cause == Cause::undetermined) &&
           !blames_reference(each);
  });
  if (of_driver && accept_whole(of_driver)) return;
  for (Start& start : own_faults) {
    if (accept(std::move(start))) return;
  }
  const bool may_vary = first_that([](const Finding& each) { return each.cause != Cause::rounding; }).has_value();
  if (!may_vary && replays_vary(lab) && accept_whole(std::nullopt)) return;

  std::string reason = formatted("{} agrees with {}", suspect, lab.diagnosis.reference);
  if (const auto wrong = first_that(blames_reference)) {
    reason = formatted("it is the reference, {}, that goes wrong; give that as --device", wrong->wrong_side);
  } else if (const auto other = first_that([](const Finding& each) { return !is_harmless(each.cause); })) {
    reason = formatted(
        "no replay shows a fault of {} that a reference is free of, though \"clreplay diagnose\" has this: {}", suspect,
        other->verdict);
  } else if (!findings.empty()) {
    reason += ", but for differences that OpenCL permits";
  }
  throw Error("nothing to reduce: " + reason);
}

}  // namespace clr
