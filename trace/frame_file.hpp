#pragma once

#include "trace/blob.hpp"
#include "trace/error.hpp"
#include "trace/journal.hpp"
#include "trace/packing.hpp"

namespace clr {

/// A part has no room for what was to be added. It still holds everything from before.
class PartIsFull : public Error {
 public:
  PartIsFull() : Error("the trace has reached its limit") {}
};

/// The layout of a trace that is being written: frames with an index after every few thousand of them, and then, each
/// beyond a hole, the spool and the journal. Sealing gives the space of those two back by truncation. The spool is a
/// queue of frames, which the others grow into as it is emptied. The file is valid between any two instructions.
class FrameFile {
 public:
  struct Part {
    std::shared_ptr<File> file;
    uint64_t begin = 0;
    uint64_t size = 0;  ///< Zero for the only part, which has no limit.
  };
  enum class Lane : uint8_t { in_place, spool };

  /// There is always room to take this much out of the spool at once.
  static constexpr uint64_t largest_move = 9U << 20;

  /// What the part held before is lost.
  explicit FrameFile(Part part);

  const Part& part() const { return part_; }
  File& file() { return *part_.file; }
  /// For further frames, in a part with a limit, if those in the spool were not to compress.
  uint64_t room() const;
  /// Whether the spool can grow by so much before the part ends.
  bool can_spool(uint64_t bytes) const;
  /// Null once the file is sealed, until room is made again.
  Journal* journal() { return journal_ ? &*journal_ : nullptr; }
  const FramePlaces& places() const { return places_; }
  /// Whether room cannot be made until the spool has been emptied.
  bool is_blocked(const FrameBatch& batch, Lane lane) const;
  bool has_room(const FrameBatch& batch, Lane lane) const;
  /// May move the journal, so nothing may be appending to it.
  void make_room(const FrameBatch& batch, Lane lane);
  /// There has to be room. A frame of records stands for those in the journal, which is emptied. It may not overtake
  /// the frames in the spool.
  void write(const FrameBatch& batch, Lane lane);
  /// Writes the batches in place of the first `size` bytes of the spool, whose frames they hold.
  void unspool(std::span<const FrameBatch> batches, uint64_t size);
  /// Follows each of those two. It is apart, so that either of them has happened wholly or not at all.
  void write_index_if_due();
  /// The spool has to be empty.
  void seal(Ending ending);

 private:
  uint64_t last_journal_offset() const { return part_.begin + part_.size - journal_size; }
  uint64_t end_in_place(const FrameBatch& batch) const;
  uint64_t room_needed(const FrameBatch& batch, Lane lane) const;
  Range spool_to_extend() const;
  void write_frames(uint64_t offset, const FrameBatch& batch, Lane lane);
  void write_header(FileHeader header);
  void put_in_place(std::span<const FrameBatch> batches, Range spool);
  void write_index();
  uint64_t next_journal_offset(uint64_t needed);

  Part part_;
  std::optional<Journal> journal_;
  FramePlaces places_;
  Bytes unindexed_;  ///< Entries for the frames since the last index.
  uint64_t record_frames_ = 0;
  uint64_t spooled_frames_ = 0;
  uint64_t furthest_spool_end_ = 0;
  std::array<uint64_t, 2> allocated_ends_{};  ///< By lane.
};

}  // namespace clr
