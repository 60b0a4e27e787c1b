#pragma once

#include <unordered_map>

#include "trace/blob.hpp"
#include "trace/container.hpp"
#include "trace/file.hpp"

namespace clr {

enum class Ending : uint8_t {
  complete,
  interrupted,  ///< The process died, or stopped recording. Everything up to then is here.
  truncated,    ///< The file has lost its end.
};

/// An opened trace: where its frames are, and their bytes. Damage throws Error, with the file and the offset.
class TraceFile final : public ChunkSource {
 public:
  struct RecordBlock {
    CommandNumber first_command = 0;
    CommandNumber oldest_annotated = 0;
    size_t frame = 0;  ///< One past the last frame means the journal.
  };

  explicit TraceFile(const std::string& path);

  const std::string& path() const { return file_.path(); }
  uint32_t version() const { return header_.version; }
  uint64_t size() const { return size_; }
  Ending ending() const { return ending_; }
  const std::vector<RecordBlock>& blocks() const { return blocks_; }
  Bytes read_block(size_t block) const;
  bool read_chunk(const Hash& name, Bytes& into) const override;
  /// Checks every frame, including those that a reader could skip.
  void verify() const;
  [[noreturn]] void damaged_block(size_t block, std::string_view what) const;

 private:
  struct PlacedFrame {
    FrameHeader header;
    uint64_t offset = 0;
  };

  void read_header();
  bool read_index();
  void recover();
  void walk_frames(uint64_t end);
  /// Nothing if the file ends inside the frame.
  std::optional<PlacedFrame> frame_at(uint64_t offset) const;
  void check(const PlacedFrame& frame) const;
  void add(const PlacedFrame& frame);
  Bytes stored_bytes(const PlacedFrame& frame) const;
  void unpack(const PlacedFrame& frame, Bytes& into) const;
  [[noreturn]] void damaged(uint64_t offset, std::string_view what) const;

  File file_;
  uint64_t size_;
  FileHeader header_;
  Ending ending_ = Ending::interrupted;
  std::vector<PlacedFrame> frames_;
  std::vector<RecordBlock> blocks_;
  std::unordered_map<Hash, size_t, HashHasher> chunks_;
  Bytes journal_;
  CommandNumber framed_commands_ = 0;
};

}  // namespace clr
