#include "trace/chunk_methods.hpp"

#include <algorithm>
#include <optional>

#include "trace/bit_slices.hpp"

namespace clr {
namespace {

/// A shorter plane does not repay a Huffman table of its own.
constexpr size_t shortest_separate_plane = 1024;

/// Data of which more is left is not worth the time of a Huffman code.
size_t nearly_all_of(size_t size) { return size - size / 16; }

size_t compress_planes(Workspace& work, Method method, ByteSpan raw, size_t shortest_separate) {
  const PlaneFilter filter = method.filter;
  if (filter.changes_nothing()) return compress_more(work, raw, 0, method.level);
  split_into_planes(filter, raw, at_least(work.filtered, raw.size()), at_least(work.packed, raw.size()));
  ByteSpan rest(work.filtered.data(), raw.size());
  size_t used = 0;
  // Apart, each plane gets its own code, and zstd passes quickly over those that are noise.
  if (const size_t plane = raw.size() / filter.stride; plane >= shortest_separate) {
    for (; rest.size() >= 2 * plane; rest = rest.subspan(plane))
      used = compress_more(work, rest.first(plane), used, method.level);
  }
  return compress_more(work, rest, used, method.level);
}

/// Bit slices do as well as zstd where little is left of the data, and where it is nearly noise. In between they leave
/// about a sixth more, which a sample does not show.
std::optional<Method> slicing_that_rivals(Workspace& work, ByteSpan sample, size_t with_zstd) {
  const size_t length = sample.size();
  const bool leaves_little = with_zstd <= length / 4;
  if (!leaves_little && with_zstd < length * 4 / 5) return std::nullopt;
  // The masks compress to almost nothing, and a short code shrinks further.
  size_t least = with_zstd + size_of_slice_masks(length) + (leaves_little ? length / 20 : 0);
  std::optional<Method> best;
  for (uint8_t stride = 1; PlaneFilter{stride, 0}.valid(); stride *= 2) {
    for (PlaneFilter filter{stride, 0}; filter.valid(); ++filter.order) {
      const size_t size = slices_of(work, filter, sample).size();
      if (size >= least) continue;
      least = size;
      best = {.filter = filter, .slices_bits = true};
    }
  }
  return best;
}

}  // namespace

Method choose_method(Workspace& work, ByteSpan raw) {
  const size_t length = std::min(std::clamp<size_t>(raw.size() / 32, 512, 4096), raw.size());
  const ByteSpan sample = raw.subspan((raw.size() - length) / 32 * 16, length);
  const auto sample_size_with = [&](PlaneFilter filter) { return compress_planes(work, {filter}, sample, SIZE_MAX); };
  const size_t plain = sample_size_with({});
  if (plain < length / 32) return {};
  const PlaneFilter smooth = smoothest_filter(sample.first(std::min<size_t>(length, 1024)));
  const PlaneFilter shuffled{smooth.stride, 0};
  const size_t smooth_size = sample_size_with(smooth);
  const size_t shuffled_size = shuffled.changes_nothing() ? plain : sample_size_with(shuffled);
  const size_t best = std::min(smooth_size, shuffled_size);
  if (std::min(best, plain) > nearly_all_of(length)) return {{}, copying_level};
  // In the sample the planes share one code, so in the chunk they will do somewhat better.
  if (best >= length || best > plain + plain / 32) return {{}, plain > length * 7 / 8 ? fastest_level : usual_level};
  if (const std::optional<Method> sliced = slicing_that_rivals(work, sample, std::min(best, plain))) return *sliced;
  const PlaneFilter filter = smooth_size < shuffled_size ? smooth : shuffled;
  // The fast level saves about a third of the time. It costs size where matches are nearly everything, and in smooth
  // floats, which have little to lose.
  const bool wants_matches = best < length / 16 || (filter.order > 0 && filter.stride >= 4 && best > length * 2 / 5);
  const int level = wants_matches ? usual_level : best > length / 2 ? fastest_level : fast_level;
  // Where little is left of each plane, its own tables would take a fifth of the time.
  return {.filter = filter, .level = level, .joins_planes = best < length / 6};
}

Method smallest_method(Workspace& work, ByteSpan raw) {
  std::vector<std::pair<size_t, Method>> tried;
  const auto attempt = [&](Method method) { tried.emplace_back(compress_with(work, method, raw), method); };
  const auto sort = [&] {
    std::stable_sort(tried.begin(), tried.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  };
  for (uint8_t stride = 1; PlaneFilter{stride, 0}.valid(); stride *= 2) {
    for (uint8_t order = 0; PlaneFilter{stride, order}.valid(); ++order) attempt({{stride, order}});
  }
  sort();
  if (tried[0].first >= raw.size()) return {};
  const PlaneFilter best = tried[0].second.filter;
  attempt({best, utmost_level});
  // A filter breaks up the long matches that only a thorough search finds.
  if (!best.changes_nothing()) attempt({{}, utmost_level});
  attempt(choose_method(work, raw));
  sort();
  return tried[0].second;
}

size_t compress_with(Workspace& work, Method method, ByteSpan raw) {
  if (method.slices_bits) return compress_slices(work, slices_of(work, method.filter, raw), raw.size());
  return compress_planes(work, method, raw, method.joins_planes ? SIZE_MAX : shortest_separate_plane);
}

ByteSpan slices_of(Workspace& work, PlaneFilter filter, ByteSpan raw) {
  uint8_t* code = at_least(work.sliced, room_for_slices(raw.size()));
  return {code, slice_bits(filter, raw, code, at_least(work.filtered, raw.size()))};
}

// Only the masks repay a search, unless little else is left.
size_t compress_slices(Workspace& work, ByteSpan code, size_t raw_size) {
  if (code.size() <= raw_size / 8) return compress_more(work, code, 0);
  const size_t masks = size_of_slice_masks(raw_size);
  return compress_more(work, code.subspan(masks), compress_more(work, code.first(masks), 0), copying_level);
}

}  // namespace clr
