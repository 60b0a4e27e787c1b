// The only file that is compiled for AVX2. It includes nothing with inline functions that another file might share.

#if defined(__x86_64__)

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clr {

void hash_with_avx2(const void* bytes, size_t size, uint64_t& low, uint64_t& high) {
  const XXH128_hash_t hash = XXH3_128bits(bytes, size);
  low = hash.low64;
  high = hash.high64;
}

}  // namespace clr

#endif
