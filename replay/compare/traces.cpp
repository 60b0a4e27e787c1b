#include "replay/compare/traces.hpp"

#include <list>

#include "replay/run/interrupt.hpp"
#include "replay/state/describe.hpp"
#include "replay/state/tracker.hpp"
#include "trace/step_reader.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Traces are lined up by these alone: how often an application polls or when it releases varies between runs.
bool is_landmark(const Step& step) { return is_readback(step) || (step.as<Launch>() != nullptr && !step.failed()); }

class Landmarks {
 public:
  explicit Landmarks(TraceView view) : view_(view), reader_(*view.file) {}

  bool advance() {
    while (reader_.next(step_)) {
      if (is_landmark(step_)) return true;
    }
    step_ = Step();
    return false;
  }
  const Step& step() const { return step_; }
  std::optional<Data> data(uint64_t size) const {
    if (!step_.readback || step_.readback->size != size) return std::nullopt;
    return Data{&*step_.readback, view_.chunks};
  }

 private:
  TraceView view_;
  StepReader reader_;
  Step step_;
};

bool correspond(const Step& first, const Step& second) {
  if (first.command.index() != second.command.index()) return false;
  return !first.readback || !second.readback || first.readback->size == second.readback->size;
}

void tally(Comparison& comparison, Mismatch mismatch) {
  const ValueComparison& values = mismatch.values;
  comparison.unwritten_bytes += values.unwritten_bytes;
  comparison.wants_probe |= values.wants_probe;
  if (values.different == 0 && (values.excused > 0 || values.unwritten_bytes == mismatch.size)) {
    ++comparison.unverified;
    if (values.excused > 0 && comparison.excused++ == 0) {
      comparison.warnings.push_back(mismatch.description +
                                    " differs, but depends on what the trace lacks, so it proves nothing");
    }
    return;
  }
  ++comparison.compared;
  if (values.different > 0) {
    if (comparison.different++ == 0) comparison.first = std::move(mismatch);
  } else if (values.close > 0) {
    ++comparison.close;
    if (!comparison.least_close || values.largest_error > comparison.least_close->values.largest_error)
      comparison.least_close = std::move(mismatch);
  }
}

/// Two runs that both ended in order should hold the same work.
void note_extra_work(Comparison& comparison, TraceView shorter, const std::string& extra) {
  if (shorter.file->ending() == Ending::complete)
    comparison.parting = formatted("{} ends where the other goes on with {}", shorter.file->path(), extra);
}

}  // namespace

Comparison compare_traces(TraceView expected, TraceView actual, const std::vector<ProbeView>& probes,
                          const CompareOptions& options, bool excuse_gaps) {
  Comparison comparison;
  TypeChoice types(*actual.chunks, options.types);
  Landmarks other(expected);
  std::list<std::pair<Landmarks, Landmarks>> probe_readers;
  for (const ProbeView& probe : probes) probe_readers.emplace_back(probe.plain, probe.poisoned);
  Tracker tracker;
  Contents contents;
  StepReader reader(*actual.file);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    const Effects& effects = tracker.apply(step);
    contents.apply(step, effects);
    if (!is_landmark(step)) continue;
    if (comparison.parting.empty() && !other.advance()) note_extra_work(comparison, expected, describe(step, effects));
    if (comparison.parting.empty() && other.step().number != 0 && !correspond(other.step(), step)) {
      comparison.parting = formatted("{} has {} where {} has {}", expected.file->path(),
                                     describe_command(*expected.file, other.step().number), actual.file->path(),
                                     describe(step, effects));
    }
    for (auto& [plain, poisoned] : probe_readers) {
      plain.advance();
      poisoned.advance();
    }
    if (!is_readback(step)) continue;
    const uint64_t size = step.readback ? step.readback->size : 0;
    const std::optional<Data> expected_data = other.data(size);
    if (!comparison.parting.empty() || !expected_data || !step.readback || !effects.obstacle.empty()) {
      ++comparison.unverified;
      continue;
    }
    const Access& access = effects.accesses[0];
    ReadbackPair pair{access, contents.segments(access), *expected_data, {&*step.readback, actual.chunks}};
    for (Contents::Segment& segment : pair.segments) segment.provenance.tainted &= excuse_gaps;
    for (const auto& [plain, poisoned] : probe_readers) {
      const auto under_plain = plain.data(size);
      const auto under_poison = poisoned.data(size);
      if (under_plain && under_poison) pair.probes.push_back({*under_plain, *under_poison});
    }
    tally(comparison,
          {step.number, describe(step, effects), access.memory, size, compare_values(pair, types, options.tolerance)});
  }
  if (comparison.parting.empty() && other.advance()) {
    note_extra_work(comparison, actual, describe_command(*expected.file, other.step().number));
    do {
      comparison.unverified += is_readback(other.step()) ? 1 : 0;
    } while (other.advance());
  }
  for (std::string& warning : types.warnings()) comparison.warnings.push_back(std::move(warning));
  return comparison;
}

}  // namespace clr
