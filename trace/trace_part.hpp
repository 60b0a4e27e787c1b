#pragma once

#include "trace/blob.hpp"
#include "trace/container.hpp"
#include "trace/os/file.hpp"

namespace clr {

struct IndexEntry;

struct RecordBlock {
  CommandNumber first_command = 0;
  CommandNumber oldest_annotated = 0;
  uint64_t offset = 0;  ///< Of its frame, or of the journal.
};

/// One header of a trace file, and the frames that follow it. Opening reads the indexes, and not the frames that they
/// list. Damage throws Error, with the file and the offset.
class TracePart {
 public:
  /// The file has to outlive it.
  TracePart(const File& file, uint64_t begin);

  const FileHeader& header() const { return header_; }
  Ending ending() const { return ending_; }
  const std::vector<RecordBlock>& blocks() const { return blocks_; }
  /// Without those in the journal.
  CommandNumber framed_commands() const { return framed_commands_; }
  bool has_records_in_journal() const { return !journal_.empty(); }
  Bytes read_block(size_t block) const;
  /// Nothing for the journal.
  std::optional<RecordCounts> counts_of(size_t block) const;
  bool read_chunk(const Hash& name, Bytes& into) const;
  void verify() const;
  [[noreturn]] void damaged(uint64_t offset, std::string_view what) const;

 private:
  struct PlacedFrame {
    FrameHeader header;
    uint64_t offset = 0;
  };

  struct PlacedChunk {
    uint64_t key = 0;  ///< The low half of its name.
    uint64_t offset = 0;
    auto operator<=>(const PlacedChunk&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.
  };

  const std::string& path() const { return file_.path(); }
  void read_header();
  void read_indexes(const PlacedFrame& last);
  void recover();
  void scan_frames(uint64_t end);
  /// Nothing if the file ends inside the frame.
  std::optional<PlacedFrame> frame_at(uint64_t offset) const;
  PlacedFrame listed_frame(uint64_t offset, FrameKind kind) const;
  void read_spool(Range spool);
  /// Advances `offset` past the frame.
  void add(const IndexEntry& entry, uint64_t& offset);
  void read_stored(const PlacedFrame& frame, std::span<uint8_t> into) const;
  void unpack(const PlacedFrame& frame, Bytes& into) const;

  const File& file_;
  uint64_t size_;
  uint64_t begin_;
  FileHeader header_;
  Ending ending_ = Ending::interrupted;
  std::vector<RecordBlock> blocks_;
  std::vector<PlacedChunk> chunks_;  ///< Sorted.
  Bytes journal_;
  uint64_t frames_end_;
  Range spool_;
  CommandNumber framed_commands_ = 0;
};

}  // namespace clr
