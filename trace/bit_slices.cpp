#include "trace/bit_slices.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

namespace clr {
namespace {

constexpr size_t group_size = 32;
constexpr uint8_t all_slices = 0xff;

using HalfGroup = uint32_t __attribute__((vector_size(group_size / 2)));
using Group = std::array<uint32_t, 8>;

/// Calls `use` with a value of the integer type whose differences are taken, and with the stride as a constant.
template <class Use>
void with_number_type(size_t stride, const Use& use) {
  switch (stride) {
    case 1: return use(uint8_t(), std::integral_constant<size_t, 1>());
    case 2: return use(uint16_t(), std::integral_constant<size_t, 2>());
    case 4: return use(uint32_t(), std::integral_constant<size_t, 4>());
    case 8: return use(uint64_t(), std::integral_constant<size_t, 8>());
    default: return use(uint32_t(), std::integral_constant<size_t, 16>());
  }
}

template <class Number>
Number load(const uint8_t* from) {
  Number number;
  std::memcpy(&number, from, sizeof number);
  return number;
}

/// From two's complement to sign and magnitude, or back. A small negative number then has few bits set.
template <class Number>
Number swap_notation(Number number) {
  constexpr int sign_place = std::numeric_limits<Number>::digits - 1;
  const auto negative = static_cast<Number>(static_cast<std::make_signed_t<Number>>(number) >> sign_place);
  return static_cast<Number>(((number ^ negative) - negative) | (negative << sign_place));
}

template <class Number, size_t stride>
void write_differences(uint8_t order, const uint8_t* __restrict from, uint8_t* __restrict to, size_t size) {
  const auto write = [&](size_t begin, size_t end, const auto& expected) {
    for (size_t at = begin; at < end; at += sizeof(Number)) {
      const Number difference = swap_notation(static_cast<Number>(load<Number>(from + at) - expected(from + at)));
      std::memcpy(to + at, &difference, sizeof difference);
    }
  };
  const size_t second = order >= 1 ? std::min(stride, size) : size;
  const size_t third = order == 2 ? std::min(2 * stride, size) : size;
  write(0, second, [](const uint8_t*) { return Number(); });
  write(second, third, [](const uint8_t* at) { return load<Number>(at - stride); });
  write(third, size, [](const uint8_t* at) { return 2 * load<Number>(at - stride) - load<Number>(at - 2 * stride); });
}

template <class Number, size_t stride>
void add_up(uint8_t order, uint8_t* bytes, size_t size) {
  const Number keeps_value = order >= 1 ? std::numeric_limits<Number>::max() : 0;
  const Number keeps_slope = order == 2 ? std::numeric_limits<Number>::max() : 0;
  std::array<Number, stride / sizeof(Number)> values{};
  std::array<Number, stride / sizeof(Number)> slopes{};
  for (size_t at = 0; at < size; at += stride) {
    for (size_t lane = 0; lane < values.size(); ++lane) {
      const Number difference = swap_notation(load<Number>(bytes + at + lane * sizeof(Number)));
      const auto step = static_cast<Number>(slopes[lane] + difference);
      values[lane] = static_cast<Number>((values[lane] & keeps_value) + step);
      slopes[lane] = at == 0 ? 0 : step & keeps_slope;
    }
    std::memcpy(bytes + at, values.data(), stride);
  }
}

void swap_bits(HalfGroup& first, HalfGroup& second, int distance, uint32_t mask) {
  const HalfGroup changed = ((first >> distance) ^ second) & mask;
  second ^= changed;
  first ^= changed << distance;
}

/// Bit b of byte c of word w changes places with bit w of byte c of word b, so a second call undoes the first.
Group transposed(const uint8_t* group) {
  auto low = load<HalfGroup>(group);
  auto high = load<HalfGroup>(group + sizeof low);
  for (const auto& [distance, mask] : {std::pair{4, 0x0f0f0f0fU}, {2, 0x33333333U}, {1, 0x55555555U}}) {
    swap_bits(low, high, distance, mask);
    const HalfGroup front = __builtin_shufflevector(low, high, 0, 4, 1, 5);
    high = __builtin_shufflevector(low, high, 2, 6, 3, 7);
    low = front;
  }
  return std::bit_cast<Group>(std::array{low, high});
}

uint8_t bits_in_use(const uint8_t* group) {
  uint64_t bits = 0;
  for (size_t at = 0; at < group_size; at += sizeof bits) bits |= load<uint64_t>(group + at);
  for (const int half : {32, 16, 8}) bits |= bits >> half;
  return static_cast<uint8_t>(bits);
}

uint8_t* write_slices(const uint8_t* group, uint8_t used, uint8_t* to) {
  if (used == all_slices) return std::copy_n(group, group_size, to);
  const Group slices = transposed(group);
#pragma GCC unroll 8
  for (size_t bit = 0; bit < slices.size(); ++bit) {
    std::memcpy(to, &slices[bit], sizeof(uint32_t));
    to += (used >> bit & 1) * sizeof(uint32_t);
  }
  return to;
}

void read_slices(const uint8_t* from, uint8_t used, uint8_t* group) {
  if (used == all_slices) return void(std::copy_n(from, group_size, group));
  Group slices{};
  for (unsigned rest = used; rest != 0; rest &= rest - 1, from += sizeof(uint32_t))
    slices[std::countr_zero(rest)] = load<uint32_t>(from);
  if (used != 0) slices = transposed(reinterpret_cast<const uint8_t*>(slices.data()));
  std::memcpy(group, slices.data(), group_size);
}

}  // namespace

size_t slice_bits(PlaneFilter filter, ByteSpan raw, uint8_t* code, uint8_t* scratch) {
  const size_t whole = raw.size() / group_size * group_size;
  with_number_type(filter.stride, [&](auto number, auto stride) {
    write_differences<decltype(number), stride>(filter.order, raw.data(), code, whole);
  });
  split_into_planes({filter.stride, 0}, {code, whole}, scratch, nullptr);
  uint8_t* end = code + whole / group_size;
  for (size_t group = 0; group < whole / group_size; ++group) {
    const uint8_t used = code[group] = bits_in_use(scratch + group * group_size);
    if (used != 0) end = write_slices(scratch + group * group_size, used, end);
  }
  return static_cast<size_t>(std::ranges::copy(raw.subspan(whole), end).out - code);
}

bool join_bit_slices(PlaneFilter filter, ByteSpan code, std::span<uint8_t> raw, uint8_t* scratch) {
  const size_t groups = raw.size() / group_size;
  const size_t whole = groups * group_size;
  if (code.size() < groups) return false;
  ByteSpan rest = code.subspan(groups);
  for (size_t group = 0; group < groups; ++group) {
    const size_t size = std::popcount(code[group]) * sizeof(uint32_t);
    if (rest.size() < size) return false;
    read_slices(rest.data(), code[group], scratch + group * group_size);
    rest = rest.subspan(size);
  }
  if (rest.size() != raw.size() - whole) return false;
  join_planes({filter.stride, 0}, {scratch, whole}, raw.data());
  with_number_type(filter.stride, [&](auto number, auto stride) {
    add_up<decltype(number), stride>(filter.order, raw.data(), whole);
  });
  std::ranges::copy(rest, raw.subspan(whole).begin());
  return true;
}

}  // namespace clr
