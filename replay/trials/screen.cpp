#include "replay/trials/screen.hpp"

#include <cstring>

#include "replay/compare/default_tolerance.hpp"
#include "replay/instrument/protocol.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

constexpr uint64_t entry_size = clr_unlike_words * sizeof(uint32_t);
constexpr size_t most_launches_together = 256;
constexpr uint64_t most_comparing_items = 1U << 18;

KernelRef comparing_kernel(const std::optional<Scalar>& floats) {
  static const ProgramRef program = runtime_program(assets::compare_cl);
  return std::make_shared<const KernelInfo>(KernelInfo{"clr_compare_" + (floats ? floats->name() : "bits"), program});
}

uint64_t written_bytes_of(std::span<const Work> works) {
  uint64_t bytes = 0;
  for (const auto& [id, root] : written_roots_of(works)) bytes += root->size;
  return bytes;
}

}  // namespace

std::optional<Scalar> Screen::floats_of(std::span<const Work> launches, Id root) {
  for (const Work& launch : launches) {
    for (const Access& access : launch.effects.accesses) {
      if (access.memory->root != root || !access.writes || !access.argument) continue;
      const ValueType& type = types_.type_of(*access.memory, Typing::by_argument(launch.effects.kernel, access));
      const Scalar scalar = type.components.at(0).scalar;
      const bool is_usable =
          !tolerance_.exact && !access.memory->image && scalar.kind == ScalarKind::floating &&
          std::ranges::count(type.components, scalar, &Component::scalar) == std::ssize(type.components) &&
          (scalar.size < 8 || has_extension(batch_.device(), "cl_khr_fp64"));
      return is_usable ? std::optional(scalar) : std::nullopt;
    }
  }
  return std::nullopt;
}

void Screen::add_segment(std::span<const Work> works, Range segment, const std::vector<Work>& twins,
                         const MemoryRef& log) {
  const std::span<const Work> launches = works.subspan(segment.begin, segment.size());
  const Roots roots = written_roots_of(launches);
  batch_.save(roots);
  for (const Work& twin : twins) batch_.add_unseen(twin);
  batch_.save(roots, Batch::Scratch::aside);
  batch_.restore(roots);
  for (const Work& launch : launches) batch_.add(launch);
  const bool is_cpu = (limit_of(batch_.device(), CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0;
  size_t index = 0;
  for (const auto& [id, root] : roots) {
    const std::optional<Scalar> floats = floats_of(launches, id);
    const uint64_t size = packed_size_of(*root);
    const uint64_t values = size / (floats ? floats->size : 16) + 1;
    const uint64_t share = std::max<uint64_t>(is_cpu ? 1024 : 16, values / most_comparing_items + 1);
    const uint64_t items = (values / share / 32 + 1) * 32;
    const DefaultTolerance& defaults = default_tolerance(floats.value_or(Scalar()));
    const MemoryRef plain = batch_.as_buffer(root);
    const MemoryRef aside = batch_.scratch(Batch::Scratch::aside, size, index++);
    KernelArguments arguments({comparing_kernel(floats)}, 0);
    arguments.add_memory(log);
    arguments.add_value(static_cast<uint32_t>(comparings_.size() * clr_unlike_words));
    arguments.add_memory(plain);
    arguments.add_memory(aside);
    arguments.add_value(size);
    arguments.add_value(static_cast<uint32_t>(share));
    arguments.add_value(static_cast<uint32_t>(is_cpu ? 1 : items));
    arguments.add_value(
        static_cast<float>(tolerance_.is_default() ? defaults.relative : tolerance_.relative.value_or(0)));
    batch_.add_launch(std::move(arguments), items, {log, plain, aside});
    comparings_.push_back({segment, tolerance_.is_default() ? defaults.of_scale : 0});
  }
}

Screen::Outcome Screen::run(std::span<const Work> works, const State& before, const TwinOf& twin_of, Stride stride) {
  uint64_t log_size = entry_size;
  for (const Work& work : works) log_size += work.effects.accesses.size() * entry_size;
  const MemoryRef log = batch_.scratch(Batch::Scratch::log, log_size);
  batch_.clear(log, log_size);
  comparings_.clear();
  for (size_t at = 0; at < works.size();) {
    Range segment{at, at};
    std::vector<Work> twins;
    for (uint64_t items = 0, bytes = 0; segment.end < works.size() && works[segment.end].is_launch();) {
      std::optional<Work> twin = twin_of(works[segment.end]);
      if (!twin) break;
      items += work_items_of(*twin->step.as<Launch>());
      bytes = std::max(bytes, written_bytes_of({&*twin, 1}));
      twins.push_back(std::move(*twin));
      ++segment.end;
      if (stride == Stride::single || items >= bytes || twins.size() == most_launches_together) break;
    }
    if (!twins.empty()) add_segment(works, segment, twins, log);
    if (twins.empty() && works[at].step.as<Read>() == nullptr) batch_.add(works[at]);
    at = std::max<size_t>(segment.end, at + 1);
  }
  const CommandNumber read = batch_.read(log, {0, log_size});
  Outcome outcome{batch_.send(before)};
  if (outcome.results.stop) return outcome;
  const Bytes entries = batch_.take_readback(outcome.results, read);
  for (size_t index = 0; index < comparings_.size() && !outcome.unlike; ++index) {
    std::array<uint32_t, clr_unlike_words> words{};
    std::memcpy(words.data(), &entries[index * entry_size], entry_size);
    const double allowed = comparings_[index].of_scale * std::bit_cast<float>(words[clr_unlike_scale]);
    if (words[clr_unlike_bits] != 0 || std::bit_cast<float>(words[clr_unlike_error]) > allowed)
      outcome.unlike = comparings_[index].works;
  }
  return outcome;
}

}  // namespace clr
