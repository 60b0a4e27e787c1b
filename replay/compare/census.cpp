#include "replay/compare/census.hpp"

#include <cmath>
#include <cstring>

#include "replay/os/interrupt.hpp"

namespace clr {
namespace {

constexpr size_t most_pieces = 1U << 16;

void for_each_window(Data data, Range range, uint64_t unit, const std::function<void(ByteSpan)>& visit) {
  const uint64_t step = std::max<uint64_t>(chunk_size / unit, 1) * unit;
  BlobCursor cursor(*data.blob, *data.chunks);
  Bytes window;
  for (uint64_t at = range.begin; at + unit <= range.end; at += step) {
    throw_if_interrupted();
    window.resize(std::min(step, (range.end - at) / unit * unit));
    cursor.read(at, {window.data(), window.size()});
    visit(window);
  }
}

/// Whether any word is a float, or the upper half of a double, with every bit of its exponent set.
bool may_hold_any(Data data, Range range) {
  constexpr uint32_t exponent = 0x7f800000;
  bool found = false;
  for_each_window(data, range, sizeof exponent, [&](ByteSpan window) {
    unsigned any = 0;
    for (size_t at = 0; at < window.size(); at += sizeof exponent) {
      uint32_t word = 0;
      std::memcpy(&word, &window[at], sizeof word);
      any |= (word & exponent) == exponent ? 1U : 0U;
    }
    found |= any != 0;
  });
  return found;
}

/// Nothing if only parsing the source could tell.
std::optional<ValueType> type_at_hand(const MemoryInfo& memory, const Typing& typing, TypeChoice& types) {
  if (types.overridden(memory, typing) != nullptr || typing.pixel_size != 0) return types.type_of(memory, typing);
  const bool is_told = typing.kernel && typing.argument < typing.kernel->parameters.size();
  return is_told ? built_in_type(typing.kernel->parameters[typing.argument].type) : std::nullopt;
}

}  // namespace

void for_each_float(Data data, Range range, const ValueType& type, const std::function<void(double)>& visit) {
  std::vector<Component> floats = type.components;
  std::erase_if(floats, [](const Component& each) { return each.scalar.kind != ScalarKind::floating; });
  if (floats.empty()) return;
  for_each_window(data, range, type.size, [&](ByteSpan window) {
    for (size_t at = 0; at < window.size(); at += type.size) {
      for (const Component& each : floats) visit(each.scalar.value(&window[at + each.offset]));
    }
  });
}

void Census::add(const MemoryRef& memory, const std::vector<Contents::Segment>& segments, Data data) {
  std::shared_ptr<const Blob> blob;
  for (Contents::Segment segment : segments) {
    if (budget_ == 0 || !segment.provenance.writer.kernel) continue;
    if (!blob) blob = std::make_shared<const Blob>(*data.blob);
    count_.is_partial |= segment.size > budget_;
    segment.size = std::min(segment.size, budget_);
    held_ += segment.size;
    pieces_.push_back({memory, std::move(segment), blob, data.chunks});
    for (; held_ > budget_ || pieces_.size() > most_pieces; pieces_.pop_front()) {
      held_ -= pieces_.front().segment.size;
      count_.is_partial = true;
    }
  }
}

NotFiniteCount Census::finish(TypeChoice& types) {
  for (const auto& [memory, segment, blob, chunks] : pieces_) {
    const Typing& typing = segment.provenance.typing;
    const Data data{blob.get(), chunks};
    const auto range_for = [&, &part = segment](uint64_t size) {
      return Range{part.packed + (size - part.phase(size)) % size, part.packed + part.size};
    };
    const std::optional<ValueType> known = type_at_hand(*memory, typing, types);
    const Scalar scalar = known ? known->components[0].scalar : Scalar{ScalarKind::floating, 4};
    if (scalar.kind != ScalarKind::floating || (scalar.size > 2 && !may_hold_any(data, range_for(4)))) continue;
    const ValueType& type = types.type_of(*memory, typing);
    for_each_float(data, range_for(type.size), type, [this](double value) {
      count_.nans += std::isnan(value) ? 1 : 0;
      count_.infinities += std::isinf(value) ? 1 : 0;
    });
  }
  return count_;
}

}  // namespace clr
