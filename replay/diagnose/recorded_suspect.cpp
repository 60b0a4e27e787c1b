#include "replay/diagnose/recorded_suspect.hpp"

namespace clr {

RecordedSuspect::RecordedSuspect(const OpenTrace& trace, Testbed& testbed, Explainer& explainer, Diagnosis& diagnosis)
    : trace_(trace), testbed_(testbed), explainer_(explainer), diagnosis_(diagnosis) {
  if (testbed.devices.suspect) return;
  // The search never sees a command that cannot be replayed, so what such a one leaves behind is followed here.
  Tracker tracker;
  Contents contents;
  StepReader reader(trace.file);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    contents.apply(step, effects);
    if (step.readback && !effects.accesses.empty() &&
        !contents.all(effects.accesses[0], [](const Provenance& each) { return !each.tainted; }))
      tainted_reads_.insert(step.number);
  }
}

void RecordedSuspect::follow(std::span<const Work> works, const State& before, const Results& results,
                             const Configuration* reference) {
  differed_ = false;
  for (const Work& work : works) {
    contents_.apply(work.step, work.effects);
    if (const auto* release = work.step.as<Release>()) unverified_.erase(release->id);
    if (work.step.readback && reference != nullptr) compare(work, results, *reference);
    Unverified inputs;
    if (work.is_launch())
      inputs = {work.effects.launch, work.effects.launch, {{key_of(work.effects.kernel), work.effects.kernel}}};
    for (const Access& access : work.effects.accesses) {
      if (access.reads) inputs.add(unverified_[access.memory->root]);
    }
    for (const Access& access : work.effects.accesses) {
      const bool replaces_all = !access.reads && access.where.rows.packed_size() == root_of(access.memory)->size;
      if (access.writes && replaces_all) unverified_.erase(access.memory->root);
      if (access.writes) unverified_[access.memory->root].add(inputs);
    }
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
  const Unverified launches = unverified_[root];
  const bool whole = access.where.rows.packed_size() == root_of(access.memory)->size;
  if (whole) unverified_.erase(root);
  differed_ = computed != *read.step.readback;
  diagnosis_.launches_compared = std::max(diagnosis_.launches_compared, launches.last);
  if (difference.values.different == 0) return;
  if (tainted_reads_.contains(read.step.number))
    return diagnosis_.warnings.add(
        "read-backs that depend on what the trace lacks differ from the reference, which proves nothing");

  if (launches.first == launches.last && whole && last_launch_ && last_launch_->effects.launch == launches.last &&
      of_last_launch_.after.contains(root)) {
    Results actual = of_last_launch_;
    actual.after[root] = *read.step.readback;
    if (!testbed_.comparer.compare(*last_launch_, of_last_launch_, actual).agree())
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

void RecordedSuspect::adopt(const Work& work, State& state, Bench& bench) {
  if (!differed_) return;
  const Read& read = *work.step.as<Read>();
  Work write{{work.step.number, Write{{}, read.from, read.shape}}, work.effects};
  write.step.upload = work.step.readback;
  write.effects.accesses[0].writes = true;
  advance(state, bench.run(write, state), {});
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
    if (cause == findings.end()) return diagnosis_.add(std::move(each.finding));
    if (cause->difference) continue;
    cause->add(Evidence::Kind::readback_depends_on_kernel, each.finding.evidence[0].about);
    cause->difference = each.finding.difference;
  }
}

}  // namespace clr
