#pragma once

#include <mutex>
#include <unordered_map>

#include "trace/blob.hpp"
#include "trace/os/file.hpp"

namespace clr {

/// Frames of chunks end to end, as they have crossed a connection. One process appends to the file, and others may read
/// it meanwhile. Any thread may use it.
class ChunkFile final : public ChunkSource {
 public:
  explicit ChunkFile(File file) : file_(std::move(file)) {}

  bool has(const Hash& name) const { return place_of(name).has_value(); }
  void append(ByteSpan frame);
  bool read_chunk(const Hash& name, Bytes& into) const override;

 private:
  std::optional<uint64_t> place_of(const Hash& name) const;

  File file_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<Hash, uint64_t, HashHasher> places_;
  mutable uint64_t looked_through_ = 0;
  uint64_t size_ = 0;
};

}  // namespace clr
