#pragma once

#include <memory>
#include <unordered_map>

#include "trace/trace_part.hpp"

namespace clr {

/// Up to this size, checking all of a file takes no time to speak of.
inline constexpr uint64_t largest_always_verified = uint64_t{256} << 20;

/// An opened trace: its blocks of records, and its chunks. The two parts of a flight recording read as one stream, in
/// which the later part lacks its snapshot and has its commands renumbered. Damage throws Error.
class TraceFile final : public ChunkSource {
 public:
  explicit TraceFile(const std::string& path);

  const std::string& path() const { return file_->path(); }
  uint32_t version() const { return main_->header().version; }
  uint64_t size() const { return size_; }
  Ending ending() const { return ending_; }
  const std::vector<RecordBlock>& blocks() const { return sequel_ ? joined_blocks_ : main_->blocks(); }
  Bytes read_block(size_t block) const;
  /// Nothing unless the block is the whole of a frame.
  std::optional<RecordCounts> counts_of(size_t block) const;
  bool read_chunk(const Hash& name, Bytes& into) const override;
  /// Checks every frame, including those that a reader could skip.
  void verify() const;
  [[noreturn]] void damaged_block(size_t block, std::string_view what) const;

 private:
  struct SnapshotEnd {
    size_t block = 0;
    size_t offset = 0;  ///< Of the first byte after it, in that block.
    CommandNumber commands = 0;
    uint64_t part = 0;
    bool continues = false;
  };

  static std::optional<SnapshotEnd> snapshot_end_of(const TracePart& part);
  void join(std::unique_ptr<TracePart> other);
  CommandNumber renumbered(CommandNumber of_sequel) const;
  Bytes renumbered(ByteSpan records) const;

  std::unique_ptr<File> file_;
  uint64_t size_;
  std::unique_ptr<TracePart> main_;
  Ending ending_;
  std::unique_ptr<TracePart> sequel_;
  SnapshotEnd sequel_start_;
  std::vector<RecordBlock> joined_blocks_;
};

}  // namespace clr
