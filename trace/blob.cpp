#include "trace/blob.hpp"

#include "trace/error.hpp"

namespace clr {

bool Blob::well_formed() const {
  if (chunks.empty()) return bytes.size() == size;
  return bytes.empty() && size > 0 && (size - 1) / chunk_size + 1 == chunks.size();
}

bool ChunkSources::read_chunk(const Hash& name, Bytes& into) const {
  return std::any_of(sources_.begin(), sources_.end(),
                     [&](const ChunkSource* source) { return source->read_chunk(name, into); });
}

Blob make_blob(const HostRegion& region, const std::function<Hash(size_t, ByteSpan)>& keep) {
  Blob blob;
  blob.size = region.size();
  if (blob.size <= largest_inline_blob) {
    blob.bytes.resize(blob.size);
    region.copy_out(0, blob.bytes);
    return blob;
  }
  Bytes scratch;
  for (uint64_t at = 0; at < blob.size; at += chunk_size) {
    blob.chunks.push_back(keep(blob.chunks.size(), region.view({at, std::min(at + chunk_size, blob.size)}, scratch)));
  }
  return blob;
}

void BlobCursor::read(uint64_t offset, const HostRegion& into) {
  if (offset > blob_.size || into.size() > blob_.size - offset) {
    throw Error("the trace is damaged: a command's data is shorter than the command");
  }
  if (blob_.chunks.empty()) return into.copy_in(0, ByteSpan(blob_.bytes).subspan(offset, into.size()));
  for (uint64_t done = 0; done < into.size();) {
    const uint64_t index = (offset + done) / chunk_size;
    if (index != chunk_index_) {
      chunk_index_ = UINT64_MAX;
      const uint64_t expected_size = std::min(chunk_size, blob_.size - index * chunk_size);
      if (!source_.read_chunk(blob_.chunks[index], chunk_) || chunk_.size() != expected_size) {
        throw Error("the trace is damaged: a command refers to data that is not in the file");
      }
      chunk_index_ = index;
    }
    const uint64_t skip = (offset + done) % chunk_size;
    const uint64_t length = std::min(chunk_.size() - skip, into.size() - done);
    into.copy_in(done, ByteSpan(chunk_).subspan(skip, length));
    done += length;
  }
}

void read_blob(const Blob& blob, const ChunkSource& source, uint64_t offset, const HostRegion& into) {
  BlobCursor(blob, source).read(offset, into);
}

Bytes read_blob(const Blob& blob, const ChunkSource& source) {
  Bytes bytes(blob.size);
  read_blob(blob, source, 0, {bytes.data(), bytes.size()});
  return bytes;
}

std::string read_text(const Blob& blob, const ChunkSource& source) {
  return std::string(chars_of(read_blob(blob, source)));
}

}  // namespace clr
