#include "replay/diagnose/stages.hpp"
#include "replay/state/describe.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr size_t works_per_fill_run = 1024;
/// All ones are a NaN in every float type. The noise is 61 distinct bytes, none of which arithmetic on zeros gives.
constexpr uint8_t nan_byte = 0xff;
constexpr uint8_t lowest_noise = 0x21;
constexpr uint8_t noise_length = 61;

Bytes noise() {
  Bytes bytes;
  for (unsigned index = 0; index < noise_length; ++index)
    bytes.push_back(static_cast<uint8_t>(lowest_noise + index * 37 % noise_length));
  return bytes;
}

using Pick = std::function<const Blob&(size_t fill)>;

/// The same bytes under each fill.
struct Versions {
  std::array<Bytes, 3> bytes;

  Versions(const Pick& pick, const ChunkPool& pool)
      : bytes{read_blob(pick(0), pool), read_blob(pick(1), pool), read_blob(pick(2), pool)} {}
  bool untouched(size_t at) const {
    return bytes[0][at] == 0 && bytes[1][at] == nan_byte &&
           static_cast<uint8_t>(bytes[2][at] - lowest_noise) < noise_length;
  }
  /// One that something wrote, and that still changes with the fill.
  bool has_dependent_byte() const {
    for (size_t at = 0; at < bytes[0].size(); ++at) {
      if ((bytes[0][at] != bytes[1][at] || bytes[0][at] != bytes[2][at]) && !untouched(at)) return true;
    }
    return false;
  }
};

/// Three fills of zeros show whether results vary anyway.
using Patterns = std::array<Bytes, 3>;
const Patterns telling_fills{Bytes{0}, Bytes{nan_byte}, noise()};
const Patterns equal_fills{Bytes{0}, Bytes{0}, Bytes{0}};

/// One device three times over, each with its own fill and its own state.
class Fills {
 public:
  Fills(Testbed& testbed, const Configuration& device, const Patterns& fills) : testbed_(testbed) {
    for (const Bytes& fill : fills) benches_.emplace_back(testbed.benches, device, BenchOptions{.fill = fill});
  }

  /// Returns false if a run stopped.
  bool run(std::span<const Work> works) {
    testbed_.doing("filling fresh memory", works[0].step.number);
    std::vector<const State*> live = kept;
    for (const State& state : states) live.push_back(&state);
    testbed_.pool.keep_only(live);
    for (size_t index = 0; index < benches_.size(); ++index) {
      results[index] = benches_[index].run(works, states[index]);
      if (results[index].stop) return false;
      advance(states[index], results[index], works);
    }
    return true;
  }

  /// `pick` gives some data as the run with that index left it.
  bool depends_on_fill(const Pick& pick) const {
    return (pick(0) != pick(1) || pick(0) != pick(2)) && Versions(pick, testbed_.pool).has_dependent_byte();
  }

  /// Whether more than padding differs in what the last of the works has read back.
  bool differs_in_values(std::span<const Work> works) const {
    const auto readback_of = [&](size_t fill) {
      const CommandNumber read = works.back().step.number;
      return Results{.readbacks = {{read, results[fill].readbacks.at(read)}}};
    };
    return std::ranges::any_of(std::array{1U, 2U}, [&](size_t fill) {
      const Differences differences = testbed_.comparer.compare(works, readback_of(0), readback_of(fill));
      return !differences.agree() || !differences.close.empty();
    });
  }

  std::array<State, 3> states;
  std::array<Results, 3> results;
  std::vector<const State*> kept;

 private:
  Testbed& testbed_;
  std::deque<Bench> benches_;
};

/// The first read-back with written bytes that depend on the fill. Dependence that never reaches the host, as in the
/// padding of a matrix, is no fault.
std::optional<Work> first_dependent_readback(const TraceFile& trace, Fills fills, bool& has_stopped) {
  WorkReader reader(trace);
  std::vector<Work> window;
  for (bool more = true; more; window.clear()) {
    uint64_t bytes = 0;
    for (Work work; window.size() < works_per_fill_run && bytes < (64U << 20);) {
      more = reader.next(work);
      if (!more) break;
      bytes += work.step.as<Read>() != nullptr ? work.effects.accesses[0].where.rows.packed_size() : 0;
      window.push_back(std::move(work));
    }
    if (window.empty()) break;
    if (!fills.run(window)) {
      has_stopped = true;
      break;
    }
    for (const Work& work : window) {
      const auto data = [&](size_t fill) -> const Blob& { return fills.results[fill].readbacks.at(work.step.number); };
      if (work.step.as<Read>() != nullptr && fills.depends_on_fill(data) &&
          fills.differs_in_values({window.data(), &work + 1}))
        return work;
    }
  }
  return std::nullopt;
}

struct Onset {
  Work work;
  std::array<State, 3> before;
};

/// The byte that the data holds least often. Any of these makes a large number of every type.
uint8_t rarest_fill(const std::map<Id, Versions>& contents) {
  constexpr uint8_t first = 0x51;
  std::array<uint64_t, 15> counts{};
  for (const auto& [root, content] : contents) {
    for (const uint8_t byte : content.bytes[0]) {
      if (byte >= first && byte < first + counts.size()) ++counts[byte - first];
    }
  }
  return static_cast<uint8_t>(first + (std::ranges::min_element(counts) - counts.begin()));
}

