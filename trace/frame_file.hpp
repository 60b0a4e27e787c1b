#pragma once

#include "trace/journal.hpp"
#include "trace/packing.hpp"

namespace clr {

/// The layout of a trace that is being written: frames, an index after every few thousand of them, and beyond a hole
/// the journal, so that sealing gives its space back by truncation. The file is valid between any two instructions.
class FrameFile {
 public:
  /// `file` is empty, or holds just a header.
  explicit FrameFile(File file);

  File& file() { return file_; }
  /// Null once the file is sealed, until room is made again.
  Journal* journal() { return journal_ ? &*journal_ : nullptr; }
  bool has_room(const FrameBatch& batch) const;
  /// May move the journal, so nothing may be appending to it.
  void make_room(const FrameBatch& batch);
  /// There has to be room. A frame of records stands for those in the journal, which is emptied.
  void write(const FrameBatch& batch);
  void seal(Ending ending);

 private:
  uint64_t room_needed(const FrameBatch& batch) const;
  void write_header(FileHeader header);
  void write_index();

  File file_;
  std::optional<Journal> journal_;
  Bytes unindexed_;  ///< Entries for the frames since the last index.
  uint64_t last_index_ = 0;
  uint64_t frames_end_ = sizeof(FileHeader);
  uint64_t record_frames_ = 0;
};

}  // namespace clr
