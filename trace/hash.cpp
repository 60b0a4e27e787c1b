#include "trace/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clr {

Hash hash_of(ByteSpan bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

uint32_t checksum_of(ByteSpan bytes, uint64_t seed) {
  return static_cast<uint32_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

}  // namespace clr
