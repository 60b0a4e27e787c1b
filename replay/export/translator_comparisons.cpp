// A read-back's comparison, as calls of the exported program's helper.

#include <cmath>

#include "replay/compare/default_tolerance.hpp"
#include "replay/export/translator.hpp"

namespace clr::repro {
namespace {

/// Evenly spaced scalars of one type and tolerance. The numbers are those of the runtimes' helper.
struct Span {
  Scalar scalar;
  bool flattened = false;  ///< The elements are vectors or structs, and `index` counts their scalars.
  std::string member;
  uint64_t count = 0;
  uint64_t offset = 0;
  uint64_t stride = 0;
  uint64_t index = 0;
  std::vector<std::pair<std::string, double>> bounds;
};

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
  constexpr size_t most_gaps_left_out = 4;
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
  if (span.scalar.kind != ScalarKind::floating) return 0;
  double scale = 0;
  const uint64_t stride = std::max<uint64_t>(span.stride, span.scalar.size);
  for (uint64_t index = 0; index < span.count; ++index) {
    const double value = span.scalar.value(&data[span.offset + index * stride]);
    if (std::abs(value) > scale && is_ordinary(span.scalar, value)) scale = std::abs(value);
  }
  return scale;
}

std::vector<std::pair<std::string, double>> bounds_for(Scalar scalar, const Tolerance& tolerance, double scale) {
  const bool is_integer = scalar.is_integer() && scalar.packing == 0;
  if (tolerance.exact || (is_integer && !tolerance.integer)) return {};
  if (is_integer) return {{"absolute", *tolerance.integer}};
  if (scalar.kind != ScalarKind::floating) return {{"absolute", pixel_steps(tolerance, scalar)}};
  const DefaultTolerance& defaults = default_tolerance(scalar);
  if (tolerance.is_default()) return {{"relative", defaults.relative}, {"absolute", defaults.of_scale * scale}};
  return {{"relative", tolerance.relative.value_or(0)},
          {"absolute", tolerance.absolute.value_or(0)},
          {"ulp", tolerance.ulp.value_or(0)}};
}

/// A few gaps are left out of the spans. If there are more, they stay in `expected.written`; otherwise it is cleared.
/// Whatever is not compared is zeroed in `expected.data`: it is a stranger's leftovers.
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
  std::map<std::pair<const ValueType*, uint32_t>, double> scales;  // By type and group.
  std::vector<const double*> scale_by_span;
  for (const TypedRange& each : ranges) {
    const ValueType& type = *each.type;
    const bool flat = is_one_kind_of_scalar(type);
    for (const Component& component : flat ? std::vector<Component>{{0, type.components[0].scalar}} : type.components) {
      add_component(spans, each, component, flat ? component.scalar.size : type.size, start);
      double& scale = scales[{&type, component.group}];
      for (size_t index = scale_by_span.size(); index < spans.size(); ++index)
        scale = std::max(scale, scale_of(spans[index], expected.data));
      scale_by_span.resize(spans.size(), &scale);
    }
  }
  for (size_t index = 0; index < spans.size(); ++index)
    spans[index].bounds = bounds_for(spans[index].scalar, tolerance, *scale_by_span[index]);
  return spans;
}

/// The helper's optional arguments.
std::string settings_of(const Span& span, CommandNumber command, const Script& script) {
  Words settings{script.spell(phrase::setting, {"count", number(span.count)})};
  for (const auto& [name, value] : {std::pair{"offset", span.offset},
                                    {"stride", span.stride},
                                    {"index", span.index},
                                    {"command", command},
                                    {"packing", uint64_t{span.scalar.packing}}}) {
    if (value != 0) settings.push_back(script.spell(phrase::setting, {name, number(value)}));
  }
  for (const auto& [name, value] : span.bounds)
    settings.push_back(script.spell(phrase::setting, {name, varying("double", formatted("{:.7g}", value))}));
  return joined(settings, ", ");
}

}  // namespace

std::function<void()> Translator::comparison_of(const Region& actual, uint64_t offset) {
  std::optional<Expected> known = item_->expected();
  if (!known) return [] {};
  const Access& access = item_->effects.accesses[0];
  std::vector<Span> spans = spans_of(*known, access, types_, options_.tolerance);
  if (spans.empty()) return [] {};
  const std::string subject = hint(access.memory->id);
  const std::string label = subject.empty() ? name(access.memory->id) : harmless(subject);
  const CommandNumber command = trace_.survey.readbacks > 1 ? item_->step.number : 0;
  return [=, this, expected = std::move(*known), spans = std::move(spans)] {
    ++inventory_.compared;
    const std::string size = number(actual.size);
    const HostData right =
        relocated(expected.data, offset, subject, "expected", spans.back().scalar, Targets::freed_too);
    HostData seen{actual.pointer};
    if (!actual.rows.empty()) seen = script_.host(phrase::gather, {actual.pointer, actual.rows, size});
    if (!expected.written.empty()) {
      const HostData mask = script_.data(expected.written, subject, "written", Scalar());
      const HostData all = seen;
      seen = script_.host(phrase::only_written, {all.expression, right.expression, mask.expression, size});
      script_.free_host_data(all);
      script_.free_host_data(mask);
    }
    for (const Span& span : spans) {
      const std::string shown = span.flattened ? formatted("(({} *){})", span.scalar.name(), label) : label;
      script_.compares(span.scalar);
      script_.say(phrase::compare, {span.scalar.name(), script_.language().type_name(span.scalar), script_.text(shown),
                                    script_.text(harmless(span.member)), seen.expression, right.expression,
                                    settings_of(span, command, script_)});
    }
    if (const auto& outliers = options_.tolerance.outliers)
      script_.say(phrase::allow_outliers, {formatted("{}", *outliers)});
    script_.free_host_data(seen);
    script_.free_host_data(right);
  };
}

}  // namespace clr::repro
