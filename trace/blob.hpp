#pragma once

#include <functional>

#include "trace/hash.hpp"
#include "trace/host_region.hpp"

namespace clr {

inline constexpr uint64_t chunk_size = uint64_t{128} << 10;
/// Up to this size, data is cheaper inside its record than in a chunk of its own.
inline constexpr uint64_t largest_inline_blob = 4096;

/// Bulk data: either `bytes` itself, or the names of chunks of `chunk_size` bytes (the last may be shorter).
struct Blob {
  uint64_t size = 0;
  Bytes bytes;
  std::vector<Hash> chunks;
  CLR_FIELDS(size, bytes, chunks)

  static Blob holding(ByteSpan data) { return {data.size(), {data.begin(), data.end()}, {}}; }
  bool well_formed() const;
  bool operator==(const Blob&) const = default;
};

/// Somewhere that chunks are kept.
class ChunkSource {
 public:
  virtual ~ChunkSource() = default;
  /// Returns false if the chunk is not here, and throws if it is damaged.
  virtual bool read_chunk(const Hash& name, Bytes& into) const = 0;
};

/// Several sources, asked in turn.
class ChunkSources final : public ChunkSource {
 public:
  explicit ChunkSources(std::vector<const ChunkSource*> sources) : sources_(std::move(sources)) {}
  bool read_chunk(const Hash& name, Bytes& into) const override;

 private:
  std::vector<const ChunkSource*> sources_;
};

/// Cuts a region into a blob. `keep(index, bytes)` stores one chunk and returns its name.
Blob make_blob(const HostRegion& region, const std::function<Hash(size_t, ByteSpan)>& keep);
/// Copies part of a blob, starting `offset` bytes into it, until `into` is full.
void read_blob(const Blob& blob, const ChunkSource& source, uint64_t offset, const HostRegion& into);
Bytes read_blob(const Blob& blob, const ChunkSource& source);
std::string read_text(const Blob& blob, const ChunkSource& source);

/// Reads many small pieces of one blob without unpacking a chunk for each.
class BlobCursor {
 public:
  BlobCursor(const Blob& blob, const ChunkSource& source) : blob_(blob), source_(source) {}
  void read(uint64_t offset, const HostRegion& into);

 private:
  const Blob& blob_;
  const ChunkSource& source_;
  Bytes chunk_;
  uint64_t chunk_index_ = UINT64_MAX;
};

}  // namespace clr
