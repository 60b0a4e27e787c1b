#include "replay/compare/readback.hpp"

#include <cmath>
#include <cstring>
#include <utility>

#include "replay/source/pixels.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr uint64_t window_size = 256U << 10;
constexpr size_t samples_kept = 6;

/// Part of a blob, read when it is first needed.
class Window {
 public:
  explicit Window(Data data) : cursor_(*data.blob, *data.chunks) {}
  const uint8_t* at(Range range) {
    if (range != held_) {
      bytes_.resize(range.size());
      cursor_.read(range.begin, {bytes_.data(), bytes_.size()});
      held_ = range;
    }
    return bytes_.data();
  }

 private:
  BlobCursor cursor_;
  Bytes bytes_;
  Range held_;
};

/// A run of bytes of one type and one provenance that fits in memory.
struct Stretch {
  const Contents::Segment& segment;
  const ValueType& type;
  Range packed;
  uint64_t phase;  ///< How far into an element it starts.
};

class Comparer {
 public:
  Comparer(const ReadbackPair& pair, TypeChoice& types, const Tolerance& tolerance)
      : pair_(pair), types_(types), tolerance_(tolerance), expected_(pair.expected), actual_(pair.actual) {
    for (const ProbedData& probe : pair.probes) probes_.emplace_back(Window(probe.plain), Window(probe.poisoned));
  }

  ValueComparison compare(const std::function<void(const JudgedValue&)>& visit = nullptr) {
    if (tolerance_.is_default()) for_each_stretch([this](const Stretch& stretch) { measure(stretch); });
    for_each_stretch([&](const Stretch& stretch) {
      const bool has_whole_elements = stretch.phase == 0 && stretch.packed.size() % stretch.type.size == 0;
      if (!visit && probes_.empty() && has_whole_elements && shared_name(stretch)) {
        result_.values += stretch.packed.size() / stretch.type.size * stretch.type.components.size();
        return;
      }
      for_each_value(stretch, [&](uint64_t at, Scalar scalar, const Component& component) {
        const ValueState state = compare(stretch, at, scalar, component);
        if (!visit) return;
        visit({stretch.type, component, scalar, offset_of(stretch, at), expected_.at(stretch.packed) + at,
               actual_.at(stretch.packed) + at, state});
      });
    });
    return std::move(result_);
  }

 private:
  void for_each_stretch(const auto& visit) {
    for (const Contents::Segment& segment : pair_.segments) {
      if (segment.provenance.never_written()) continue;
      const ValueType& type = types_.type_of(*pair_.access.memory, segment.provenance.typing);
      uint64_t phase = segment.phase(type.size);
      const uint64_t longest = std::max<uint64_t>(window_size / type.size, 1) * type.size;
      for (uint64_t done = 0; done < segment.size; phase = 0) {
        const uint64_t length = std::min(longest - phase, segment.size - done);
        visit(Stretch{segment, type, {segment.packed + done, segment.packed + done + length}, phase});
        done += length;
      }
    }
  }

  /// A scalar that the stretch holds only part of is compared byte by byte.
  static void for_each_value(const Stretch& stretch, const auto& visit) {
    const uint64_t end = stretch.phase + stretch.packed.size();
    for (uint64_t element = 0; element < end; element += stretch.type.size) {
      for (const Component& component : stretch.type.components) {
        const Range bytes{element + component.offset, element + component.offset + component.scalar.size};
        if (Range{stretch.phase, end}.covers(bytes)) {
          visit(bytes.begin - stretch.phase, component.scalar, component);
          continue;
        }
        for (uint64_t at = std::max(bytes.begin, stretch.phase); at < std::min(bytes.end, end); ++at)
          visit(at - stretch.phase, Scalar(), component);
      }
    }
  }

  std::vector<double>& scales_of(const ValueType& type) {
    std::vector<double>& scales = scales_[&type];
    scales.resize(type.components.size());
    return scales;
  }

  /// Names the values of a stretch, if both sides have them in the same chunks.
  std::optional<Hash> shared_name(const Stretch& stretch) const {
    const std::vector<Hash>& expected = pair_.expected.blob->chunks;
    const std::vector<Hash>& actual = pair_.actual.blob->chunks;
    const uint64_t last = (stretch.packed.end - 1) / chunk_size;
    if (last >= std::min(expected.size(), actual.size())) return std::nullopt;
    std::vector<uint64_t> words{reinterpret_cast<uintptr_t>(&stretch.type), stretch.phase,
                                stretch.packed.begin % chunk_size, stretch.packed.size()};
    for (uint64_t index = stretch.packed.begin / chunk_size; index <= last; ++index) {
      if (expected[index] != actual[index]) return std::nullopt;
      words.insert(words.end(), {expected[index].low, expected[index].high});
    }
    return hash_of(copy_bytes(words.data(), words.size() * sizeof(uint64_t)));
  }

