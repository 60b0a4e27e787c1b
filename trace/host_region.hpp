#pragma once

#include <algorithm>

#include "trace/types.hpp"

namespace clr {

/// Rows of bytes, laid out with pitches. Traces hold such data "packed": the rows end to end, without the padding,
/// which belongs to the application.
struct Rows {
  Size3 extent{};  ///< Bytes in a row, rows in a slice, slices.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;

  static Rows linear(uint64_t size) { return {{size, 1, 1}, size, size}; }
  /// A zero pitch means tight, as in OpenCL.
  static Rows pitched(const Size3& extent, uint64_t row_pitch, uint64_t slice_pitch);

  uint64_t packed_size() const { return extent[0] * extent[1] * extent[2]; }
  /// From the first byte to the end of the last row, which has no padding.
  uint64_t span() const { return packed_size() == 0 ? 0 : offset_of({extent[0], extent[1] - 1, extent[2] - 1}); }
  uint64_t offset_of(const Size3& at) const { return at[0] + at[1] * row_pitch + at[2] * slice_pitch; }
  bool contiguous() const { return span() == packed_size(); }

  /// Calls visit(pitched offset, packed offset, length) for each unbroken piece of a packed range.
  template <class Visit>
  void for_each_piece(Range packed, Visit&& visit) const {
    if (contiguous()) {
      if (packed.size() > 0) visit(packed.begin, packed.begin, packed.size());
      return;
    }
    for (uint64_t at = packed.begin; at < packed.end;) {
      const uint64_t row = at / extent[0];
      const uint64_t column = at % extent[0];
      const uint64_t length = std::min(extent[0] - column, packed.end - at);
      visit(offset_of({column, row % extent[1], row / extent[1]}), at, length);
      at += length;
    }
  }
};

/// Rows in this process's memory.
struct HostRegion {
  uint8_t* base = nullptr;
  Rows rows;

  HostRegion() = default;
  HostRegion(const void* first, const Rows& layout)
      : base(static_cast<uint8_t*>(const_cast<void*>(first))), rows(layout) {}
  HostRegion(const void* first, uint64_t size) : HostRegion(first, Rows::linear(size)) {}

  uint64_t size() const { return rows.packed_size(); }
  Range addresses() const;
  /// Whether a byte is in both; interleaved rows do not overlap.
  bool overlaps(const HostRegion& other) const;
  void copy_out(uint64_t packed_offset, std::span<uint8_t> to) const;
  void copy_in(uint64_t packed_offset, ByteSpan from) const;
  /// A packed range: in place if the region is contiguous, otherwise gathered into `scratch`.
  ByteSpan view(Range packed, Bytes& scratch) const;
};

}  // namespace clr
