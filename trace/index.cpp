#include "trace/index.hpp"

#include <cstring>

#include "trace/envelope.hpp"

namespace clr {
namespace {

uint32_t take_number_up_to(ByteSpan& index, uint32_t largest) {
  const uint64_t value = take_varint(index);
  if (value > largest) throw Error("a number in an index is out of range");
  return static_cast<uint32_t>(value);
}

}  // namespace

void put_index_entry(Bytes& index, const IndexEntry& entry) {
  std::array<uint8_t, 4 * longest_varint> bytes{};
  uint8_t* end = put_varint(put_varint(bytes.data(), static_cast<uint64_t>(entry.kind)), entry.stored_size);
  if (entry.kind == FrameKind::records) end = put_varint(put_varint(end, entry.commands), entry.oldest_annotated);
  index.insert(index.end(), bytes.data(), end);
  const ByteSpan key = raw_bytes(entry.key);
  if (entry.kind == FrameKind::chunk) index.insert(index.end(), key.begin(), key.end());
}

IndexEntry take_index_entry(ByteSpan& index) {
  IndexEntry entry;
  entry.kind = static_cast<FrameKind>(take_number_up_to(index, UINT8_MAX));
  entry.stored_size = take_number_up_to(index, largest_frame);
  if (entry.kind == FrameKind::records) {
    entry.commands = take_number_up_to(index, UINT32_MAX);
    entry.oldest_annotated = take_varint(index);
  } else if (entry.kind == FrameKind::chunk) {
    std::memcpy(&entry.key, take_bytes(index, sizeof entry.key).data(), sizeof entry.key);
  } else if (!is_skippable(entry.kind)) {
    throw Error("an index lists a frame of an unknown kind");
  }
  return entry;
}

}  // namespace clr
