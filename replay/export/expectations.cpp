#include "replay/export/expectations.hpp"

#include "replay/export/order.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/rewrite/runnable.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr::repro {
namespace {

/// Follows a run's result, whose commands have the numbers of the original's.
class Alongside {
 public:
  explicit Alongside(TraceView view) : view_(view), reader_(*view.file) {}

  const Step* at(CommandNumber number) {
    while (step_.number < number && reader_.next(step_)) {
    }
    return step_.number == number ? &step_ : nullptr;
  }
  std::optional<Bytes> readback(CommandNumber number, uint64_t size) {
    const Step* step = at(number);
    if (step == nullptr || !step->readback || step->readback->size != size) return std::nullopt;
    return read_blob(*step->readback, *view_.chunks);
  }

 private:
  TraceView view_;
  StepReader reader_;
  Step step_;
};
using ProbeReaders = std::list<std::pair<Alongside, Alongside>>;

/// A byte is untouched if it holds the fill in every run.
Bytes written_bytes(const Expected& expected, CommandNumber number, ProbeReaders& probes) {
  const uint64_t size = expected.data.size();
  Bytes written(size, 1);
  for (const Contents::Segment& segment : expected.segments) {
    if (!segment.provenance.initialised) std::fill_n(&written[segment.packed], segment.size, 0);
  }
  const auto is_complete = [&] { return std::ranges::find(written, 0) == written.end(); };
  if (probes.empty() || is_complete()) return {};
  for (auto& [plain_run, poisoned_run] : probes) {
    const std::optional<Bytes> plain = plain_run.readback(number, size);
    const std::optional<Bytes> poisoned = poisoned_run.readback(number, size);
    if (!plain || !poisoned) return {};
    for (uint64_t at = 0; at < size; ++at) {
      if ((*plain)[at] != plain_fill || (*poisoned)[at] != poison_fill) written[at] = 1;
    }
  }
  return is_complete() ? Bytes() : written;
}

}  // namespace

Expectations::Expectations(const OpenTrace& trace, const std::optional<Target>& reference, const JudgeOptions& options,
                           Catalog& catalog, Remarks& remarks)
    : trace_(trace),
      reference_(reference),
      options_(options),
      side_(recorded_side(trace, "the recording")),
      probes_(options, catalog, remarks, trace) {
  if (reference) {
    const Run& run = reference_run_.emplace(trace, Configuration{*reference}, RunOptions{options.timeout});
    if (const auto& stop = run.facts().stop) {
      throw Error(formatted("the reference, {}, gives no expected values: it stopped at {}: {}",
                            device_label(reference->device), describe_command(trace.file, stop->command),
                            stop->reason));
    }
    for (const std::string& remark : run.remarks()) remarks.add("on the reference, " + remark);
    side_ = replayed_side(trace, run, {*reference});
    StepReader reader(trace.file);
    for (Step step; !refused_build_ && reader.next(step);) {
      if (reference_accepts(step)) refused_build_ = step;
    }
  }
  if (!compare_traces(side_.view, side_.view, {}, {}).has_unproven_bytes) return;
  // A reference needs no witness to what it leaves untouched, and a device that stores everything needs none either.
  const bool shows = probes_.fill_shows(side_);
  const bool trusted = reference || trace.survey.facts.fault_summary;
  if (probes_.views().empty() || (shows && !trusted)) probes_.run(side_, side_);
  views_ = probes_.views();
  // Where no result depends on it, the other fill also shows a dropped store of zero.
  const auto is_indifferent = [&](const ProbeView& probe) {
    return compare_traces(probe.plain, probe.poisoned, {probe}, options.compare).different == 0;
  };
  if (!views_.empty() && std::ranges::all_of(views_, is_indifferent)) fill_ = poison_fill;
}

// A run tells this in a remark only.
bool Expectations::reference_accepts(const Step& step) const {
  if (!reference_run_ || !step.failed() || !is_attempted(step)) return false;
  const std::string remark = formatted("the build at command {} failed when recorded, and succeeds here", step.number);
  const std::vector<std::string>& remarks = reference_run_->remarks();
  return std::ranges::find(remarks, remark) != remarks.end();
}

std::optional<Comparison> Expectations::recording_against_reference() const {
  if (!reference_) return std::nullopt;
  CompareOptions compare = options_.compare;
  compare.excuses_gaps = !trace_.survey.facts.origin.replayed;
  return compare_traces(side_.view, {&trace_.file, &trace_.file}, views_, compare);
}

void Expectations::for_each_step(const Visit& visit) const {
  Alongside results(side_.view);
  ProbeReaders probes;
  for (const ProbeView& probe : views_) probes.emplace_back(probe.plain, probe.poisoned);
  // A replay asks the driver about parameters, which few applications do.
  Alongside described(reference_ || views_.empty() ? side_.view : views_[0].plain);
  Tracker tracker;
  Contents contents;
  const Effects* effects = nullptr;

  const auto expected_of = [&](CommandNumber number) -> std::optional<Expected> {
    const Access& access = effects->accesses.at(0);
    std::optional<Bytes> data = results.readback(number, access.where.rows.packed_size());
    if (!data) return std::nullopt;
    Expected expected{std::move(*data), contents.segments(access)};
    std::erase_if(expected.segments, [&](const Contents::Segment& segment) {
      return segment.provenance.never_written() || (segment.provenance.tainted && !side_.facts->origin.replayed);
    });
    expected.written = written_bytes(expected, number, probes);
    return expected;
  };
  const Emit feed =
      chain({keep_runnable(trace_.survey), prefill_fresh_memory(trace_.survey, {fill_})}, [&](Step&& step) {
        try {
          visit({step, *effects, tracker}, [&] { return is_readback(step) ? expected_of(step.number) : std::nullopt; });
        } catch (const Inexpressible& thing) {
          throw Error(formatted("cannot export {}: {}", describe(step, *effects), thing.what));
        }
      });

  StepReader reader(trace_.file);
  for (Step step; reader.next(step);) {
    throw_if_interrupted();
    if (step.as<CreateKernel>() != nullptr && step.parameters.empty()) {
      if (const Step* same = described.at(step.number)) step.parameters = same->parameters;
    }
    if (reference_accepts(step)) step.outcome.reset();
    effects = &tracker.apply(step);
    contents.apply(step, *effects);
    if (const auto* call = step.as<UnsupportedCall>(); call != nullptr && !call->memories.empty()) {
      throw Error(formatted("cannot export command {}: the trace does not hold what {} did to memory", step.number,
                            call->function));
    }
    if (!effects->obstacle.empty()) {
      const std::vector<std::string>& gaps = trace_.survey.warnings;
      throw Error(formatted("cannot export {}: {}{}", describe(step, *effects), effects->obstacle,
                            gaps.size() > 1 ? "\n  " + joined(gaps, "\n  ") : ""));
    }
    feed(std::move(step));
  }
}

}  // namespace clr::repro
