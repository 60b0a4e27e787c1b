#pragma once

#include "trace/error.hpp"
#include "trace/journal.hpp"
#include "trace/packing.hpp"

namespace clr {

/// A part has no room for what was to be added. It still holds everything from before.
class PartIsFull : public Error {
 public:
  PartIsFull() : Error("the trace has reached its limit") {}
};

/// The layout of a trace that is being written: frames, an index after every few thousand of them, and beyond a hole
/// the journal, so that sealing gives its space back by truncation. The file is valid between any two instructions.
class FrameFile {
 public:
  struct Part {
    std::shared_ptr<File> file;
    uint64_t begin = 0;
    uint64_t size = 0;  ///< Zero for the only part, which has no limit.
  };

  /// What the part held before is lost.
  explicit FrameFile(Part part);

  const Part& part() const { return part_; }
  File& file() { return *part_.file; }
  /// For further frames, in a part with a limit.
  uint64_t room() const;
  void require_version(uint32_t version);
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
  uint64_t next_journal_offset(uint64_t needed);

  Part part_;
  uint32_t version_;
  std::optional<Journal> journal_;
  Bytes unindexed_;  ///< Entries for the frames since the last index.
  uint64_t last_index_ = 0;
  uint64_t frames_end_;
  uint64_t record_frames_ = 0;
};

}  // namespace clr
