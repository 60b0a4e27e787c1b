#include "replay/state/chunk_pool.hpp"

#include <algorithm>
#include <unordered_set>

namespace clr {

bool ChunkPool::read_chunk(const Hash& name, Bytes& into) const {
  const auto found = chunks_.find(name);
  if (found == chunks_.end()) return trace_.read_chunk(name, into);
  into = found->second;
  return true;
}

void ChunkPool::add(const Hash& name, ByteSpan bytes) {
  if (chunks_.try_emplace(name, bytes.begin(), bytes.end()).second) added_bytes_ += bytes.size();
}

Blob ChunkPool::store(ByteSpan bytes) {
  return make_blob({bytes.data(), bytes.size()}, [this](size_t, ByteSpan chunk) {
    const Hash name = hash_of(chunk);
    add(name, chunk);
    return name;
  });
}

Blob ChunkPool::portable(const Blob& blob) const {
  if (std::ranges::none_of(blob.chunks, [&](const Hash& name) { return chunks_.contains(name); })) return blob;
  return {blob.size, read_blob(blob, *this), {}};
}

void ChunkPool::keep_only(const std::vector<const State*>& states) {
  constexpr uint64_t worth_collecting = uint64_t{64} << 20;
  if (added_bytes_ < worth_collecting) return;
  std::unordered_set<Hash, HashHasher> named;
  for (const State* state : states) {
    for (const auto& [root, blob] : *state) named.insert(blob.chunks.begin(), blob.chunks.end());
  }
  std::erase_if(chunks_, [&](const auto& chunk) { return !named.contains(chunk.first); });
  added_bytes_ = 0;
}

}  // namespace clr
