#include "replay/export/spans.hpp"

#include <cmath>

#include "replay/compare/default_tolerance.hpp"

namespace clr::repro {
namespace {

constexpr size_t most_gaps_left_out = 4;

/// Bytes of one type. An element starts `phase` bytes before them.
struct TypedRange {
  Range range;
  const ValueType* type;
  uint64_t phase;

  uint64_t phase_at(uint64_t offset) const { return (phase + offset - range.begin) % type->size; }
};

std::vector<TypedRange> typed_ranges(const Expected& expected, const Access& access, TypeChoice& types) {
  std::vector<TypedRange> all;
  for (const Contents::Segment& segment : expected.segments) {
    const ValueType& type = types.type_of(*access.memory, segment.provenance.typing);
    const uint64_t phase = segment.phase(type.size);
    const bool goes_on =
        !all.empty() && all.back().range.end == segment.packed &&
        (all.back().type == &type || (all.back().type->name == type.name && built_in_type(type.name))) &&
        all.back().phase_at(segment.packed) == phase;
    if (!goes_on) all.push_back({{segment.packed, segment.packed}, &type, phase});
    all.back().range.end += segment.size;
  }
  return all;
}

/// Nothing if that makes too many pieces.
std::optional<std::vector<TypedRange>> without_gaps(const std::vector<TypedRange>& all, const Bytes& written) {
  std::vector<TypedRange> pieces;
  for (const TypedRange& each : all) {
    for (uint64_t at = each.range.begin; at < each.range.end; ++at) {
      if (written[at] == 0) continue;
      if (at == each.range.begin || written[at - 1] == 0) pieces.push_back({{at, at}, each.type, each.phase_at(at)});
      ++pieces.back().range.end;
      if (pieces.size() > all.size() + most_gaps_left_out) return std::nullopt;
    }
  }
  return pieces;
}

bool is_one_kind_of_scalar(const ValueType& type) {
  const Component& first = type.components[0];
  const auto is_alike = [&](const Component& component) {
    return component.scalar == first.scalar &&
           (component.group == first.group || component.scalar.kind != ScalarKind::floating);
  };
  return type.components.size() * first.scalar.size == type.size && std::ranges::all_of(type.components, is_alike);
}

/// Adds the component's whole scalars, and byte by byte those that the range holds only part of.
void add_component(std::vector<Span>& spans, const TypedRange& typed, const Component& component, uint64_t stride,
                   uint64_t start) {
  const auto [begin, end] = typed.range;
  const uint64_t size = component.scalar.size;
  const uint64_t first = begin + (component.offset + stride - typed.phase % stride) % stride;
  const uint64_t count = first + size <= end ? (end - first - size) / stride + 1 : 0;
  const auto add_bytes = [&](uint64_t from, uint64_t to) {
    if (from < to) spans.push_back({.flattened = true, .count = to - from, .offset = from, .index = start + from});
  };
  if (first + size > begin + stride) add_bytes(begin, std::min(end, first + size - stride));
  add_bytes(first + count * stride, end);
  if (count == 0) return;
  spans.push_back({component.scalar, stride != typed.type->size, component.path, count, first,
                   stride == size ? 0 : stride, (start + first) / stride});
}

/// The expected values alone give the scale. A replay takes the smaller of each pair, which differs only where the
/// pair is wrong anyway.
double scale_of(const Span& span, const Bytes& data) {
  double scale = 0;
  for (uint64_t index = 0; index < span.count; ++index) {
    const double value =
        span.scalar.value(&data[span.offset + index * std::max<uint64_t>(span.stride, span.scalar.size)]);
    if (std::abs(value) > scale && is_ordinary(span.scalar, value)) scale = std::abs(value);
  }
  return scale;
}

std::vector<std::pair<std::string, double>> bounds_for(Scalar scalar, const Tolerance& tolerance, double scale) {
  if (tolerance.exact || scalar.is_integer()) return {};
  if (scalar.kind != ScalarKind::floating) return {{"absolute", pixel_steps(tolerance, scalar)}};
  if (tolerance.is_default()) {
    const DefaultTolerance& defaults = default_tolerance(scalar);
    return {{"relative", defaults.relative}, {"absolute", defaults.of_scale * scale}};
  }
  return {{"relative", tolerance.relative.value_or(0)},
          {"absolute", tolerance.absolute.value_or(0)},
          {"ulp", tolerance.ulp.value_or(0)}};
}

}  // namespace

std::vector<Span> spans_of(Expected& expected, const Access& access, TypeChoice& types, const Tolerance& tolerance) {
  std::vector<TypedRange> ranges = typed_ranges(expected, access, types);
  Bytes kept(expected.data.size());
  for (const TypedRange& each : ranges) {
    for (uint64_t at = each.range.begin; at < each.range.end; ++at)
      kept[at] = expected.written.empty() || expected.written[at] != 0 ? expected.data[at] : 0;
  }
  expected.data = std::move(kept);
  if (auto pieces = expected.written.empty() ? std::nullopt : without_gaps(ranges, expected.written)) {
    ranges = std::move(*pieces);
    expected.written.clear();
  }

  const uint64_t start = access.where.rows.contiguous() ? access.where.offset - access.memory->offset : 0;
  std::vector<Span> spans;
  std::vector<std::pair<const ValueType*, uint32_t>> groups;
  for (const TypedRange& each : ranges) {
    const ValueType& type = *each.type;
    const bool flat = is_one_kind_of_scalar(type);
    for (const Component& component : flat ? std::vector<Component>{{0, type.components[0].scalar}} : type.components) {
      add_component(spans, each, component, flat ? component.scalar.size : type.size, start);
      groups.resize(spans.size(), {&type, component.group});
    }
  }
  std::map<std::pair<const ValueType*, uint32_t>, double> scales;
  for (size_t index = 0; index < spans.size(); ++index) {
    double& scale = scales[groups[index]];
    if (spans[index].scalar.kind == ScalarKind::floating)
      scale = std::max(scale, scale_of(spans[index], expected.data));
  }
  for (size_t index = 0; index < spans.size(); ++index)
    spans[index].bounds = bounds_for(spans[index].scalar, tolerance, scales[groups[index]]);
  return spans;
}

}  // namespace clr::repro
