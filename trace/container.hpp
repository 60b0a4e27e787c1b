#pragma once

// The bytes of a trace file: a header, frames and, while it is being written, a spool and a journal. A flight recording
// has two such parts, which are written in turn.

#include <bit>

#include "trace/hash.hpp"

namespace clr {

static_assert(std::endian::native == std::endian::little, "headers are copied to and from the file as they are");

/// The one that is written. All earlier ones are read.
inline constexpr uint32_t format_version = 2;
inline constexpr std::array<uint8_t, 8> file_magic{0x89, 'C', 'L', 'T', 'R', '\r', '\n', 0x1a};
/// No frame unpacks to more than this, whatever its header says.
inline constexpr uint32_t largest_frame = 256U << 20;
/// Nor does an index, a frame that passes through a filter, or a frame of more than one record.
inline constexpr uint32_t largest_small_frame = 1U << 20;

/// Journals and parts start at multiples of this, which is one of every page size.
inline constexpr uint64_t part_alignment = 64U << 10;
inline constexpr uint64_t smallest_file_of_parts = 1U << 20;
inline constexpr uint64_t largest_file_of_parts = part_alignment * UINT32_MAX;

enum class Ending : uint8_t {
  complete,
  interrupted,  ///< The process died, or stopped recording. Everything up to then is here.
  truncated,    ///< The file has lost its end.
};

struct FileHeader {
  std::array<uint8_t, 8> magic = file_magic;
  uint32_t version = format_version;
  uint32_t ended = 0;  ///< 1 if the run ended in order.
  uint64_t journal_offset = 0;
  uint64_t index_offset = 0;
  uint32_t second_part = 0;
  uint32_t checksum = 0;

  /// Zero if the file has one part.
  uint64_t second_part_offset() const { return version > 1 ? second_part * part_alignment : 0; }
};

enum class FrameKind : uint8_t { records = 1, chunk = 2, index = 3 };
enum class Packing : uint8_t { stored, zstd, planes, record_differences, bit_slices };

/// A kind with the top bit set adds nothing that a reader needs, so a reader that does not know it goes on.
inline bool is_skippable(FrameKind kind) { return (static_cast<uint8_t>(kind) & 0x80) != 0; }

/// What a reader can know of a frame of records without unpacking it.
struct RecordCounts {
  uint32_t commands = 0;  ///< The records that take a number.
  uint32_t launches = 0;
  uint32_t notable = 0;  ///< The records that are not routine.
};

struct FrameHeader {
  FrameKind kind = FrameKind::records;
  Packing packing = Packing::stored;
  uint8_t stride = 0;  ///< With `order`, the filter of a frame packed as planes or bit slices.
  uint8_t order = 0;
  uint32_t stored_size = 0;
  uint32_t raw_size = 0;
  RecordCounts counts;
  Hash content;  ///< Of the raw bytes.
  /// For records, the lowest command that an annotation among them completes. For an index, the offset of the one
  /// before it. Zero if there is none.
  uint64_t refers_back = 0;
  uint32_t stored_checksum = 0;
  uint32_t checksum = 0;

  uint64_t size_in_file() const { return sizeof(FrameHeader) + stored_size; }
};

struct FramePlaces {
  uint64_t frames_end = 0;  ///< The frames before this offset are whole.
  uint64_t last_index = 0;  ///< The offset of one of the latest index frames, or zero.
  Range spool;              ///< Whole frames that come after those, and wait to be compressed and moved there.
};

/// Whatever is in force changes by one store, so that it is valid whenever the process dies.
struct JournalHeader {
  std::array<FramePlaces, 2> places;
  uint64_t current = 0;   ///< Which of them is in force.
  uint64_t sequence = 0;  ///< The journal's records come after this many record frames.
  uint64_t commit = 0;    ///< Their length in the low half, and their chained checksum in the high half.
};

inline constexpr size_t journal_size = 256U << 10;
inline constexpr size_t journal_capacity = journal_size - sizeof(JournalHeader);

static_assert(sizeof(FileHeader) == 40 && sizeof(FrameHeader) == 56 && sizeof(JournalHeader) == 88);

template <class Plain>
ByteSpan raw_bytes(const Plain& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

template <class Plain>
std::span<uint8_t> writable_bytes(Plain& value) {
  return {reinterpret_cast<uint8_t*>(&value), sizeof value};
}

/// A header's last four bytes check the rest.
template <class Header>
uint32_t header_checksum(const Header& header) {
  return checksum_of(raw_bytes(header).first(sizeof header - sizeof header.checksum));
}

}  // namespace clr
