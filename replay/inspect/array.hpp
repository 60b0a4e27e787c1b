#pragma once

// Some of a device's memory as an array of typed elements, and the files that hold one.

#include <ostream>

#include "replay/source/pixels.hpp"
#include "trace/image.hpp"

namespace clr {

struct Array {
  const Blob& blob;
  const ChunkSource& chunks;
  Footprint where;  ///< In the blob.
  ValueType type;
  /// In elements, the slowest axis first.
  std::vector<uint64_t> shape;

  /// Streams the elements, a whole number of them at a time.
  void for_each_batch(const std::function<void(ByteSpan)>& visit) const;
  /// "480x640 float4".
  std::string description() const;
};

/// NumPy's format. A vector's components are a last axis, a struct is a structured type, and padding is left out.
void write_npy(const Array& array, std::ostream& file);

struct ImagePicture {
  Bytes png;
  std::string remark;  ///< How values became shades, unless they are the stored ones.
};

/// Slices and layers stand one below another.
ImagePicture picture_of(const Array& pixels, uint64_t width, const PixelDecoder& decoder);

}  // namespace clr
