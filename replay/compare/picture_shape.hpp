#pragma once

// Pictures that are kept in plain buffers.

#include "replay/compare/readback.hpp"

namespace clr {

struct PictureShape {
  uint64_t offset = 0;  ///< Of the first pixel, in the memory object.
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t pitch = 0;
  ValueType pixel;               ///< One to four channels of one scalar.
  uint64_t pixels_per_item = 0;  ///< Zero unless work-item (x, y) is known to have written so many of row y.

  uint64_t row_size() const { return width * pixel.size; }
  uint64_t end() const { return offset + (height - 1) * pitch + row_size(); }
  /// x, y and channel. Nothing for a byte beside the picture.
  std::optional<Size3> position_of(uint64_t byte) const;
  /// The image format that has such pixels, if there is one.
  std::optional<ImageFormat> format() const;
};

/// The user's --shape [WHAT=]WIDTHxHEIGHT[xCHANNELS][@PITCH].
struct ShapeOverride {
  std::string text;
  std::string subject;  ///< As for a type.
  uint64_t width = 0;
  uint64_t height = 0;
  uint64_t channels = 0;  ///< Zero, like the next, if it is not given.
  uint64_t pitch = 0;

  /// Throws Error.
  static ShapeOverride parse(const std::string& text);
};

/// Where a launch stores through one argument, in bytes.
struct StorePattern {
  uint64_t offset = 0;  ///< From where the argument points.
  uint64_t row_size = 0;
  uint64_t rows = 0;
  uint64_t pitch = 0;
  uint64_t item_size = 0;       ///< How much of a row one work-item stores.
  bool follows_launch = false;  ///< The rows are those of the launch, from left to right.
  Bytes sample;                 ///< Some whole rows of its result.
};

struct ShapeOptions {
  std::vector<ShapeOverride> overrides;
  /// It gives nothing unless the stores make rows. Without it, only the overrides count.
  std::function<std::optional<StorePattern>(const LastWriter&)> probe;
};

/// Decides which buffers are pictures.
class ShapeChoice {
 public:
  explicit ShapeChoice(ShapeOptions options) : options_(std::move(options)), used_(options_.overrides.size()) {}

  /// For bytes of that provenance and type. Throws Error if an override that names the memory does not fit it.
  std::optional<PictureShape> shape_of(const MemoryInfo& memory, const Provenance& provenance, const ValueType& type);
  /// For the bytes that a comparison shows first. It gives their samples positions, and the comparison its PSNR.
  std::optional<PictureShape> place(const ReadbackPair& pair, TypeChoice& types, ValueComparison& values);
  /// Notes which overrides are for this memory.
  const ShapeOverride* overridden(const MemoryInfo& memory, const Typing& typing);
  /// Of overrides that were for nothing.
  std::vector<std::string> warnings() const;

 private:
  ShapeOptions options_;
  std::vector<bool> used_;
};

/// That of the first difference, or else the largest rounding, or else the first that a kernel wrote. Null for none.
const Contents::Segment* shown_segment(const ReadbackPair& pair, const ValueComparison& values);

}  // namespace clr
