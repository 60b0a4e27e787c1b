#pragma once

#include <mutex>
#include <unordered_set>

#include "trace/codec.hpp"
#include "trace/journal.hpp"

namespace clr {

/// Writes one trace, from any number of threads. Whatever a call has added is in the file when the call returns, so
/// the process may be killed at any time. After an Error the file still holds everything added before it.
class Writer {
 public:
  /// `file` is empty.
  explicit Writer(File file);

  const std::string& path() const { return file_.path(); }
  /// Returns the number of the last command so far: the record's own, if it takes one.
  CommandNumber append(const Record& record);
  /// Stores the bytes for a record to refer to. Hashing and compression run outside the writer's lock.
  Blob store(const HostRegion& region);
  Hash store_chunk(ByteSpan bytes);
  /// Stores the chunks of a blob from another trace.
  void import(const Blob& blob, const ChunkSource& source);
  void sync();
  /// Writes the index and gives the journal's space back. Adding more opens the trace again.
  void seal(bool ended_in_order);
  /// For a forked child: lets go of the file without touching it, or any lock.
  void abandon() { file_.close(); }

 private:
  bool holds(const Hash& name);
  void write_file_header(uint64_t journal_offset, uint64_t index_offset, bool ended = false);
  void make_room(uint64_t frame_bytes);
  void write_frame(Frame frame);
  void write_records(ByteSpan records);

  std::mutex mutex_;
  File file_;
  Encoder encoder_;
  std::optional<Journal> journal_;
  std::vector<FrameHeader> frames_;
  std::unordered_set<Hash, HashHasher> chunks_;
  uint64_t frames_end_ = sizeof(FileHeader);
  uint64_t record_frames_ = 0;
  CommandNumber commands_ = 0;
  CommandNumber framed_commands_ = 0;
  CommandNumber oldest_annotated_ = 0;
};

}  // namespace clr
