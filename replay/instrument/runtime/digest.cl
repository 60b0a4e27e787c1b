// A program of its own: it adds the digest of some memory to a log, so that outputs are compared where they are.

uint clr_mix(uint word, uint factor) {
  word = (word ^ word >> 16) * factor;
  word = (word ^ word >> 13) * 0xc2b2ae35;
  return word ^ word >> 16;
}

uint4 clr_mix4(uint4 words, uint factor) {
  words = (words ^ words >> 16) * factor;
  words = (words ^ words >> 13) * 0xc2b2ae35;
  return words ^ words >> 16;
}

uint clr_sum(uint4 words) { return words.x + words.y + words.z + words.w; }

// Each work-item takes `share` pieces of sixteen bytes, and the first also takes the bytes that are left over.
__kernel void clr_digest(__global uint* log, __global const uint4* data, ulong size, uint share, uint salt) {
  ulong first = get_global_id(0) * share;
  uint4 ordered = 0, also_ordered = 0, unordered = 0;
  for (ulong at = first; at < min(first + share, size / 16); ++at) {
    uint4 mixed = clr_mix4(data[at] + salt, 0x85ebca6b);
    uint4 factors = ((uint)at * 8 + (uint4)(1, 3, 5, 7)) * 0x9e3779b1;
    unordered += mixed;
    ordered += mixed * factors;
    also_ordered += clr_mix4(mixed ^ factors, 0x7feb352d);
  }
  for (ulong at = size / 16 * 16; first == 0 && at < size; ++at) {
    uint byte = ((__global const uchar*)data)[at];
    ordered.x += clr_mix(byte + 256 * (uint)at + salt, 0x85ebca6b);
    unordered.x += clr_mix(byte + salt, 0x7feb352d);
  }
  atomic_add(log + clr_log_digest, clr_sum(ordered));
  atomic_add(log + clr_log_digest + 1, clr_sum(also_ordered));
  atomic_add(log + clr_log_digest + 2, clr_sum(unordered));
}
