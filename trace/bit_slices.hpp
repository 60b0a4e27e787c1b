#pragma once

// A code for arrays of numbers that is several times as quick as zstd, and finds no repeats. Each number becomes its
// difference from the one before, and a bit that is zero in 32 neighbouring differences is left out of all of them.

#include "trace/planes.hpp"

namespace clr {

/// The code of so many bytes starts with this many, which say what is left out.
inline constexpr size_t size_of_slice_masks(size_t size) { return size / 32; }
inline constexpr size_t room_for_slices(size_t size) { return size + size_of_slice_masks(size) + sizeof(uint32_t); }

/// `scratch` has room for as many bytes as `raw`. Returns the size of the code.
size_t slice_bits(PlaneFilter filter, ByteSpan raw, uint8_t* code, uint8_t* scratch);
/// `scratch` has room for as many bytes as `raw`. Returns false if `code` is not that of so many bytes.
bool join_bit_slices(PlaneFilter filter, ByteSpan code, std::span<uint8_t> raw, uint8_t* scratch);

}  // namespace clr
