#include "replay/trim/trim.hpp"

#include "replay/rewrite/copy.hpp"
#include "replay/run/bench.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/numbers.hpp"
#include "replay/text/progress.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"
#include "trace/writer.hpp"

namespace clr {
namespace {

constexpr size_t works_between_states = 1024;

void write_trace(const OpenTrace& trace, const Target& target, std::span<const Work> works, const State& before,
                 const Results& results, const ChunkSource& chunks, File output) {
  Writer writer(std::move(output));
  Origin origin = describe_origin(trace.survey.facts.origin.application);
  origin.replayed = true;
  writer.append(origin);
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

LaunchRange LaunchRange::parse(const std::string& text, uint64_t launches) {
  const size_t dash = text.find('-');
  const std::optional<uint64_t> first = whole_number(text.substr(0, dash));
  const std::optional<uint64_t> last = dash == std::string::npos ? first : whole_number(text.substr(dash + 1));
  if (!first || !last || *first > *last)
    throw Error(formatted("--launch {}: give a number such as 7, or a range such as 7-12", text));
  if (*first > 0 && *last <= launches) return {*first, *last};
  throw Error(
      formatted("--launch {}: the trace has {}, counted from 1", text, counted(launches, "launch", "launches")));
}

std::optional<Stop> trim(const OpenTrace& trace, LaunchRange range, const Target& device, double timeout, File output) {
  require_device_suffices(trace, device);
  ChunkPool pool(trace.file);
  Bench bench({pool, trace.survey.facts.devices, timeout}, {device});
  Progress progress("computing the inputs", trace.survey.commands);
  State state;
  std::vector<Work> works;
  const auto catch_up = [&] {
    const Results results = bench.run(works, state);
    if (results.stop)
      throw Error(formatted("the inputs cannot be computed on {}: at {}, {}; --device chooses another",
                            device_label(device.device), describe_command(trace.file, results.stop->command),
                            results.stop->reason));
    advance(state, results, works);
    pool.keep_only({&state});
    works.clear();
  };
  WorkReader reader(trace.file);
  uint64_t taken = 0;
  const uint64_t wanted = range.last - range.first + 1;
  for (Work work; taken < wanted && reader.next(work);) {
    progress.show(work.step.number);
    const bool chosen = work.effects.launch >= range.first && work.effects.launch <= range.last;
    if (taken == 0 && (chosen || works.size() == works_between_states)) catch_up();
    taken += chosen ? 1 : 0;
    const bool is_needed = taken == 0 ? work.step.as<Read>() == nullptr : work.step.as<Release>() == nullptr;
    if (is_needed) works.push_back(std::move(work));
  }
  if (taken < wanted)
    throw Error("not all of those launches can be replayed; \"clreplay info\" says what the trace lacks");
  const Results results = bench.run(works, state);
  write_trace(trace, device, works, state, results, pool, std::move(output));
  return results.stop;
}

}  // namespace clr