  void measure(const Stretch& stretch) {
    const auto is_float = [](const Component& component) { return component.scalar.kind == ScalarKind::floating; };
    if (std::ranges::none_of(stretch.type.components, is_float)) return;
    std::vector<double>& scales = scales_of(stretch.type);
    const std::optional<Hash> name = pair_.known_scales != nullptr ? shared_name(stretch) : std::nullopt;
    if (!name) return raise_scales(stretch, scales);
    const auto [known, is_new] = pair_.known_scales->try_emplace(*name, scales.size());
    if (is_new) raise_scales(stretch, known->second);
    std::ranges::transform(scales, known->second, scales.begin(), std::ranges::max);
  }

  // The smaller of each pair counts, so that garbage on one side cannot loosen the tolerance.
  void raise_scales(const Stretch& stretch, std::vector<double>& scales) {
    const uint8_t* expected = expected_.at(stretch.packed);
    const uint8_t* actual = actual_.at(stretch.packed);
    for_each_value(stretch, [&](uint64_t at, Scalar scalar, const Component& component) {
      if (scalar.kind != ScalarKind::floating) return;
      const double first = scalar.value(expected + at);
      if (std::abs(first) <= scales[component.group]) return;
      const double second = scalar.value(actual + at);
      if (is_ordinary(scalar, first) && is_ordinary(scalar, second))
        scales[component.group] = std::max(scales[component.group], std::min(std::abs(first), std::abs(second)));
    });
  }

  struct Probed {
    size_t untouched = 0;
    bool depends_on_fill = false;
  };

  Probed probe(const Stretch& stretch, uint64_t at, Scalar scalar, const uint8_t* expected, const uint8_t* actual) {
    Probed probed;
    for (auto& [plain_window, poisoned_window] : probes_) {
      const uint8_t* plain = plain_window.at(stretch.packed) + at;
      const uint8_t* poisoned = poisoned_window.at(stretch.packed) + at;
      // Kernels cast pointers, so the bytes of an integer need not be written together.
      const bool whole = scalar.kind == ScalarKind::floating;
      bool untouched = std::memcmp(plain, poisoned, scalar.size) != 0;
      for (uint32_t byte = 0; byte < scalar.size; ++byte) {
        const bool filled = plain[byte] == plain_fill && poisoned[byte] == poison_fill;
        untouched &= filled || (!whole && expected[byte] == actual[byte] && plain[byte] == poisoned[byte]);
      }
      probed.untouched += untouched ? 1 : 0;
      probed.depends_on_fill |= !untouched && std::memcmp(plain, poisoned, scalar.size) != 0;
    }
    return probed;
  }

  uint64_t offset_of(const Stretch& stretch, uint64_t at) const {
    return stretch.segment.in_root + (stretch.packed.begin - stretch.segment.packed) + at - pair_.access.memory->offset;
  }

  Sample sample(const Stretch& stretch, uint64_t at, Scalar scalar, const Component& component) {
    const MemoryInfo& memory = *pair_.access.memory;
    const uint64_t offset = offset_of(stretch, at);
    const uint64_t element = offset / stretch.type.size;
    std::string place = formatted("[{}]", element);
    std::optional<Size3> position;
    if (memory.image) {
      const Rows rows = memory.in_root({}, memory.whole()).rows;
      place = formatted("({}", offset % rows.row_pitch / memory.image->pixel_size);
      if (rows.extent[1] > 1 || rows.extent[2] > 1)
        place += formatted(", {}", offset % rows.slice_pitch / rows.row_pitch);
      place += rows.extent[2] > 1 ? formatted(", {})", offset / rows.slice_pitch) : ")";
      const uint64_t in_row = offset % rows.row_pitch;
      const uint32_t pixel = memory.image->pixel_size;
      if (rows.extent[2] == 1) position = {in_row / pixel, offset / rows.row_pitch, in_row % pixel / scalar.size};
    }
    const auto text_in = [&](Window& window) { return scalar.text(window.at(stretch.packed) + at); };
    return {offset,  place + component.path, scalar.name(), text_in(expected_), text_in(actual_), element, scalar.size,
            position};
  }

