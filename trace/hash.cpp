#include "trace/hash.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clr {

void hash_with_avx2(const void* bytes, size_t size, uint64_t& low, uint64_t& high);

Hash hash_of(ByteSpan bytes) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) {
    Hash name;
    hash_with_avx2(bytes.data(), bytes.size(), name.low, name.high);
    return name;
  }
#endif
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

uint32_t checksum_of(ByteSpan bytes, uint64_t seed) {
  return static_cast<uint32_t>(XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed));
}

}  // namespace clr
