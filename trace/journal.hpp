#pragma once

#include <optional>

#include "trace/container.hpp"
#include "trace/file.hpp"

namespace clr {

/// The records that are not yet in a frame, kept in a mapped part of the trace file, beyond the frames. An append
/// costs a copy and no system call, and survives the death of the process at any instruction.
class Journal {
 public:
  /// Starts a journal at `offset`, with the records of `previous` if there is one.
  Journal(File& file, uint64_t offset, uint64_t frames_end, uint64_t sequence, const Journal* previous);

  uint64_t offset() const { return offset_; }
  ByteSpan records() const { return mapping_.bytes().subspan(sizeof(JournalHeader), length_); }
  bool fits(size_t size) const { return size <= journal_capacity - length_; }
  void append(ByteSpan record);
  void set_frames_end(uint64_t end);
  /// Empties the journal once its records are in a frame.
  void restart(uint64_t sequence);

 private:
  JournalHeader& header() const { return *reinterpret_cast<JournalHeader*>(mapping_.bytes().data()); }
  void commit();

  File::Mapping mapping_;
  uint64_t offset_;
  uint32_t length_ = 0;
  uint32_t checksum_ = 0;
};

struct RecoveredJournal {
  JournalHeader header;
  Bytes records;
  bool intact = false;
};

/// Nothing if the file ends before the journal's records do.
std::optional<RecoveredJournal> recover_journal(const File& file, uint64_t offset);

}  // namespace clr