  ValueState compare(const Stretch& stretch, uint64_t at, Scalar scalar, const Component& component) {
    const uint8_t* expected = expected_.at(stretch.packed) + at;
    const uint8_t* actual = actual_.at(stretch.packed) + at;
    ++result_.values;
    const bool equal = scalar.packing != 0 ? packed_distance(scalar, expected, actual) == 0
                                           : std::memcmp(expected, actual, scalar.size) == 0;
    const Provenance& provenance = stretch.segment.provenance;
    // An equal value hides a dropped store only if it is the fill.
    const bool could_be_unwritten = !provenance.initialised && (!equal || scalar.bits(actual) == plain_fill);
    const Probed probed = could_be_unwritten ? probe(stretch, at, scalar, expected, actual) : Probed();
    if (equal && probed.untouched == 0) return ValueState::equal;
    if (probed.untouched > 0 && probed.untouched == probes_.size()) {
      --result_.values;
      result_.unwritten_bytes += scalar.size;
      return ValueState::unwritten;
    }
    const Closeness closeness = judge(tolerance_, scalar, expected, actual, scales_of(stretch.type)[component.group]);
    // Garbage is often a tiny number, which would pass for rounding noise beside the zeros of a replay.
    const bool maybe_garbage =
        closeness == Closeness::different || scalar.value(expected) == 0 || scalar.value(actual) == 0;
    result_.wants_probe |= !provenance.initialised && maybe_garbage;
    // A store that one side dropped is a difference, however small the value.
    const bool different = closeness == Closeness::different || probed.untouched > 0;
    if (different && provenance.tainted) {
      ++result_.excused;
      return ValueState::excused;
    }
    const bool has_peak = scalar.kind != ScalarKind::floating && scalar.size <= 2 && scalar.packing == 0;
    const double share =
        has_peak ? error_between(scalar, expected, actual) / (scalar.size == 1 ? 255 : 65535) : INFINITY;
    result_.squared_error += share * share;
    if (different) {
      if (result_.different++ == 0) {
        result_.largest_error = -1;
        result_.writer = provenance.writer;
        result_.element_type = stretch.type.name;
        result_.depends_on_fill = probed.depends_on_fill;
        result_.written_on_one_side = probed.untouched > 0;
      }
      if (result_.samples.size() < samples_kept) result_.samples.push_back(sample(stretch, at, scalar, component));
    } else {
      if (result_.close++ == 0 && result_.different == 0) result_.largest_error = -1;
      result_.close_to_zero += closeness == Closeness::close_to_zero ? 1 : 0;
      if (result_.different > 0) return ValueState::close;
    }
    double error = error_between(scalar, expected, actual);
    if (different && std::isnan(scalar.value(expected))) error = INFINITY;
    if (different && pair_.on_difference) pair_.on_difference(stretch.packed.begin + at, scalar, error);
    const ValueState state = different ? ValueState::different : ValueState::close;
    if (error <= result_.largest_error) return state;
    result_.largest_error = error;
    result_.largest = sample(stretch, at, scalar, component);
    result_.largest_ulp.reset();
    if (scalar.kind == ScalarKind::floating && std::isfinite(error))
      result_.largest_ulp = ulp_distance(scalar, expected, actual);
    return state;
  }

  const ReadbackPair& pair_;
  TypeChoice& types_;
  const Tolerance& tolerance_;
  Window expected_;
  Window actual_;
  std::vector<std::pair<Window, Window>> probes_;
  std::map<const ValueType*, std::vector<double>> scales_;
  ValueComparison result_;
};

}  // namespace

double error_between(Scalar scalar, const uint8_t* first, const uint8_t* second) {
  if (scalar.bits(first) == scalar.bits(second)) return 0;
  if (scalar.packing != 0) return static_cast<double>(packed_distance(scalar, first, second));
  const double error = std::abs(scalar.value(first) - scalar.value(second));
  if (std::isnan(error)) return std::isnan(scalar.value(first)) && std::isnan(scalar.value(second)) ? 0 : INFINITY;
  // A double cannot tell neighbouring 64-bit integers apart.
  return scalar.kind != ScalarKind::floating ? std::max(error, 1.0) : error;
}

ValueComparison compare_values(const ReadbackPair& pair, TypeChoice& types, const Tolerance& tolerance) {
  ValueComparison result;
  const auto shows_fill = [](const ProbedData& probe) { return *probe.plain.blob != *probe.poisoned.blob; };
  if (*pair.expected.blob != *pair.actual.blob || std::ranges::any_of(pair.probes, shows_fill))
    result = Comparer(pair, types, tolerance).compare();
  if (result.different > 0 &&
      static_cast<double>(result.different) <= tolerance.outliers.value_or(0) * static_cast<double>(result.values)) {
    result.outliers = std::exchange(result.different, 0);
    result.close += result.outliers;
    result.samples.clear();
  }
  for (const Contents::Segment& segment : pair.segments) {
    // Equal data needs no type, except to tell whether the user's bounds have anything to apply to.
    if (tolerance.has_bound() && !segment.provenance.never_written())
      types.type_of(*pair.access.memory, segment.provenance.typing);
    types.overridden(*pair.access.memory, segment.provenance.typing);
    if (segment.provenance.never_written()) result.unwritten_bytes += segment.size;
    result.has_unproven_bytes |= segment.provenance.exposed && !segment.provenance.initialised;
  }
  return result;
}

void visit_values(const ReadbackPair& pair, TypeChoice& types, const Tolerance& tolerance,
                  const std::function<void(const JudgedValue&)>& visit) {
  Comparer(pair, types, tolerance).compare(visit);
}

}  // namespace clr
