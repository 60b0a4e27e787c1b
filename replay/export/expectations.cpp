#include "replay/export/expectations.hpp"

#include "replay/export/phrases.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/rewrite/runnable.hpp"
#include "replay/run/protocol.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/terminal.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr::repro {
namespace {

/// Follows a run's result, whose commands have the numbers of the original's.
struct Alongside {
  const ChunkSource& chunks;
  StepReader reader;
  Step step;

  explicit Alongside(TraceView view) : chunks(*view.chunks), reader(*view.file) {}

  const Step* at(CommandNumber number) {
    while (step.number < number && reader.next(step)) continue;
    return step.number == number ? &step : nullptr;
  }
  std::optional<Bytes> readback(CommandNumber number, uint64_t size) {
    if (at(number) == nullptr || !step.readback || step.readback->size != size) return std::nullopt;
    return read_blob(*step.readback, chunks);
  }
};
using ProbeReaders = std::list<std::pair<Alongside, Alongside>>;

/// A byte is untouched if it holds the fill in every run.
Bytes written_bytes(const Expected& expected, CommandNumber number, ProbeReaders& probes) {
  const uint64_t size = expected.data.size();
  Bytes written(size, 1);
  for (const Contents::Segment& segment : expected.segments)
    if (!segment.provenance.initialised) std::fill_n(&written[segment.packed], segment.size, 0);
  const auto is_complete = [&] { return std::ranges::find(written, 0) == written.end(); };
  if (probes.empty() || is_complete()) return {};
  for (auto& [plain_run, poisoned_run] : probes) {
    const std::optional<Bytes> plain = plain_run.readback(number, size);
    const std::optional<Bytes> poisoned = poisoned_run.readback(number, size);
    if (!plain || !poisoned) return {};
    for (uint64_t at = 0; at < size; ++at)
      if ((*plain)[at] != plain_fill || (*poisoned)[at] != poison_fill) written[at] = 1;
  }
  return is_complete() ? Bytes() : written;
}

}  // namespace

Expectations::Expectations(const OpenTrace& trace, const std::optional<Target>& reference, const JudgeOptions& options,
                           Catalog& catalog, Remarks& remarks)
    : trace_(trace), reference_(reference), options_(options), probes_(options, catalog, remarks, trace) {
  if (reference) {
    const Run& run = reference_run_.emplace(trace, Configuration{*reference}, RunOptions{options.timeout});
    if (const auto& stop = run.facts().stop)
      throw Error(formatted("the reference, {}, gives no expected values: it stopped at {}: {}",
                            device_label(reference->device), describe_command(trace.file, stop->command),
                            stop->reason));
    for (const std::string& remark : run.remarks()) remarks.add("on the reference, " + remark);
    side_ = replayed_side(trace, run, {*reference});
    StepReader reader(trace.file);
    for (Step step; !refused_build_ && reader.next(step);)
      if (reference_accepts(step)) refused_build_ = step;
  }
  if (!compare_traces(side_.view, side_.view, {}, {}).has_unproven_bytes) return;
  // A reference needs no witness to what it leaves untouched, and a device that stores everything needs none either.
  const bool shows = probes_.fill_shows(side_);
  if (probes_.views().empty() || (shows && !is_confirmed())) probes_.run(side_, side_);
  // Where no result depends on it, the other fill also shows a dropped store of zero.
  const auto is_indifferent = [&](const ProbeView& probe) {
    return compare_traces(probe.plain, probe.poisoned, {probe}, options.compare).different == 0;
  };
  if (!probes_.views().empty() && std::ranges::all_of(probes_.views(), is_indifferent)) fill_ = poison_fill;
}

// A run tells this in a remark only.
bool Expectations::reference_accepts(const Step& step) const {
  if (!reference_run_ || !step.failed() || !is_attempted(step)) return false;
  return std::ranges::count(reference_run_->remarks(), recovered_build_note(step.number)) > 0;
}

std::string Expectations::origin() const {
  const std::optional<Device> source = reference_ ? reference_->device : trace_.survey.device;
  const std::string label = source ? one_line(device_label(*source)) : "a device that is not known";
  if (is_confirmed()) return formatted("The expected values are those of a reference, {}.", label);
  return formatted("The expected values are the recording's, made on {}, and may themselves be the bug.", label);
}

std::optional<Comparison> Expectations::recording_against_reference() const {
  if (!reference_) return std::nullopt;
  CompareOptions compare = options_.compare;
  compare.excuses_gaps = !trace_.survey.facts.origin.replayed;
  return compare_traces(side_.view, {&trace_.file, &trace_.file}, probes_.views(), compare);
}

void Expectations::for_each_step(const std::function<void(const Item&)>& visit) const {
  Alongside results(side_.view);
  ProbeReaders probes;
  for (const ProbeView& probe : probes_.views()) probes.emplace_back(probe.plain, probe.poisoned);
  // A replay asks the driver about parameters, which few applications do.
  Alongside described(reference_ || probes_.views().empty() ? side_.view : probes_.views()[0].plain);
  Tracker tracker;
  Contents contents;
  const Effects* effects = nullptr;

  const auto expected_of = [&](const Step& step) -> std::optional<Expected> {
    if (!is_readback(step)) return std::nullopt;
    const Access& access = effects->accesses.at(0);
    std::optional<Bytes> data = results.readback(step.number, access.where.rows.packed_size());
    if (!data) return std::nullopt;
    Expected expected{std::move(*data), contents.segments(access)};
    std::erase_if(expected.segments, [&](const Contents::Segment& segment) {
      return segment.provenance.never_written() || (segment.provenance.tainted && !side_.facts->origin.replayed);
    });
    expected.written = written_bytes(expected, step.number, probes);
    return expected;
  };
  const auto visit_step = [&](Step&& step) {
    try {
      visit({step, *effects, tracker, [&] { return expected_of(step); }});
    } catch (const Inexpressible& thing) {
      throw Error(formatted("cannot export {}: {}", describe(step, *effects), thing.what));
    }
  };
  const Emit feed = chain({keep_runnable(trace_.survey), prefill_fresh_memory(trace_.survey, {fill_})}, visit_step);

  StepReader reader(trace_.file);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    const bool lacks_parameters = step.as<CreateKernel>() != nullptr && step.parameters.empty();
    if (const Step* same = lacks_parameters ? described.at(step.number) : nullptr) step.parameters = same->parameters;
    if (reference_accepts(step)) step.outcome.reset();
    effects = &tracker.apply(step);
    contents.apply(step, *effects);
    if (const auto* call = step.as<UnsupportedCall>(); call != nullptr && !effects->accesses.empty())
      throw Error(formatted("cannot export command {}: the trace does not hold what {} did to memory", step.number,
                            call->function));
    if (!effects->obstacle.empty()) {
      const std::vector<std::string>& gaps = trace_.survey.warnings;
      throw Error(formatted("cannot export {}: {}{}", describe(step, *effects), effects->obstacle,
                            gaps.size() > 1 ? "\n  " + joined(gaps, "\n  ") : ""));
    }
    feed(std::move(step));
  }
}

}  // namespace clr::repro
