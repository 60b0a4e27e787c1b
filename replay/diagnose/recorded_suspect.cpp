#include "replay/diagnose/recorded_suspect.hpp"

namespace clr {

void RecordedSuspect::follow(std::span<const Work> works, const State& before, const Results& results,
                             const Configuration* reference) {
  differed_ = false;
  for (const Work& work : works) {
    contents_.apply(work.step, work.effects);
    if (work.step.readback && reference != nullptr) compare(work, results, *reference);
    ancestry_.follow(work);
    if (work.step.as<Read>() == nullptr && work.step.as<Release>() == nullptr) last_launch_.reset();
  }
  if (works.size() == 1 && works[0].is_launch()) {
    last_launch_ = works[0];
    before_last_launch_ = before;
    of_last_launch_ = results;
  }
}

void RecordedSuspect::compare(const Work& read, const Results& results, const Configuration& reference) {
  const Access& access = read.effects.accesses[0];
  const Id root = access.memory->root;
  const Blob& computed = results.readbacks.at(read.step.number);
  ReadbackPair pair{
      access, contents_.segments(access), {&computed, &testbed_.pool}, {&*read.step.readback, &testbed_.pool}};
  // What the reference left as it found it may be garbage in the recording; only a second fill can tell.
  const auto is_unproven = [](const auto& each) { return each.provenance.exposed && !each.provenance.initialised; };
  Difference difference = testbed_.comparer.compare(pair);
  if (difference.values.different > 0 && std::ranges::any_of(pair.segments, is_unproven)) {
    if (!poisoned_)
      poisoned_.emplace(trace_, reference, RunOptions{.timeout = testbed_.benches.timeout, .fill = {poison_fill}});
    StepReader reader(poisoned_->result());
    Step step;
    while (reader.next(step) && step.number != read.step.number) continue;
    if (step.number == read.step.number && step.readback)
      pair.probes.push_back({pair.expected, {&*step.readback, &poisoned_->chunks()}});
    difference = testbed_.comparer.compare(pair);
  }
  const Ancestors launches = ancestry_.behind(root);
  const bool whole = ancestry_.vouch(read);
  differed_ = computed != *read.step.readback;
  diagnosis_.launches_compared = std::min(std::max(diagnosis_.launches_compared, launches.last), diagnosis_.launches);
  if (difference.values.different == 0) return;
  if (diagnosis_.has([](const Finding& each) { return each.conclusion == Conclusion::runs_nowhere; })) return;
  if (trace_.survey.depends_on_gap(read.step.number))
    return diagnosis_.warnings.add(
        "read-backs that depend on what the trace lacks differ from the reference, which proves nothing");

  if (launches.first == launches.last && whole && last_launch_ && last_launch_->effects.launch == launches.last &&
      of_last_launch_.after.contains(root)) {
    Results actual = of_last_launch_;
    actual.after[root] = *read.step.readback;
    if (diagnosis_.options.selection.holds(*last_launch_) &&
        !testbed_.comparer.compare(*last_launch_, of_last_launch_, actual).agree())
      explainer_.explain({*last_launch_, before_last_launch_, reference, of_last_launch_, actual});
    return;
  }
  if (unexplained_.size() >= 16) return;
  Finding finding{.conclusion = launches.first == 0 ? Conclusion::recording_wrong_by_command
                                                    : Conclusion::recording_wrong_in_launches,
                  .about = {.launch = launches.first, .number = launches.last, .command = read.description()},
                  .launch = difference.values.writer.launch,
                  .command = read.step.number,
                  .kernel = difference.values.writer.kernel};
  finding.add(Evidence::Kind::readback_differs, {.device = reference.label(), .command = read.description()});
  finding.add(Evidence::Kind::only_readbacks);
  finding.difference = std::move(difference);
  unexplained_.push_back({std::move(finding), launches});
}

void RecordedSuspect::adopt(const Work& work, State& state, const Configuration& reference) {
  if (!differed_) return;
  const Read& read = *work.step.as<Read>();
  Work write{{work.step.number, Write{{}, read.from, read.shape}}, work.effects};
  write.step.upload = work.step.readback;
  write.effects.accesses[0].writes = true;
  advance(state, testbed_.run(reference, write, state), {});
}

void RecordedSuspect::finish() {
  for (Unexplained& each : unexplained_) {
    const auto could_cause_it = [&](const Finding& finding) {
      const auto is_its_kernel = [&](const auto& entry) { return same_kernel(entry.second, finding.kernel); };
      return finding.cause != Cause::undetermined && !is_harmless(finding.cause) &&
             std::ranges::any_of(each.launches.kernels, is_its_kernel);
    };
    std::vector<Finding>& findings = diagnosis_.findings;
    const auto cause = std::ranges::find_if(findings, could_cause_it);
    if (std::ranges::any_of(diagnosis_.suppressed, could_cause_it)) continue;
    if (cause == findings.end()) return diagnosis_.add(std::move(each.finding));
    if (cause->difference) continue;
    cause->add(Evidence::Kind::readback_depends_on_kernel, each.finding.evidence[0].about);
    cause->difference = each.finding.difference;
  }
}

}  // namespace clr
