#pragma once

#include "trace/types.hpp"

namespace clr {

/// XXH3-128 of some bytes: the name under which they are stored.
struct Hash {
  uint64_t low = 0;
  uint64_t high = 0;
  bool operator==(const Hash&) const = default;
};

struct HashHasher {
  size_t operator()(const Hash& hash) const { return hash.low; }
};

Hash hash_of(ByteSpan bytes);
/// The low 32 bits of XXH3-64.
uint32_t checksum_of(ByteSpan bytes, uint64_t seed = 0);

}  // namespace clr
