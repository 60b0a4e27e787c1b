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

  std::array<State, 3> states;
  std::array<Results, 3> results;
  std::vector<const State*> kept;

 private:
  Testbed& testbed_;
  std::deque<Bench> benches_;
};

/// The first read-back with written bytes that depend on the fill. Dependence that never reaches the host, as in the
/// padding of a matrix, is no fault.
std::optional<Work> first_dependent_readback(const TraceFile& trace, Fills fills, Remarks& warnings) {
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
      warnings.add("fresh memory could not be tried with every fill, since a run stopped");
      break;
    }
    for (const Work& work : window) {
      const auto data = [&](size_t fill) -> const Blob& { return fills.results[fill].readbacks.at(work.step.number); };
      if (work.step.as<Read>() != nullptr && fills.depends_on_fill(data)) return work;
    }
  }
  return std::nullopt;
}

/// The simulator forgets what is initialised at a partial write from the host, so a kernel puts the written bytes
/// there.
Work restoring_launch(const MemoryRef& root, const Versions& content, State& state, ChunkPool& pool) {
  constexpr std::string_view text =
      "kernel void restore(global uchar* to, global const uchar* from, ulong size) {"
      "  for (ulong i = 0; i < size; i++) if (from[size + i]) to[i] = from[i]; }";
  static const ProgramInfo program{{.content = Blob::holding(bytes_of(text))}, Build{}};
  static const auto kernel =
      std::make_shared<const KernelInfo>(KernelInfo{"restore", std::make_shared<const ProgramInfo>(program)});
  Bytes data = content.bytes[0];
  for (size_t at = 0; at < root->size; ++at) data.push_back(content.untouched(at) ? 0 : 1);
  const Id id = added_number();
  const auto source = std::make_shared<const MemoryInfo>(
      MemoryInfo{.id = id, .root = id, .size = data.size(), .creation = CreateBuffer{id, 0, 0, data.size()}});
  state[id] = pool.store(data);
  Work work{{added_number(), Launch{.global = {1, 0, 0}}}};
  work.effects.accesses = {{.memory = root, .reads = true, .writes = true}, {.memory = source, .reads = true}};
  work.kernel = std::make_shared<const KernelState>(
      KernelState{kernel,
                  {{0, {0, 0, ArgKind::object, root->id}},
                   {1, {0, 1, ArgKind::object, id}},
                   {2, {0, 2, ArgKind::value, 0, 0, copy_bytes(&root->size, sizeof root->size)}}}});
  return work;
}

struct Onset {
  Work work;
  std::array<State, 3> before;
};

Finding finding_for(Testbed& testbed, const Onset& origin, const Work& readback) {
  Finding finding = finding_about(origin.work, Cause::uninitialized, Conclusion::reads_fresh_memory);
  std::vector<Work> works;
  State state;
  std::vector<std::string> fresh;
  for (const Access& access : origin.work.effects.accesses) {
    const MemoryRef& root = root_of(access.memory);
    bool has_fresh_bytes = !origin.before[0].contains(root->id);
    if (!has_fresh_bytes && !state.contains(root->id)) {
      const Versions content([&](size_t fill) -> const Blob& { return origin.before[fill].at(root->id); },
                             testbed.pool);
      has_fresh_bytes = content.bytes[0] != content.bytes[1];
      if (has_fresh_bytes && !root->image && root->size <= (4U << 20)) {
        works.push_back(restoring_launch(root, content, state, testbed.pool));
      } else {
        state[root->id] = origin.before[0].at(root->id);
      }
    }
    if (has_fresh_bytes && access.argument)
      fresh.push_back(describe_argument(*finding.kernel, *access.argument) + ", " + access.memory->label());
  }
  works.push_back(origin.work);
  finding.fault = LaunchChecker(testbed.benches, testbed.devices.simulator).find_uninitialised(works, state);
  finding.add(Evidence::Kind::fill_matters, {.launch = finding.launch});
  finding.add(Evidence::Kind::reaches_host, {.command = readback.description()});
  if (!fresh.empty()) finding.add(Evidence::Kind::partly_written, {.names = fresh});
  return finding;
}

}  // namespace

void vary_fresh_memory(const OpenTrace& trace, Testbed& testbed, Diagnosis& diagnosis) {
  if (trace.survey.read_while_fresh.empty()) return;
  const Devices& devices = testbed.devices;
  // A store that the suspect drops would look like memory that the program forgot.
  const bool is_trusted = !diagnosis.has(Cause::compiler) && !diagnosis.has(Cause::undetermined);
  const bool reference_is_wrong =
      diagnosis.has([&](const Finding& each) { return each.wrong_side() == diagnosis.reference; });
  const Configuration device =
      devices.suspect && (is_trusted || reference_is_wrong) ? Configuration{*devices.suspect} : devices.references[0];
  const auto readback = first_dependent_readback(trace.file, {testbed, device, telling_fills}, diagnosis.warnings);
  if (!readback) return;
  const auto anyway = first_dependent_readback(trace.file, {testbed, device, equal_fills}, diagnosis.warnings);
  if (anyway && anyway->step.number <= readback->step.number)
    return diagnosis.warnings.add(formatted(
        "results vary from run to run by {}, so fresh memory could not be tried beyond it", anyway->description()));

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
    if (!fills.run({&work, 1})) return;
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
  if (origin == origins.end()) return;
  // A kernel with a fault of its own, such as reading out of bounds, is explained already.
  const KernelRef& kernel = origin->second->work.effects.kernel;
  const auto explains_it = [&](const Finding& each) {
    return same_kernel(each.kernel, kernel) &&
           (each.cause == Cause::barrier_divergence || each.cause == Cause::race || each.cause == Cause::out_of_bounds);
  };
  if (!diagnosis.has(explains_it)) diagnosis.add(finding_for(testbed, *origin->second, *readback));
}

}  // namespace clr
