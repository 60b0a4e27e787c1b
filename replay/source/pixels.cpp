#include "replay/source/pixels.hpp"

#include <algorithm>

#include "trace/opencl.hpp"

namespace clr {
namespace {

/// By channel order, from CL_R on.
constexpr std::array<std::string_view, 20> stored_channels{"R",    "A",   "RG",   "RA",   "RGB",  "RGBA", "BGRA",
                                                           "ARGB", "I",   "L",    "Rx",   "RGx",  "RGBx", "D",
                                                           "",     "RGB", "RGBx", "RGBA", "BGRA", "ABGR"};

struct PackedPixel {
  uint32_t type;
  uint32_t size;
  std::string_view channels;
  std::array<uint32_t, 4> shifts;
  std::array<uint32_t, 4> widths;
};

constexpr std::array<PackedPixel, 4> packings{{{CL_UNORM_SHORT_565, 2, "RGB", {11, 5, 0}, {5, 6, 5}},
                                               {CL_UNORM_SHORT_555, 2, "RGB", {10, 5, 0}, {5, 5, 5}},
                                               {CL_UNORM_INT_101010, 4, "RGB", {20, 10, 0}, {10, 10, 10}},
                                               {CL_UNORM_INT_101010_2, 4, "RGBA", {22, 12, 2, 0}, {10, 10, 10, 2}}}};

}  // namespace

std::optional<PixelDecoder> PixelDecoder::of(const ImageFormat& format, uint32_t pixel_size) {
  if (format.order - CL_R >= stored_channels.size()) return std::nullopt;
  PixelDecoder decoder;
  if (const auto* packed = std::ranges::find(packings, format.type, &PackedPixel::type); packed != packings.end()) {
    decoder.channels_ = packed->channels;
    decoder.scalar_ = {ScalarKind::unsigned_normalized, packed->size / 2};
    decoder.packing_ = format.type;
    return pixel_size == packed->size ? std::optional(decoder) : std::nullopt;
  }
  if (format.type < CL_SNORM_INT8 || format.type > CL_FLOAT) return std::nullopt;
  decoder.channels_ = stored_channels[format.order - CL_R];
  decoder.scalar_ = pixel_type(format, pixel_size).components[0].scalar;
  // Drivers differ in whether the x takes room.
  if (decoder.channels_.ends_with('x') && pixel_size == (decoder.channels_.size() - 1) * decoder.scalar_.size)
    decoder.channels_.remove_suffix(1);
  const bool fits = pixel_size != 0 && pixel_size == decoder.channels_.size() * decoder.scalar_.size;
  return fits ? std::optional(decoder) : std::nullopt;
}

double PixelDecoder::channel(const uint8_t* pixel, size_t index) const {
  if (is_packed()) {
    const PackedPixel& packed = *std::ranges::find(packings, packing_, &PackedPixel::type);
    const uint64_t word = Scalar{ScalarKind::unsigned_integer, packed.size}.bits(pixel);
    const uint64_t largest = (uint64_t{1} << packed.widths[index]) - 1;
    return static_cast<double>(word >> packed.shifts[index] & largest) / static_cast<double>(largest);
  }
  const double value = scalar_.value(pixel + index * scalar_.size);
  const double steps = scalar_.size == 1 ? 256 : 65536;
  if (scalar_.kind == ScalarKind::unsigned_normalized) return value / (steps - 1);
  return scalar_.kind == ScalarKind::signed_normalized ? std::max(-1.0, value / (steps / 2 - 1)) : value;
}

PixelDecoder::Colour PixelDecoder::colour(const uint8_t* pixel) const {
  Colour colour{0, 0, 0, 1};
  for (size_t index = 0; index < channels_.size(); ++index) {
    const char name = channels_[index];
    const double value = channel(pixel, index);
    if (name == 'I' || name == 'L') return {value, value, value, name == 'I' ? value : 1};
    if (name != 'x') colour[name == 'D' ? 0 : std::string_view("RGBA").find(name)] = value;
  }
  return colour;
}

ValueType defined_pixel_type(const ImageFormat& format, uint32_t pixel_size) {
  ValueType type = pixel_type(format, pixel_size);
  const std::optional<PixelDecoder> decoder = PixelDecoder::of(format, pixel_size);
  if (decoder && decoder->is_packed()) {
    for (const uint32_t width : std::ranges::find(packings, format.type, &PackedPixel::type)->widths) {
      uint32_t& packing = type.components[0].scalar.packing;
      if (width != 0) packing = packing << 8 | width;
    }
  } else if (decoder && decoder->channels().ends_with('x')) {
    type.components.pop_back();
  }
  return type;
}

uint64_t packed_distance(Scalar scalar, const uint8_t* first, const uint8_t* second) {
  uint64_t most = 0;
  for (uint32_t widths = scalar.packing, shift = 0; widths != 0; shift += widths & 0xff, widths >>= 8) {
    const uint64_t mask = (uint64_t{1} << (widths & 0xff)) - 1;
    const auto [low, high] = std::minmax({scalar.bits(first) >> shift & mask, scalar.bits(second) >> shift & mask});
    most = std::max(most, high - low);
  }
  return most;
}

}  // namespace clr
