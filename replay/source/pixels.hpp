#pragma once

#include "replay/source/value_type.hpp"

namespace clr {

/// Turns the stored pixels of an image format into the values that a kernel reads from them.
class PixelDecoder {
 public:
  /// Red, green, blue and alpha.
  using Colour = std::array<double, 4>;

  /// Nothing for a format that is not in the OpenCL standard, or whose pixels are not of that size.
  static std::optional<PixelDecoder> of(const ImageFormat& format, uint32_t pixel_size);

  /// As read_imagef, read_imagei or read_imageui give it: normalized channels from 0 or -1 to 1, integers and floats as
  /// they are, an absent colour as 0 and an absent alpha as 1. sRGB stays encoded, which is what a screen wants.
  Colour colour(const uint8_t* pixel) const;

  /// The stored channels, in their order: "R", "BGRA"; I for intensity, L for luminance, D for depth, x for padding.
  std::string_view channels() const { return channels_; }
  /// How each channel is stored. For a packed format, the smallest whole type that would hold one.
  Scalar scalar() const { return scalar_; }
  /// The channels are bit fields of one word.
  bool is_packed() const { return packing_ != 0; }

 private:
  double channel(const uint8_t* pixel, size_t index) const;

  std::string_view channels_;
  Scalar scalar_;
  uint32_t packing_ = 0;  ///< The channel type, if it is a packed one.
};

/// As pixel_type(), but without what OpenCL leaves undefined: the x of a channel order, and a packed pixel's spare
/// bits.
ValueType defined_pixel_type(const ImageFormat& format, uint32_t pixel_size);
/// The most steps by which a channel of two packed pixels differs.
uint64_t packed_distance(Scalar scalar, const uint8_t* first, const uint8_t* second);

}  // namespace clr
