#include "replay/verdict/history.hpp"

#include <cmath>

#include "replay/compare/census.hpp"
#include "replay/os/stopwatch.hpp"
#include "replay/run/bench.hpp"
#include "replay/state/describe.hpp"
#include "replay/text/progress.hpp"

namespace clr {
namespace {

constexpr size_t most_buffers = 12;
constexpr uint64_t most_points = 100;
constexpr uint64_t most_bytes_fetched = uint64_t{1} << 30;
constexpr size_t most_waiting_works = 1024;
constexpr double most_seconds = 60;

struct Followed {
  std::string label;
  const ValueType* type = nullptr;
  Range bytes;  ///< In the root.
  uint64_t writes = 0;
};

/// By root.
std::map<Id, Followed> buffers_to_follow(const TraceFile& trace, TypeChoice& types) {
  std::map<Id, Followed> all;
  WorkReader reader(trace);
  for (Work work; reader.next(work);) {
    for (const Access& access : work.effects.accesses) {
      if (!work.is_launch() || !access.writes || !access.argument || access.memory->image) continue;
      Followed& buffer = all[access.memory->root];
      if (buffer.writes++ > 0) continue;
      const KernelRef& kernel = work.effects.kernel;
      buffer.label = formatted("{}, {} of kernel {}", access.memory->label(),
                               describe_argument(*kernel, *access.argument), kernel->name);
      buffer.type = &types.type_of(*access.memory, Typing::by_argument(kernel, access));
      buffer.bytes = {access.pointer, access.where.bounds().end};
    }
  }
  const auto is_float = [](const Component& each) { return each.scalar.kind == ScalarKind::floating; };
  std::multimap<uint64_t, Id, std::greater<>> by_writes;
  for (const auto& [root, buffer] : all) {
    if (buffer.writes > 1 && std::ranges::any_of(buffer.type->components, is_float))
      by_writes.emplace(buffer.writes, root);
  }
  std::map<Id, Followed> chosen;
  for (auto each = by_writes.begin(); each != by_writes.end() && chosen.size() < most_buffers; ++each)
    chosen.insert(all.extract(each->second));
  return chosen;
}

BufferHistory::Point measure(uint64_t launch, Data data, const Followed& buffer) {
  BufferHistory::Point point{launch, NAN, NAN, 0};
  double finite = 0;
  for_each_float(data, buffer.bytes, *buffer.type, [&](double value) {
    point.nans += std::isnan(value) ? 1 : 0;
    if (!std::isfinite(value)) return;
    point.minimum = std::fmin(point.minimum, value);
    point.maximum = std::fmax(point.maximum, value);
    ++finite;
    point.mean += value / finite - point.mean / finite;
  });
  if (finite == 0) point.mean = NAN;
  return point;
}

}  // namespace

History history_of(std::string side, const OpenTrace& trace, const Configuration& device,
                   const std::vector<TypeOverride>& types, double timeout) {
  History history{std::move(side)};
  TypeChoice choice(trace.file, types);
  const std::map<Id, Followed> followed = buffers_to_follow(trace.file, choice);
  if (followed.empty()) return history;
  const Launches& launches = trace.survey.launches;
  const uint64_t points =
      std::clamp<uint64_t>(most_bytes_fetched / (trace.survey.needs.peak_memory() + 1), 4, most_points);
  const uint64_t spacing = (launches.count + points - 1) / points;
  ChunkPool pool(trace.file);
  Bench bench({pool, trace.survey.facts.devices, timeout}, device);
  Progress progress("following the buffers", trace.survey.commands);
  const Stopwatch stopwatch;
  State state;
  std::vector<Work> waiting;
  WorkReader reader(trace.file);
  for (Work work; stopwatch.seconds() < most_seconds && reader.next(work);) {
    const uint64_t launch = work.effects.launch;
    progress.show(work.step.number);
    if (work.step.as<Read>() == nullptr) waiting.push_back(std::move(work));
    const bool is_point = launch != 0 && (launches.last() - launch) % spacing == 0;
    if (!is_point && waiting.size() < most_waiting_works) continue;
    const Results results = bench.run(waiting, state);
    if (results.stop) break;
    advance(state, results, waiting);
    pool.keep_only({&state});
    waiting.clear();
    for (const auto& [root, buffer] : followed) {
      if (!is_point || !state.contains(root)) continue;
      history.buffers[root].label = buffer.label;
      history.buffers[root].points.push_back(measure(launch, {&state.at(root), &pool}, buffer));
    }
  }
  return history;
}

}  // namespace clr
