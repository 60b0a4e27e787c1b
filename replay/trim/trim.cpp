#include "replay/trim/trim.hpp"

#include "replay/rewrite/copy.hpp"
#include "replay/run/inputs.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/progress.hpp"
#include "trace/descriptions.hpp"
#include "trace/numbers.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

void write_trace(const OpenTrace& trace, const Target& target, std::span<const Work> works, const State& before,
                 const Results& results, const ChunkSource& chunks, File output) {
  Writer writer(std::move(output));
  writer.append(replayed_origin(trace.survey.facts, describe_origin("")));
  if (const std::optional<FaultSummary>& whole = trace.survey.facts.fault_summary) {
    // The part may not hold the fault, and its commands and buffers have other numbers.
    FaultSummary summary = *whole;
    summary.keeps_values = true;
    summary.place.clear();
    constexpr std::string_view prefix = "Before it was trimmed: ";
    if (!summary.symptom.empty() && !summary.symptom.starts_with(prefix)) summary.symptom.insert(0, prefix);
    std::erase_if(summary.comparing, [](const Variable& each) {
      return each.name == "--type" && whole_number(each.value.substr(0, each.value.find('=')));
    });
    writer.append(summary);
  }
  Device device = target.device;
  device.id = Rebuilder::device;
  device.formats.clear();
  writer.append(device);

  Remarks remarks;
  const Edit adapt = adapt_to_device(trace.survey.facts.devices, target.device, remarks);
  CommandNumber commands = 0;
  Rebuilder rebuilder([&](Step&& step) {
    adapt(step);
    if (const auto result = results.readbacks.find(step.number); result != results.readbacks.end())
      step.readback = result->second;
    if (results.stop) step.readback.reset();
    step.number = ++commands;
    write_step(writer, std::move(step), chunks);
  });
  const auto roots = roots_of(works);
  for (const auto& [id, use] : roots)
    if (before.contains(id)) rebuilder.upload(use.root, before.at(id));
  for (const Work& work : works) rebuilder.perform(work);
  for (const auto& [id, use] : roots)
    if (use.may_write)
      rebuilder.download(use.root, results.after.contains(id) ? std::optional(results.after.at(id)) : std::nullopt);
  writer.seal(Ending::complete);
}

}  // namespace

NumberRange launches_to_keep(const std::string& text, const Launches& all) {
  NumberRange range = NumberRange::parse("--launch", text);
  if (text.ends_with('-')) range.last = all.last();
  if (all.holds(range.first) && all.holds(range.last)) return range;
  throw Error(formatted("--launch {}: {}", text, all.what_there_is()));
}

std::optional<Stop> trim(const OpenTrace& trace, NumberRange range, const Target& device, double timeout, File output) {
  require_device_suffices(trace, device);
  ChunkPool pool(trace.file);
  Bench bench({pool, trace.survey.facts.devices, timeout}, {device});
  Progress progress("computing the inputs", trace.survey.commands);
  State state;
  std::vector<Work> works;
  WorkReader reader(trace.file);
  if (auto first = run_up_to(range, reader, bench, pool, state, [&](CommandNumber at) { progress.show(at); }))
    works.push_back(std::move(*first));
  uint64_t taken = works.size();
  const uint64_t wanted = range.last - range.first + 1;
  for (Work work; taken < wanted && reader.next(work);) {
    taken += range.holds(work.effects.launch) ? 1 : 0;
    if (work.step.as<Release>() == nullptr) works.push_back(std::move(work));
  }
  if (taken < wanted)
    throw Error("not all of those launches can be replayed; \"clreplay info\" says what the trace lacks");
  const Results results = bench.run(works, state);
  write_trace(trace, device, works, state, results, pool, std::move(output));
  return results.stop;
}

}  // namespace clr