/// The state before a launch, with `fill` in each byte that nothing has written.
State filled_with(uint8_t fill, const Onset& origin, const std::map<Id, Versions>& partly_fresh, ChunkPool& pool) {
  State state = origin.before[0];
  for (const auto& [id, use] : roots_of({&origin.work, 1})) {
    if (!state.contains(id) && !use.root->image) state[id] = pool.store(Bytes(use.root->size, fill));
  }
  for (const auto& [id, content] : partly_fresh) {
    Bytes bytes = content.bytes[0];
    for (size_t at = 0; at < bytes.size(); ++at) bytes[at] = content.untouched(at) ? fill : bytes[at];
    state[id] = pool.store(bytes);
  }
  return state;
}

Finding finding_for(Testbed& testbed, const Configuration& device, const Onset& origin, const Work& readback) {
  Finding finding = finding_about(origin.work, Cause::uninitialized, Conclusion::reads_fresh_memory);
  std::map<Id, Versions> partly_fresh;
  std::set<uint32_t> arguments;
  std::vector<std::string> fresh;
  for (const Access& access : origin.work.effects.accesses) {
    const Id root = access.memory->root;
    const Pick pick = [&](size_t fill) -> const Blob& { return origin.before[fill].at(root); };
    if (origin.before[0].contains(root)) {
      if (pick(0) == pick(1)) continue;
      partly_fresh.try_emplace(root, pick, testbed.pool);
    }
    if (!access.argument) continue;
    arguments.insert(*access.argument);
    fresh.push_back(describe_argument(*finding.kernel, *access.argument) + ", " + access.memory->label());
  }
  const uint8_t fill = rarest_fill(partly_fresh);
  finding.fault =
      DeviceChecker(testbed.benches, device, {}, {})
          .find_fresh_load(origin.work, filled_with(fill, origin, partly_fresh, testbed.pool), arguments, fill);
  finding.add(Evidence::Kind::fill_matters, {.launch = finding.launch});
  finding.add(Evidence::Kind::reaches_host, {.command = readback.description()});
  if (!fresh.empty()) finding.add(Evidence::Kind::partly_written, {.names = fresh});
  return finding;
}

}  // namespace

FreshMemory vary_fresh_memory(Testbed& testbed, Diagnosis& diagnosis, ReferenceSpeed speed) {
  const OpenTrace& trace = testbed.trace;
  if (trace.survey.read_while_fresh.empty() || trace.survey.readbacks == 0) return {};
  const Devices& devices = testbed.devices;
  // A store that the suspect drops would look like memory that the program forgot.
  const bool is_trusted = !diagnosis.has(Cause::compiler) && !diagnosis.has(Cause::undetermined);
  const bool reference_is_wrong =
      diagnosis.has([&](const Finding& each) { return each.wrong_side() == diagnosis.reference; });
  const bool is_on_suspect = devices.suspect && (is_trusted || reference_is_wrong || speed == ReferenceSpeed::too_slow);
  const Configuration device = is_on_suspect ? Configuration{*devices.suspect} : devices.references[0];
  const auto unfinished = [&](const std::string& reason) {
    diagnosis.warnings.add(reason);
    return FreshMemory{.is_complete = false};
  };
  const char* stopped = "fresh memory could not be tried with every fill, since a run stopped";
  bool has_stopped = false;
  const auto readback = first_dependent_readback(trace.file, {testbed, device, telling_fills}, has_stopped);
  if (!readback) return has_stopped ? unfinished(stopped) : FreshMemory();
  if (is_on_suspect && !is_trusted && !reference_is_wrong)
    return unfinished(
        formatted("{} changes with what fresh memory holds, which the suspect's other findings may explain",
                  readback->description()));
  const auto anyway = first_dependent_readback(trace.file, {testbed, device, equal_fills}, has_stopped);
  if (anyway && anyway->step.number <= readback->step.number)
    return unfinished(formatted("results vary from run to run by {}, so fresh memory could not be tried beyond it",
                                anyway->description()));

  // Each root whose written bytes depend on the fill is traced to the launch where that began.
  Fills fills(testbed, device, telling_fills);
  std::map<Id, std::shared_ptr<const Onset>> origins;
  WorkReader reader(trace.file);
  for (Work work; reader.next(work) && work.step.number != readback->step.number;) {
    std::shared_ptr<const Onset> origin;
    for (const Access& access : work.effects.accesses) {
      if (!origin && access.reads && origins.contains(access.memory->root)) origin = origins.at(access.memory->root);
    }
    if (!origin && work.is_launch()) origin = std::make_shared<const Onset>(Onset{work, fills.states});
    fills.kept.clear();
    for (const auto& [root, kept] : origins)
      fills.kept.insert(fills.kept.end(), {&kept->before[0], &kept->before[1], &kept->before[2]});
    if (!fills.run({&work, 1})) return unfinished(stopped);
    for (const auto& entry : fills.results[0].after) {
      const Id root = entry.first;
      if (!fills.depends_on_fill([&](size_t index) -> const Blob& { return fills.states[index].at(root); })) {
        origins.erase(root);
      } else if (origin) {
        origins.try_emplace(root, origin);
      }
    }
  }
  const auto origin = origins.find(readback->effects.accesses[0].memory->root);
  if (origin == origins.end()) return {};
  // A kernel with a fault of its own, such as reading out of bounds, is explained already.
  const KernelRef& kernel = origin->second->work.effects.kernel;
  const auto explains_it = [&](const Finding& each) {
    return same_kernel(each.kernel, kernel) &&
           (each.cause == Cause::barrier_divergence || each.cause == Cause::race || each.cause == Cause::out_of_bounds);
  };
  if (diagnosis.knows(explains_it)) return {};
  return {finding_for(testbed, device, *origin->second, *readback)};
}

}  // namespace clr
