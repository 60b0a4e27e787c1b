// A program of its own: it counts the NaNs and infinities in some memory, where that memory is.

uint4 clr_matches(uint4 words, uint4 mask) { return as_uint4((words & mask) == mask & mask != 0) & 1; }

// A value is not finite if all bits of its exponent are set. For each piece of sixteen bytes in a period, `masks` has
// the exponents in the words' upper halves, and then those in their lower halves.
__kernel void clr_count_not_finite(__global uint* counts, uint slot, __global const uint4* data, ulong size, uint share,
                                   __global const uint4* masks, uint period) {
  ulong first = get_global_id(0) * share;
  ulong end = min(first + share, size / 16);
  uint4 found = 0;
  if (period == 1 && !any(masks[1] != 0)) {
    uint4 mask = masks[0];
    for (ulong at = first; at < end; ++at) found += clr_matches(data[at], mask);
  } else {
    for (ulong at = first; at < end; ++at)
      found += clr_matches(data[at], masks[2 * (at % period)]) + clr_matches(data[at], masks[2 * (at % period) + 1]);
  }
  if (first == 0) {
    union {
      uint4 words;
      uchar bytes[16];
    } last = {(uint4)0};
    for (uint at = 0; at < size % 16; ++at) last.bytes[at] = ((__global const uchar*)data)[size / 16 * 16 + at];
    uint place = 2 * (uint)(size / 16 % period);
    found += clr_matches(last.words, masks[place]) + clr_matches(last.words, masks[place + 1]);
  }
  uint sum = found.x + found.y + found.z + found.w;
  if (sum != 0) atomic_add(counts + slot, sum);
}
