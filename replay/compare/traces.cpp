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
      throw_if_interrupted();
      effects_ = &tracker_.apply(step_);
      contents_.apply(step_, *effects_);
      if (is_landmark(step_)) return true;
    }
    step_ = Step();
    return false;
  }
  const Step& step() const { return step_; }
  std::string description() const { return describe(step_, *effects_); }
  /// Nothing unless the read-back is there, sound, and of this size.
  std::optional<Data> data(uint64_t size) const {
    if (!step_.readback || step_.readback->size != size || !effects_->obstacle.empty()) return std::nullopt;
    return Data{&*step_.readback, view_.chunks};
  }
  const Access& access() const { return effects_->accesses[0]; }
  std::vector<Contents::Segment> segments() const { return contents_.segments(access()); }

 private:
  TraceView view_;
  StepReader reader_;
  Tracker tracker_;
  Contents contents_;
  Step step_;
  const Effects* effects_ = nullptr;
};

uint64_t initialised_bytes(const std::vector<Contents::Segment>& segments) {
  uint64_t total = 0;
  for (const Contents::Segment& segment : segments) total += segment.provenance.initialised ? segment.size : 0;
  return total;
}

bool correspond(const Step& first, const Step& second) {
  if (first.command.index() != second.command.index()) return false;
  return !first.readback || !second.readback || first.readback->size == second.readback->size;
}

void tally(Comparison& comparison, Mismatch mismatch) {
  const ValueComparison& values = mismatch.values;
  comparison.unwritten_bytes += values.unwritten_bytes;
  comparison.wants_probe |= values.wants_probe;
  comparison.has_unproven_bytes |= values.has_unproven_bytes;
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

/// Advances both, and notes where they stop doing the same work. Returns false when both have ended.
bool advance_together(Comparison& comparison, Landmarks& expected, TraceView expected_view, Landmarks& actual,
                      TraceView actual_view) {
  const bool has_expected = expected.advance();
  const bool has_actual = actual.advance();
  if (!comparison.parting.empty() || (!has_expected && !has_actual)) return has_expected || has_actual;
  if (has_expected && has_actual && !correspond(expected.step(), actual.step())) {
    comparison.parting = formatted("{} has {} where {} has {}", expected_view.file->path(), expected.description(),
                                   actual_view.file->path(), actual.description());
  }
  // A trace that is cut short may have gone on in the same way.
  const TraceFile& shorter = *(has_expected ? actual_view : expected_view).file;
  if (has_expected != has_actual && shorter.ending() == Ending::complete) {
    comparison.parting = formatted("{} ends where the other goes on with {}", shorter.path(),
                                   (has_expected ? expected : actual).description());
  }
  comparison.parting_command = (has_actual ? actual : expected).step().number;
  return true;
}

}  // namespace

Comparison compare_traces(TraceView expected_view, TraceView actual_view, const std::vector<ProbeView>& probes,
                          const CompareOptions& options, bool excuse_gaps) {
  Comparison comparison;
  const ChunkSources sources({actual_view.chunks, expected_view.chunks});
  TypeChoice types(sources, options.types);
  Landmarks expected(expected_view);
  Landmarks actual(actual_view);
  std::list<std::pair<Landmarks, Landmarks>> probe_readers;
  for (const ProbeView& probe : probes) probe_readers.emplace_back(probe.plain, probe.poisoned);
  while (advance_together(comparison, expected, expected_view, actual, actual_view)) {
    for (auto& [plain, poisoned] : probe_readers) {
      plain.advance();
      poisoned.advance();
    }
    if (!is_readback(actual.step()) && !is_readback(expected.step())) continue;
    const uint64_t size = actual.step().readback ? actual.step().readback->size : 0;
    const std::optional<Data> expected_data = expected.data(size);
    const std::optional<Data> actual_data = actual.data(size);
    if (!comparison.parting.empty() || !expected_data || !actual_data) {
      ++comparison.unverified;
      continue;
    }
    // Separate recordings can disagree on what was uploaded; bytes that either side wrote have to be compared.
    const Landmarks& fuller =
        initialised_bytes(expected.segments()) > initialised_bytes(actual.segments()) ? expected : actual;
    ReadbackPair pair{fuller.access(), fuller.segments(), *expected_data, *actual_data};
    const auto is_tainted = [](const Contents::Segment& segment) { return segment.provenance.tainted; };
    // Two replays that agree because both left the work out have shown nothing.
    if (!excuse_gaps && *expected_data->blob == *actual_data->blob &&
        std::all_of(pair.segments.begin(), pair.segments.end(), is_tainted)) {
      ++comparison.unverified;
      continue;
    }
    for (Contents::Segment& segment : pair.segments) segment.provenance.tainted &= excuse_gaps;
    for (const auto& [plain, poisoned] : probe_readers) {
      const auto under_plain = plain.data(size);
      const auto under_poison = poisoned.data(size);
      if (under_plain && under_poison) pair.probes.push_back({*under_plain, *under_poison});
    }
    tally(comparison, {actual.step().number, actual.description(), pair.access.memory, size,
                       compare_values(pair, types, options.tolerance)});
  }
  for (std::string& warning : types.warnings()) comparison.warnings.push_back(std::move(warning));
  return comparison;
}

}  // namespace clr
