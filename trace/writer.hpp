#pragma once

#include <memory>

#include "trace/codec.hpp"
#include "trace/container.hpp"
#include "trace/os/file.hpp"
#include "trace/packing.hpp"
#include "trace/short_argument.hpp"

namespace clr {

/// Writes one trace, from any number of threads, in bounded memory. Whatever a call has added is in the file when the
/// call returns, so the process may be killed at any time, and a slow disk slows the callers down. After an Error the
/// file still holds everything added before it.
class Writer {
 public:
  /// `file` is empty, or holds just a header.
  explicit Writer(File file, Effort effort = Effort::usual);
  /// For a flight recording, whose file stays within `most_bytes`. It writes the first of the file's two parts, and
  /// throws PartIsFull at the end of that.
  Writer(File file, uint64_t most_bytes, Effort effort);
  ~Writer();

  /// Starts on the other part, which loses what it held.
  std::unique_ptr<Writer> start_other_part();
  /// How many more bytes fit into a part, once they are compressed. It grows as what was deferred is compressed.
  uint64_t room() const;
  /// Compresses what was deferred.
  void catch_up();
  /// Puts every record into a frame, so that the other part can continue this one. What was deferred stays as it is,
  /// since this part is the next to be dropped.
  void end_part();

  const std::string& path() const;
  /// Returns the number of the last command so far: the record's own, if it takes one.
  CommandNumber append(const Record& record);
  /// The same, for the calls that come by the million: nothing has to be copied into a Record first.
  CommandNumber append_command(const Command& command);
  void append_arguments(ArgumentRecords arguments);
  /// Stores the bytes for a record to refer to. They are hashed and compressed under no lock, with the help of any
  /// spare cores, and records can be appended while they are written.
  Blob store(const HostRegion& region);
  Hash store_chunk(ByteSpan bytes);
  /// Stores chunks of another trace. With the utmost effort, several threads read from `source` at once.
  void import(std::span<const Hash> names, const ChunkSource& source);
  void sync();
  /// Compresses what was deferred, writes the index and gives the journal's space back. Adding more opens the trace
  /// again. The file reads back as `interrupted` after any ending but `complete`.
  void seal(Ending ending);
  /// Whether a thread is in the middle of writing.
  bool is_busy();
  /// For a forked child: lets go of the file without touching it, or any lock.
  void abandon();

 private:
  class State;
  explicit Writer(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace clr
