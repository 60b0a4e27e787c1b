#include "replay/text/png.hpp"

#include <png.h>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

void append_png_bytes(png_structp png, png_bytep data, size_t size) {
  auto& file = *static_cast<Bytes*>(png_get_io_ptr(png));
  file.insert(file.end(), data, data + size);
}

/// libpng leaves by longjmp, so nothing here may need a destructor.
bool write_png(png_structp png, png_infop info, const Picture& picture, Bytes& file) {
  constexpr std::array colours{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB, PNG_COLOR_TYPE_RGBA};
  if (setjmp(png_jmpbuf(png)) != 0) return false;
  png_set_write_fn(png, &file, append_png_bytes, [](png_structp) {});
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_set_IHDR(png, info, picture.width, picture.height, static_cast<int>(picture.depth), colours[picture.channels - 1],
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  png_set_swap(png);
  const size_t row_size = picture.samples.size() / picture.height;
  for (size_t row = 0; row < picture.height; ++row) png_write_row(png, &picture.samples[row * row_size]);
  png_write_end(png, nullptr);
  return true;
}

}  // namespace

Bytes encode_png(const Picture& picture) {
  const uint64_t size = uint64_t{picture.width} * picture.height * picture.channels * (picture.depth / 8);
  const bool possible = size > 0 && size == picture.samples.size() && picture.channels <= 4 &&
                        (picture.depth == 8 || picture.depth == 16);
  png_structp png = png_create_write_struct(
      PNG_LIBPNG_VER_STRING, nullptr, [](png_structp failed, png_const_charp) { png_longjmp(failed, 1); },
      [](png_structp, png_const_charp) {});
  png_infop info = png_create_info_struct(png);
  Bytes file;
  const bool written = possible && info != nullptr && write_png(png, info, picture, file);
  png_destroy_write_struct(&png, &info);
  if (!written) throw Error(formatted("cannot make a PNG of {} by {} pixels", picture.width, picture.height));
  return file;
}

}  // namespace clr
