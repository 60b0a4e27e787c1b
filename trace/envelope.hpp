#pragma once

// The numbers and the envelopes that records are stored in. What reads them trusts nothing, and throws Error.

#include <bit>

#include "trace/error.hpp"
#include "trace/records.hpp"

namespace clr {

inline constexpr size_t longest_varint = 10;
/// The format keeps the lower numbers for records that are not commands.
inline constexpr uint64_t first_command_kind = 10;

inline size_t varint_size(uint64_t value) { return (std::bit_width(value | 1) + 6) / 7; }

/// Returns the end of what it wrote.
inline uint8_t* put_varint(uint8_t* out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *out++ = static_cast<uint8_t>(value | 0x80);
  *out++ = static_cast<uint8_t>(value);
  return out;
}

[[noreturn]] void refuse_short_record();
uint64_t take_long_varint(ByteSpan& input);

inline ByteSpan take_bytes(ByteSpan& input, uint64_t count) {
  if (count > input.size()) refuse_short_record();
  const ByteSpan taken = input.first(count);
  input = input.subspan(count);
  return taken;
}

inline uint64_t take_varint(ByteSpan& input) {
  if (!input.empty() && input[0] < 0x80) return take_bytes(input, 1)[0];
  // Through a copy, so that the caller's span can stay in registers.
  ByteSpan rest = input;
  const uint64_t value = take_long_varint(rest);
  input = rest;
  return value;
}

struct Envelope {
  uint64_t kind = 0;
  ByteSpan body;
  ByteSpan whole;

  bool is_annotation() const {
    return kind == Payload::record_kind || kind == Outcome::record_kind || kind == Signature::record_kind;
  }
  bool is_command() const { return kind >= first_command_kind; }
  bool takes_number() const { return is_command() && kind != Await::record_kind; }
  /// What a loop of launches is made of.
  bool is_routine() const {
    return kind == SetArg::record_kind || kind == Launch::record_kind || kind == Release::record_kind ||
           kind == Flush::record_kind || kind == Finish::record_kind || kind == Wait::record_kind ||
           kind == Await::record_kind;
  }
  /// Every annotation starts with it.
  CommandNumber annotated_command() const {
    ByteSpan fields = body;
    return fields.empty() ? 0 : take_varint(fields);
  }
};

/// Takes one envelope off the front of `input` without decoding it.
inline Envelope take_envelope(ByteSpan& input) {
  const ByteSpan before = input;
  Envelope envelope;
  envelope.kind = take_varint(input);
  const uint64_t length = take_varint(input);
  envelope.body = take_bytes(input, length);
  envelope.whole = before.first(before.size() - input.size());
  return envelope;
}

}  // namespace clr
