#include "trace/planes.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "trace/invariant.hpp"

namespace clr {
namespace {

constexpr size_t widest_stride = 16;

/// The loops below are vectorised only if the stride is a constant.
template <class Use>
void with_stride(size_t stride, const Use& use) {
  switch (stride) {
    case 1: return use(std::integral_constant<size_t, 1>());
    case 2: return use(std::integral_constant<size_t, 2>());
    case 4: return use(std::integral_constant<size_t, 4>());
    case 8: return use(std::integral_constant<size_t, 8>());
    default: return use(std::integral_constant<size_t, widest_stride>());
  }
}

void take_differences(PlaneFilter filter, const uint8_t* __restrict from, uint8_t* __restrict to, size_t size) {
  const size_t stride = filter.stride;
  const size_t start = std::min(size, 2 * stride);
  for (size_t at = 0; at < start; ++at)
    to[at] = static_cast<uint8_t>(from[at] - (at < stride ? 0 : filter.order * from[at - stride]));
  if (filter.order == 1) {
    for (size_t at = start; at < size; ++at) to[at] = static_cast<uint8_t>(from[at] - from[at - stride]);
  } else {
    for (size_t at = start; at < size; ++at)
      to[at] = static_cast<uint8_t>(from[at] - 2 * from[at - stride] + from[at - 2 * stride]);
  }
}

template <size_t stride>
void add_up_differences(uint8_t order, uint8_t* bytes, size_t size) {
  // NOLINTNEXTLINE(modernize-use-using): GCC drops a dependent attribute from an alias.
  typedef uint8_t Element __attribute__((vector_size(stride)));
  Element slope{};
  Element value{};
  for (size_t at = 0; at < size; at += stride) {
    Element stored;
    std::memcpy(&stored, bytes + at, stride);
    slope += stored;
    value += slope;
    const Element restored = order == 1 ? slope : value;
    std::memcpy(bytes + at, &restored, stride);
  }
}

template <size_t stride>
void transpose_to_planes(const uint8_t* __restrict from, uint8_t* __restrict to, size_t elements) {
  // The planes cannot overlap, which the compiler would otherwise test pair by pair, or give up.
#ifndef __clang__
#pragma GCC ivdep
#endif
  for (size_t element = 0; element < elements; ++element) {
    for (size_t byte = 0; byte < stride; ++byte) to[byte * elements + element] = from[element * stride + byte];
  }
}

template <size_t stride>
void transpose_from_planes(const uint8_t* __restrict from, uint8_t* __restrict to, size_t elements) {
  for (size_t element = 0; element < elements; ++element) {
    for (size_t byte = 0; byte < stride; ++byte) to[element * stride + byte] = from[byte * elements + element];
  }
}

/// Roughly how many bits a difference takes.
uint8_t bits_of_difference(uint8_t difference) {
  const auto size = std::min<uint8_t>(difference, static_cast<uint8_t>(-difference));
  return static_cast<uint8_t>(2 * (size > 0) + (size > 1) + (size > 3) + (size > 7) + (size > 15) + (size > 31));
}

}  // namespace

bool PlaneFilter::valid() const { return std::has_single_bit(stride) && stride <= widest_stride && order <= 2; }

void split_into_planes(PlaneFilter filter, ByteSpan raw, uint8_t* planes, uint8_t* scratch) {
  expect(filter.valid(), "a filter is valid");
  const size_t elements = raw.size() / filter.stride;
  const size_t whole = elements * filter.stride;
  if (filter.order > 0) take_differences(filter, raw.data(), scratch, whole);
  const uint8_t* from = filter.order > 0 ? scratch : raw.data();
  with_stride(filter.stride, [&](auto stride) { transpose_to_planes<stride>(from, planes, elements); });
  std::copy(raw.begin() + static_cast<ptrdiff_t>(whole), raw.end(), planes + whole);
}

void join_planes(PlaneFilter filter, ByteSpan planes, uint8_t* raw) {
  expect(filter.valid(), "a filter is valid");
  const size_t elements = planes.size() / filter.stride;
  const size_t whole = elements * filter.stride;
  with_stride(filter.stride, [&](auto stride) {
    transpose_from_planes<stride>(planes.data(), raw, elements);
    if (filter.order > 0) add_up_differences<stride>(filter.order, raw, whole);
  });
  std::copy(planes.begin() + static_cast<ptrdiff_t>(whole), planes.end(), raw + whole);
}

PlaneFilter smoothest_filter(ByteSpan sample) {
  PlaneFilter best{4, 1};
  uint32_t fewest = UINT32_MAX;
  const uint8_t* bytes = sample.data();
  for (const size_t stride : {4, 8, 16, 2, 1}) {
    std::array<uint32_t, 2> bits{};
    for (size_t at = 2 * widest_stride; at < sample.size(); ++at) {
      const auto first = static_cast<uint8_t>(bytes[at] - bytes[at - stride]);
      bits[0] += bits_of_difference(first);
      bits[1] += bits_of_difference(static_cast<uint8_t>(first - bytes[at - stride] + bytes[at - 2 * stride]));
    }
    for (const size_t order : {1, 2}) {
      // A rarer filter has to be clearly better.
      if (bits[order - 1] >= fewest - fewest / 16) continue;
      fewest = bits[order - 1];
      best = {static_cast<uint8_t>(stride), static_cast<uint8_t>(order)};
    }
  }
  return best;
}

}  // namespace clr
