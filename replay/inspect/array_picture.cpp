#include <cmath>

#include "replay/inspect/array.hpp"
#include "replay/text/png.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// The values that become black and white.
struct ShadeRange {
  double black = 0;
  double white = 1;
  bool is_natural = true;
};

void for_each_colour(const Array& pixels, const PixelDecoder& decoder,
                     const std::function<void(const PixelDecoder::Colour&)>& visit) {
  pixels.for_each_batch([&](ByteSpan batch) {
    for (size_t at = 0; at < batch.size(); at += pixels.type.size) visit(decoder.colour(&batch[at]));
  });
}

ShadeRange shade_range(const Scalar& scalar, double lowest, double highest) {
  if (scalar.kind == ScalarKind::unsigned_normalized) return {};
  if (scalar.kind == ScalarKind::signed_normalized) return {.black = -1, .is_natural = false};
  if (scalar.kind == ScalarKind::unsigned_integer && scalar.size <= 2) return {0, scalar.size == 1 ? 255. : 65535.};
  if (lowest >= 0 && highest <= 1) return {};
  return {.black = lowest < highest ? lowest : std::min(lowest, 0.),
          .white = lowest < highest ? highest : std::max(highest, 0.),
          .is_natural = false};
}

}  // namespace

ImagePicture picture_of(const Array& pixels, uint64_t width, const PixelDecoder& decoder) {
  const std::string_view stored = decoder.channels();
  std::vector<size_t> shown{0, 1, 2};
  if (!contains(stored, "G")) shown = {stored == "A" ? 3U : 0U};
  double lowest = INFINITY;
  double highest = -INFINITY;
  bool is_visible = false;
  for_each_colour(pixels, decoder, [&](const PixelDecoder::Colour& colour) {
    is_visible |= colour[3] > 0;
    for (const size_t channel : shown) {
      if (!std::isfinite(colour[channel])) continue;
      lowest = std::min(lowest, colour[channel]);
      highest = std::max(highest, colour[channel]);
    }
  });
  const ShadeRange range = shade_range(decoder.scalar(), lowest, highest);
  // An alpha that is zero throughout, or on another scale, would only hide the picture.
  const bool has_alpha = stored.size() > 1 && contains(stored, "A");
  const bool keeps_alpha = has_alpha && is_visible && range.is_natural;
  if (keeps_alpha) shown.push_back(3);

  const uint64_t height = pixels.where.rows.packed_size() / pixels.type.size / width;
  Picture picture{static_cast<uint32_t>(width), static_cast<uint32_t>(height), static_cast<uint32_t>(shown.size()),
                  decoder.scalar().size == 1 ? 8U : 16U};
  const double brightest = picture.depth == 8 ? 255 : 65535;
  for_each_colour(pixels, decoder, [&](const PixelDecoder::Colour& colour) {
    for (const size_t channel : shown) {
      const double share = (colour[channel] - range.black) / (range.white - range.black);
      const long shade = std::isnan(share) ? 0 : std::lround(std::clamp(share, 0., 1.) * brightest);
      picture.samples.push_back(static_cast<uint8_t>(shade));
      if (picture.depth == 16) picture.samples.push_back(static_cast<uint8_t>(shade >> 8));
    }
  });
  std::string remark = range.is_natural ? "" : formatted(", black is {:g} and white {:g}", range.black, range.white);
  if (has_alpha && !keeps_alpha) remark += ", without alpha";
  return {encode_png(picture), remark};
}

}  // namespace clr
