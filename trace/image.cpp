#include "trace/image.hpp"

#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// The constants are consecutive, from `first`.
std::string name_in(uint32_t value, uint32_t first, std::string_view names) {
  const std::vector<std::string> list = split(names, ' ');
  return value - first < list.size() ? "CL_" + list[value - first] : formatted("{:#x}", value);
}

}  // namespace

Rows image_rows(const CreateImage& image, const Size3& pixels, uint64_t row_pitch, uint64_t slice_pitch) {
  const Size3 extent{pixels[0] * image.pixel_size, pixels[1], pixels[2]};
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) {
    return Rows::pitched(extent, slice_pitch != 0 ? slice_pitch : row_pitch, 0);
  }
  return Rows::pitched(extent, row_pitch, slice_pitch);
}

Rows image_rows(const CreateImage& image) {
  return image_rows(image, image.extent, image.row_pitch, image.slice_pitch);
}

Rows host_rows(const CreateImage* image, const Shape& shape, const HostPitch& pitch) {
  return image != nullptr ? image_rows(*image, shape.extent, pitch.row, pitch.slice)
                          : Rows::pitched(shape.extent, pitch.row, pitch.slice);
}

Footprint footprint(const CreateImage* image, const Place& place, const Shape& shape, uint32_t pixel_size) {
  if (image != nullptr) {
    Rows rows = image_rows(*image, image->extent, 0, 0);
    rows.extent = {shape.extent[0] * image->pixel_size, shape.extent[1], shape.extent[2]};
    return {rows.offset_of({place.origin[0] * image->pixel_size, place.origin[1], place.origin[2]}), rows};
  }
  const Size3 extent{shape.extent[0] * pixel_size, shape.extent[1], shape.extent[2]};
  const Rows rows = Rows::pitched(extent, place.row_pitch, place.slice_pitch);
  return {rows.offset_of(place.origin), rows};
}

std::string format_name(const ImageFormat& format) {
  return name_in(format.order, CL_R,
                 "R A RG RA RGB RGBA BGRA ARGB INTENSITY LUMINANCE Rx RGx RGBx DEPTH DEPTH_STENCIL sRGB sRGBx sRGBA "
                 "sBGRA ABGR") +
         "/" +
         name_in(format.type, CL_SNORM_INT8,
                 "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 "
                 "SIGNED_INT8 SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT "
                 "UNORM_INT24 UNORM_INT_101010_2");
}

}  // namespace clr
