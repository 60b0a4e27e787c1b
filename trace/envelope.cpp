#include "trace/envelope.hpp"

namespace clr {

void refuse_short_record() { throw Error("a record is shorter than it claims"); }

uint64_t take_long_varint(ByteSpan& input) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64; shift += 7) {
    const uint8_t byte = take_bytes(input, 1)[0];
    value |= static_cast<uint64_t>(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  throw Error("a number in a record is too long");
}

}  // namespace clr
