#include "trace/record_differences.hpp"

#include <cstring>
#include <memory>

#include "trace/commands.hpp"
#include "trace/envelope.hpp"

namespace clr {
namespace {

constexpr size_t longest_differenced = 48;
constexpr size_t slot_count = 1024;

using ByteVector = uint8_t __attribute__((vector_size(16)));

struct Slots {
  std::array<uint8_t, slot_count> lengths;
  std::array<std::array<ByteVector, longest_differenced / sizeof(ByteVector)>, slot_count> tails;
};

enum class Direction : uint8_t { subtract, add };

/// A record's head, which picks its slot, is stored as it is, so that both directions find the same slots.
template <Direction direction>
[[gnu::always_inline]] inline void filter_record(const uint8_t* from, uint8_t* to, size_t head, size_t tail, size_t key,
                                                 Slots& slots) {
  constexpr bool restoring = direction == Direction::add;
  std::memcpy(to, from, sizeof(ByteVector));
  if (head > sizeof(ByteVector)) std::memcpy(to, from, head);
  auto& earlier = slots.tails[key % slot_count];
  if (slots.lengths[key % slot_count] != tail) [[unlikely]] {
    slots.lengths[key % slot_count] = static_cast<uint8_t>(tail);
    earlier = {};
  }
  for (size_t at = 0; at < tail; at += sizeof(ByteVector)) {
    ByteVector given;
    std::memcpy(&given, from + head + at, sizeof given);
    ByteVector& before = earlier[at / sizeof(ByteVector)];
    const ByteVector result = restoring ? given + before : given - before;
    before = restoring ? result : given;
    std::memcpy(to + head + at, &result, sizeof result);
  }
}

template <Direction direction>
void filter_records(ByteSpan records, uint8_t* to) {
  const auto slots = std::make_unique<Slots>();
  const uint8_t* const end = records.data() + records.size();
  for (const uint8_t* from = records.data(); from < end;) {
    const size_t kind = from[0];
    const size_t length = from[1];
    size_t key = kind * 31 + length;
    const bool is_whole = 2 + length <= static_cast<size_t>(end - from);
    if (kind == SetArg::record_kind && length - 3 < sizeof(ByteVector) && (from[2] | from[3]) < 0x80 && is_whole)
        [[likely]] {
      // The commonest record, for which the compiler unrolls all that the last branch would do.
      filter_record<direction>(from, to, 4, length - 2, (key * 31 + from[2]) * 31 + from[3], *slots);
    } else if (kind >= 0x80 || length > longest_differenced || !is_whole) {
      ByteSpan rest(from, end);
      const ByteSpan whole = take_envelope(rest).whole;
      to = std::copy(whole.begin(), whole.end(), to);
      from += whole.size();
      continue;
    } else {
      size_t head = 2;
      for (int numbers = kind == SetArg::record_kind ? 2 : 0; numbers > 0 && head < 2 + length; ++head) {
        key = key * 31 + from[head];
        if (from[head] < 0x80) --numbers;
      }
      filter_record<direction>(from, to, head, 2 + length - head, key, *slots);
    }
    from += 2 + length;
    to += 2 + length;
  }
}

}  // namespace

void subtract_records(ByteSpan from, uint8_t* to) { filter_records<Direction::subtract>(from, to); }
void add_records(ByteSpan from, uint8_t* to) { filter_records<Direction::add>(from, to); }

}  // namespace clr
