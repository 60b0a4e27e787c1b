#pragma once

#include <atomic>
#include <optional>

#include "trace/container.hpp"
#include "trace/os/file.hpp"

namespace clr {

/// The records that are not yet in a frame, kept in a mapped part of the trace file, beyond the frames. An append
/// costs a copy and no system call, and survives the death of the process at any instruction.
class Journal {
 public:
  /// Starts a journal at `offset`, with the records of `previous` if there is one.
  Journal(File& file, uint64_t offset, uint64_t sequence, const Journal* previous);

  uint64_t offset() const { return offset_; }
  ByteSpan records() const { return mapping_.bytes().subspan(sizeof(JournalHeader), length_); }
  bool fits(size_t size) const { return size <= journal_capacity - length_; }
  void append(ByteSpan record);
  /// Arguments have no effect until another kind of record follows, so they enter the checksum only with that one.
  void append_arguments(ByteSpan records);
  /// Unlike the rest, this may run at the same time as append().
  void set_places(const FramePlaces& places);
  /// Empties the journal once its records are in a frame.
  void restart(uint64_t sequence);
  void sync() const { mapping_.sync(); }

 private:
  JournalHeader& header() const { return *reinterpret_cast<JournalHeader*>(mapping_.bytes().data()); }
  /// Earlier stores are in the file before this one is.
  static void publish(uint64_t& field, uint64_t value) {
    std::atomic_ref(field).store(value, std::memory_order_release);
  }
  void copy_in(ByteSpan records);
  void commit() { publish(header().commit, uint64_t{checksum_} << 32 | length_); }

  File::Mapping mapping_;
  uint64_t offset_;
  uint32_t length_ = 0;
  uint32_t checksummed_length_ = 0;
  uint32_t checksum_ = 0;
};

struct RecoveredJournal {
  FramePlaces places;
  uint64_t sequence = 0;
  Bytes records;
  size_t checksummed_size = 0;  ///< The arguments after this many bytes are under no checksum.
  bool intact = false;
};

/// Nothing if the file ends before the journal's records do.
std::optional<RecoveredJournal> recover_journal(const File& file, uint64_t offset, uint32_t version);

}  // namespace clr
