#pragma once

// The bytes of a trace file: a header, frames, and then an index or, while it is being written, a journal.

#include <bit>

#include "trace/hash.hpp"

namespace clr {

static_assert(std::endian::native == std::endian::little, "headers are copied to and from the file as they are");

inline constexpr uint32_t format_version = 1;
inline constexpr std::array<uint8_t, 8> file_magic{0x89, 'C', 'L', 'T', 'R', '\r', '\n', 0x1a};
/// No frame unpacks to more than this, whatever its header says.
inline constexpr uint32_t largest_frame = 256U << 20;

struct FileHeader {
  std::array<uint8_t, 8> magic = file_magic;
  uint32_t version = format_version;
  uint32_t ended = 0;  ///< 1 if the run ended in order.
  uint64_t journal_offset = 0;
  uint64_t index_offset = 0;
  uint32_t reserved = 0;
  uint32_t checksum = 0;
};

enum class FrameKind : uint8_t { records = 1, chunk = 2, index = 3 };
enum class Packing : uint8_t { stored, zstd, shuffled_zstd };

struct FrameHeader {
  FrameKind kind = FrameKind::records;
  Packing packing = Packing::stored;
  uint16_t reserved = 0;
  uint32_t stored_size = 0;
  uint32_t raw_size = 0;
  uint32_t commands = 0;               ///< How many of its records take a number.
  Hash content;                        ///< Of the raw bytes.
  CommandNumber oldest_annotated = 0;  ///< The lowest command that an annotation in it completes; zero if none.
  uint32_t stored_checksum = 0;
  uint32_t checksum = 0;
};

/// Each field is changed by one store, so that it is valid whenever the process dies.
struct JournalHeader {
  uint64_t frames_end = 0;  ///< The frames before this offset are whole.
  uint64_t sequence = 0;    ///< The journal's records come after this many record frames.
  uint64_t commit = 0;      ///< Their length in the low half, and their chained checksum in the high half.
};

inline constexpr size_t journal_size = 256U << 10;
inline constexpr size_t journal_capacity = journal_size - sizeof(JournalHeader);

static_assert(sizeof(FileHeader) == 40 && sizeof(FrameHeader) == 48 && sizeof(JournalHeader) == 24);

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

struct Frame {
  FrameHeader header;
  Bytes stored;
};

/// Compresses as far as is worthwhile, and fills in all of the header but `commands`, `oldest_annotated` and
/// `checksum`.
Frame pack_frame(FrameKind kind, Bytes raw);
bool stored_bytes_intact(const FrameHeader& header, ByteSpan stored);
/// Returns false if the frame is damaged.
bool unpack_frame(const FrameHeader& header, Bytes& stored, Bytes& raw);

}  // namespace clr
