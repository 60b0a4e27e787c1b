#include "replay/trials/not_finite.hpp"

#include <numeric>
#include <utility>

#include "replay/instrument/protocol.hpp"

namespace clr {
namespace {

constexpr uint64_t piece = 16;

bool is_float(const Component& component) { return component.scalar.kind == ScalarKind::floating; }

uint64_t exponent_of(Scalar scalar) {
  return scalar.size == 2 ? 0x7c00 : scalar.size == 4 ? 0x7f800000 : uint64_t{0x7ff} << 52;
}

/// As not_finite.cl takes them.
std::vector<uint32_t> masks_of(const FloatLayout& layout) {
  const uint64_t period = std::lcm(layout.type->size, piece);
  std::vector<uint32_t> masks(2 * period / sizeof(uint32_t));
  for (uint64_t element = 0; element < period; element += layout.type->size) {
    for (const Component& each : layout.type->components) {
      if (!is_float(each)) continue;
      // The exponent is in the last two bytes.
      const uint64_t at = (layout.base + element + each.offset + each.scalar.size - 2) % period;
      const bool is_upper = at % 4 == 2;
      const auto exponent = static_cast<uint32_t>(exponent_of(each.scalar) >> (8 * each.scalar.size - 16));
      if (at % 2 == 0) masks[at / piece * 8 + (is_upper ? 0 : 4) + at % piece / 4] = exponent << (is_upper ? 16 : 0);
    }
  }
  return masks;
}

}  // namespace

FloatLayout FloatLayout::of(const ValueType& type, uint64_t base) {
  return std::ranges::any_of(type.components, is_float) ? FloatLayout{&type, base % type.size} : FloatLayout();
}

std::vector<NotFinite> not_finite_in(ByteSpan data, const FloatLayout& layout, uint64_t start) {
  std::vector<NotFinite> found;
  if (layout.type == nullptr) return found;
  const uint64_t size = layout.type->size;
  const uint64_t before = (start + size - layout.base) % size;
  for (uint64_t element = 0; element < before + data.size(); element += size) {
    for (const Component& each : layout.type->components) {
      const uint64_t at = element + each.offset - before;
      if (!is_float(each) || at >= data.size() || at + each.scalar.size > data.size()) continue;
      const uint64_t exponent = exponent_of(each.scalar);
      if ((each.scalar.bits(&data[at]) & exponent) == exponent) found.push_back({at, each.scalar});
    }
  }
  return found;
}

void heal(Scalar scalar, uint8_t* bytes) {
  const uint64_t one = exponent_of(scalar) >> 1 & exponent_of(scalar);
  std::memcpy(bytes, &one, scalar.size);
}

void NotFiniteCounter::add(const MemoryRef& root, const FloatLayout& layout) {
  constexpr uint64_t most_items = 1U << 15;
  static const auto kernel =
      std::make_shared<const KernelInfo>(KernelInfo{"clr_count_not_finite", runtime_program(assets::not_finite_cl)});
  const MemoryRef counts = batch_.scratch(Batch::Scratch::log, most_counts * sizeof(uint32_t));
  if (counts_ == 0) batch_.clear(counts, most_counts * sizeof(uint32_t));
  auto& [masks, period] = masks_[{layout.type, layout.base}];
  if (!masks) {
    const std::vector<uint32_t> words = masks_of(layout);
    const Bytes bytes = copy_bytes(words.data(), words.size() * sizeof(uint32_t));
    masks = batch_.scratch(Batch::Scratch::input, bytes.size(), masks_.size());
    period = static_cast<uint32_t>(bytes.size() / (2 * piece));
    batch_.add(Write{{}, {masks->id}, Shape::linear(bytes.size())}, {masks}).step.upload = Blob::holding(bytes);
  }
  const uint64_t size = packed_size_of(*root);
  const MemoryRef data = batch_.as_buffer(root);
  const uint64_t share = std::max<uint64_t>(256, size / piece / most_items + 1);
  KernelArguments arguments({kernel}, 0);
  arguments.add_memory(counts);
  arguments.add_value(counts_++);
  arguments.add_memory(data);
  arguments.add_value(size);
  arguments.add_value(static_cast<uint32_t>(share));
  arguments.add_memory(masks);
  arguments.add_value(period);
  batch_.add_launch(std::move(arguments), size / piece / share + 1, {counts, data, masks});
}

std::pair<Results, std::vector<uint32_t>> NotFiniteCounter::send(const State& before) {
  std::vector<uint32_t> counts(std::exchange(counts_, 0));
  const uint64_t size = counts.size() * sizeof(uint32_t);
  const CommandNumber read = size > 0 ? batch_.read(batch_.scratch(Batch::Scratch::log, size), {0, size}) : 0;
  Results results = batch_.send(before);
  if (results.stop) counts.clear();
  if (!counts.empty()) std::memcpy(counts.data(), batch_.take_readback(results, read).data(), size);
  return {std::move(results), std::move(counts)};
}

}  // namespace clr
