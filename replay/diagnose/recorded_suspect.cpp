#include "replay/diagnose/recorded_suspect.hpp"

#include "replay/compare/value_map.hpp"
#include "replay/diagnose/experiments.hpp"
#include "trace/text.hpp"

namespace clr {

RecordedSuspect::RecordedSuspect(Lab& lab, Checker& checker) : lab_(lab), checker_(checker) {
  if (lab.suspect) return;
  // The walk never sees a command that cannot be replayed, so what such a one leaves behind is followed here.
  Tracker tracker;
  Contents contents;
  StepReader reader(lab.trace.file);
  for (Step step; reader.next(step);) {
    const Effects& effects = tracker.apply(step);
    contents.apply(step, effects);
    if (step.readback && !effects.accesses.empty() &&
        !contents.all(effects.accesses[0], [](const Provenance& each) { return !each.tainted; }))
      tainted_reads_.insert(step.number);
  }
}

void RecordedSuspect::Unverified::add(const Unverified& other) {
  if (other.first == 0) return;
  first = first == 0 ? other.first : std::min(first, other.first);
  last = std::max(last, other.last);

  kernels.insert(other.kernels.begin(), other.kernels.end());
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
  ReadbackPair pair{access, contents_.segments(access), {&computed, &lab_.pool}, {&*read.step.readback, &lab_.pool}};
  // What the reference left as it found it may be garbage in the recording; only a second fill can tell.

  const auto is_unproven = [](const Contents::Segment& segment) {
    return segment.provenance.exposed && !segment.provenance.initialised;
  };
  Difference difference{access.memory, compare_values(pair, lab_.types, lab_.options.judge.compare.tolerance)};
  if (difference.values.different > 0 && std::any_of(pair.segments.begin(), pair.segments.end(), is_unproven)) {
    if (!poisoned_)
      poisoned_.emplace(lab_.trace, reference,
                        RunOptions{.timeout = lab_.options.judge.timeout, .fill = {poison_fill}});
    StepReader reader(poisoned_->result());
    Step step;
    while (reader.next(step) && step.number != read.step.number) continue;
    if (step.number == read.step.number && step.readback)
      pair.probes.push_back({pair.expected, {&*step.readback, &poisoned_->chunks()}});
    difference.values = compare_values(pair, lab_.types, lab_.options.judge.compare.tolerance);
  }
  const Unverified launches = unverified_[root];
  const bool whole = access.where.rows.packed_size() == root_of(access.memory)->size;
  if (whole) unverified_.erase(root);
  differed_ = computed != *read.step.readback;
  lab_.diagnosis.launches_compared = std::max(lab_.diagnosis.launches_compared, launches.last);
  if (difference.values.different == 0) return;
  if (tainted_reads_.contains(read.step.number))
    return lab_.diagnosis.warnings.add(
        "read-backs that depend on what the trace lacks differ from the reference, which proves nothing");

  if (launches.first == launches.last && whole && last_launch_ && last_launch_->effects.launch == launches.last &&
      of_last_launch_.after.contains(root)) {
    if (lab_.has_fault(last_launch_->effects.kernel) && explained_.contains(key_of(last_launch_->effects.kernel)))
      return;
    explained_.insert(key_of(last_launch_->effects.kernel));
    Results actual = of_last_launch_;
    actual.after[root] = *read.step.readback;
    if (!lab_.compare(*last_launch_, of_last_launch_, actual).agree())
      explain(lab_, checker_, {*last_launch_, before_last_launch_, reference, of_last_launch_, actual});
    return;
  }
  Finding finding{.cause = Cause::undetermined,
                  .launch = difference.values.writer.launch,
                  .command = read.step.number,
                  .kernel = difference.values.writer.kernel};
  finding.verdict =
      launches.first == 0
          ? formatted("The recording went wrong by {}, with no launch to blame.", read.description())
          : formatted("The recording went wrong somewhere from launch {} to launch {}.", launches.first, launches.last);
  finding.evidence = {formatted("what {} returned differs from {}", read.description(), reference.label()),
                      "the recorded device is not here, so only its read-backs narrow it down"};
  finding.advice = "Run diagnose on the machine with that device, or record again there with --every-launch.";
  if (unexplained_.size() >= 16) return;
  difference.values.map = map_values(pair, difference.values, lab_.types, lab_.options.judge.compare);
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
      return finding.cause < Cause::undetermined &&
             std::any_of(each.launches.kernels.begin(), each.launches.kernels.end(), is_its_kernel);
    };
    std::vector<Finding>& findings = lab_.diagnosis.findings;
    const auto cause = std::find_if(findings.begin(), findings.end(), could_cause_it);
    if (cause == findings.end()) return lab_.report(std::move(each.finding));
    if (cause->difference) continue;
    cause->evidence.push_back(each.finding.evidence[0] + ", and depends on this kernel");
    cause->difference = each.finding.difference;
  }
}

}  // namespace clr
