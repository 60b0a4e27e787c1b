#pragma once

#include "trace/commands.hpp"

namespace clr {

/// Four floats.
inline constexpr uint32_t largest_pixel = 16;

/// The rows of part of an image in memory with the given pitches. The layers of a 1D array step by the slice pitch.
Rows image_rows(const CreateImage& image, const Size3& pixels, uint64_t row_pitch, uint64_t slice_pitch);
/// The whole image, as the pitches given at its creation lay it out.
Rows image_rows(const CreateImage& image);
/// The rows of a transfer's host side. `image` is null unless the device side is an image.
Rows host_rows(const CreateImage* image, const Shape& shape, const HostPitch& pitch);

/// Where a transfer lies within its memory object. Images count as packed.
struct Footprint {
  uint64_t offset = 0;
  Rows rows;

  Range bounds() const { return {offset, offset + rows.span()}; }
};

/// `pixel_size` is that of the other side, where a buffer is copied to or from an image.
Footprint footprint(const CreateImage* image, const Place& place, const Shape& shape, uint32_t pixel_size = 1);

std::string format_name(const ImageFormat& format);

}  // namespace clr
