#pragma once

#include <map>
#include <unordered_map>

#include "trace/trace_file.hpp"

namespace clr {

/// The whole content of root memory objects, by id. One that is absent has not been written yet.
using State = std::map<Id, Blob>;

/// The chunks of a trace, and those that devices have returned since. It belongs to one thread.
class ChunkPool final : public ChunkSource {
 public:
  explicit ChunkPool(const TraceFile& trace) : trace_(trace) {}

  const TraceFile& trace() const { return trace_; }
  bool read_chunk(const Hash& name, Bytes& into) const override;
  void add(const Hash& name, ByteSpan bytes);
  Blob store(ByteSpan bytes);
  /// With the bytes inside, unless a worker can find them all in the trace.
  Blob portable(const Blob& blob) const;
  /// Lets go of what no state names, once there is enough of it to be worth the search.
  void keep_only(const std::vector<const State*>& states);

 private:
  const TraceFile& trace_;
  std::unordered_map<Hash, Bytes, HashHasher> chunks_;
  uint64_t added_bytes_ = 0;
};

}  // namespace clr
