#pragma once

#include <cstring>

#include "trace/envelope.hpp"

namespace clr {

/// The records of some ShortArguments, end to end.
struct ArgumentRecords {
  ByteSpan bytes;
  uint32_t count = 0;
};

/// A SetArg that owns no memory, for the calls that come by the million.
struct ShortArgument {
  static constexpr size_t longest_value = 16;
  static constexpr size_t longest_record = 2 + 6 * longest_varint + longest_value;
  static_assert(longest_record - 2 < 0x80, "the length has to fit in one byte");

  Id kernel = 0;
  uint32_t index = 0;
  ArgKind kind = ArgKind::value;
  Id object = 0;
  uint64_t amount = 0;
  ByteSpan value;

  /// Writes the bytes that Encoder would give, at a fraction of the cost. Returns how many.
  size_t put(uint8_t* record) const {
    uint8_t* end = put_varint(put_varint(record + 2, kernel), index);
    *end++ = static_cast<uint8_t>(kind);
    end = put_varint(put_varint(end, object), amount);
    const size_t size = static_cast<size_t>(end - record) + put_value(end, value);
    record[0] = SetArg::record_kind;
    record[1] = static_cast<uint8_t>(size - 2);
    return size;
  }

  static size_t put_value(uint8_t* to, ByteSpan bytes) {
    to[0] = static_cast<uint8_t>(bytes.size());
    // A copy of a known size is one instruction.
    if (bytes.size() == 4) [[likely]] {
      std::memcpy(to + 1, bytes.data(), 4);
    } else {
      std::copy(bytes.begin(), bytes.end(), to + 1);
    }
    return 1 + bytes.size();
  }

  // These take what put() has written.

  /// Takes a record, and those after it that are seen at a glance to set the same argument. Returns the last of them.
  static ByteSpan take_last_alike(ByteSpan& records) {
    const size_t size = 2 + records[1];
    size_t end = size;
    if ((records[2] | records[3]) < 0x80) {
      while (end < records.size() && std::memcmp(&records[end], records.data(), 4) == 0) end += size;
    }
    const ByteSpan last = records.subspan(end - size, size);
    records = records.subspan(end);
    return last;
  }
  static void read(ByteSpan record, SetArg& into) {
    ByteSpan fields = record.subspan(2);
    into.kernel = take_varint(fields);
    into.index = static_cast<uint32_t>(take_varint(fields));
    into.kind = static_cast<ArgKind>(take_varint(fields));
    into.object = take_varint(fields);
    into.amount = take_varint(fields);
    into.value.assign(fields.begin() + 1, fields.end());
  }
};

}  // namespace clr
