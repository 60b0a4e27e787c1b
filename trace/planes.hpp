#pragma once

// A filter that makes arrays of numbers compress. Neighbours differ little, and their high bytes are much alike, so
// each element is replaced by its difference from the one before, and then all first bytes are put together, all
// second bytes, and so on. Differences are taken byte by byte, which needs no knowledge of the type.

#include "trace/types.hpp"

namespace clr {

struct PlaneFilter {
  uint8_t stride = 1;  ///< Bytes in an element: 1, 2, 4, 8 or 16.
  uint8_t order = 0;   ///< How often differences are taken: up to twice.

  bool valid() const;
  bool changes_nothing() const { return stride == 1 && order == 0; }
};

/// `planes` and `scratch` have room for as many bytes as `raw`.
void split_into_planes(PlaneFilter filter, ByteSpan raw, uint8_t* planes, uint8_t* scratch);
void join_planes(PlaneFilter filter, ByteSpan planes, uint8_t* raw);
/// The filter of order 1 or 2 that leaves the smallest differences in a few hundred bytes.
PlaneFilter smoothest_filter(ByteSpan sample);

}  // namespace clr
