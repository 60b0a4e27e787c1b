#pragma once

#include "trace/types.hpp"

namespace clr {

struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  uint32_t channels = 1;  ///< 1 is grey, 2 grey and alpha, 3 RGB, 4 RGBA.
  uint32_t depth = 8;     ///< Bits in a sample: 8 or 16.
  /// Row by row from the top, without padding. 16-bit samples are little-endian.
  Bytes samples;
};

/// The bytes of a PNG file that holds exactly these samples. Throws Error if there can be no such file.
Bytes encode_png(const Picture& picture);

}  // namespace clr
