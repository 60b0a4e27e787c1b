#include "trace/bit_slices.hpp"

#include <gtest/gtest.h>

#include <random>

#include "trace/blob.hpp"
#include "trace/packing.hpp"

namespace clr {
namespace {

Bytes code_of(PlaneFilter filter, const Bytes& raw) {
  Bytes code(room_for_slices(raw.size()));
  code.resize(slice_bits(filter, raw, code.data(), Bytes(raw.size()).data()));
  return code;
}

std::optional<Bytes> joined_slices(PlaneFilter filter, const Bytes& code, size_t size) {
  Bytes raw(size);
  return join_bit_slices(filter, code, raw, Bytes(size).data()) ? std::optional(raw) : std::nullopt;
}

template <class Make>
Bytes array_of(size_t size, const Make& make) {
  std::vector<decltype(make(0))> values(size / sizeof(make(0)));
  for (size_t index = 0; index < values.size(); ++index) values[index] = make(index);
  return copy_bytes(values.data(), values.size() * sizeof(values[0]));
}

TEST(BitSlices, AreAsDocumented) {
  Bytes raw(33, 5);
  raw[0] = raw[1] = 0;
  raw[31] = 4;
  raw[32] = 77;
  // Byte 2 differs by 5, which has bits 0 and 2. Byte 31 differs by -1, which has bits 0 and 7.
  EXPECT_EQ(code_of({1, 1}, raw), (Bytes{0x85, 0, 0, 1, 0x80, 0, 0, 1, 0, 0, 0, 0, 0x80, 77}));
  // After 0x101, a steady slope of 2 is given once. The second plane has only the first number's high byte.
  const Bytes ramp = array_of(64, [](size_t index) { return static_cast<uint16_t>(0x101 + 2 * index); });
  EXPECT_EQ(code_of({2, 2}, ramp), (Bytes{3, 1, 1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 0, 0}));
  Bytes full(32);
  full[3] = 0xfe;
  full[9] = 0x7d;
  Bytes expected(33, 0);
  expected[0] = 0xff;
  expected[1 + 3] = 0x82;
  expected[1 + 9] = 0x7d;
  EXPECT_EQ(code_of({1, 0}, full), expected);
}

TEST(BitSlices, ComeBackWithEveryFilterAndRefuseAnotherLength) {
  std::mt19937 random;
  for (const size_t size : {0, 1, 31, 32, 33, 96, 1000}) {
    for (const unsigned bits : {0xffU, 0x80U, 0x03U, 0x51U}) {
      const Bytes raw = array_of(size, [&](size_t) { return static_cast<uint8_t>(random() & bits); });
      for (PlaneFilter filter; filter.valid(); filter.stride *= 2) {
        for (filter.order = 0; filter.valid(); ++filter.order) {
          Bytes code = code_of(filter, raw);
          EXPECT_EQ(joined_slices(filter, code, size), raw);
          code.push_back(0);
          EXPECT_FALSE(joined_slices(filter, code, size));
          if (size == 0) continue;
          code.resize(code.size() - 2);
          EXPECT_FALSE(joined_slices(filter, code, size));
        }
        filter.order = 0;
      }
    }
  }
}

TEST(BitSlices, AreUsedForTheChunksOfATransferThatTheySuit) {
  std::mt19937 random;
  const Bytes ramp =
      array_of(chunk_size, [&](size_t index) { return static_cast<uint32_t>(index * 1000 + random() % 4); });
  const Bytes noise = array_of(chunk_size, [&](size_t) { return static_cast<uint32_t>(random()); });
  const Bytes repeats = array_of(chunk_size, [&](size_t index) { return noise[index % 37]; });
  const Bytes few_values = array_of(chunk_size, [&](size_t) { return noise[random() % 12]; });
  std::atomic<PackingHint> hint;
  for (const Bytes* raw : {&ramp, &ramp, &repeats, &noise, &ramp, &few_values}) {
    FrameBatch batch;
    batch.add_chunk_of_transfer(*raw, hint, FrameBatch::IfSlow::pack);
    const FrameHeader& header = batch.headers().at(0);
    EXPECT_EQ(header.packing == Packing::bit_slices, raw == &ramp);
    EXPECT_LE(header.stored_size, raw == &noise ? chunk_size : raw == &few_values ? chunk_size / 2 : chunk_size / 6);
    Bytes restored;
    const auto fetch = [&](std::span<uint8_t> into) {
      std::ranges::copy(batch.bytes().subspan(sizeof header), into.begin());
    };
    EXPECT_TRUE(unpack_frame(header, fetch, restored) && restored == *raw);
  }
  hint = PackingHint();
  FrameBatch batch;
  for (const Bytes* raw : {&ramp, &noise, &few_values}) {
    batch.add_chunk_of_transfer(*raw, hint, FrameBatch::IfSlow::defer);
    EXPECT_EQ(batch.has_unpacked(), raw == &few_values);
  }
}

}  // namespace
}  // namespace clr
