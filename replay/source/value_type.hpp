#pragma once

#include <optional>

#include "trace/commands.hpp"

namespace clr {

enum class ScalarKind : uint8_t { signed_integer, unsigned_integer, floating, signed_normalized, unsigned_normalized };

struct Scalar {
  ScalarKind kind = ScalarKind::unsigned_integer;
  uint32_t size = 1;
  /// For a pixel whose channels are bit fields: their widths, a byte each, from bit 0 up. Higher bits are undefined.
  uint32_t packing = 0;

  bool is_signed() const { return kind == ScalarKind::signed_integer || kind == ScalarKind::signed_normalized; }
  bool is_integer() const { return kind == ScalarKind::signed_integer || kind == ScalarKind::unsigned_integer; }
  std::string name() const;
  /// Exact, but for 64-bit integers.
  double value(const uint8_t* bytes) const;
  uint64_t bits(const uint8_t* bytes) const;
  /// With as many digits as tell it from its neighbours.
  std::string text(const uint8_t* bytes) const;
  bool operator==(const Scalar&) const = default;
};

/// One scalar inside an element.
struct Component {
  uint64_t offset = 0;
  Scalar scalar;
  std::string path;        ///< ".velocity.y"; empty if the element is the scalar.
  uint32_t group = 0;      ///< Components of one group hold like quantities, and share a scale.
  bool in_vector = false;  ///< The path ends in a vector's component, not in a field of that name.
};

/// The layout of a buffer's elements. Bytes in no component are padding.
struct ValueType {
  std::string name;
  uint64_t size = 1;
  std::vector<Component> components;

  static ValueType bytes();
};

/// `count` scalars, of which three take the room of four.
ValueType vector_of(Scalar scalar, uint32_t count);
/// "float4", "unsigned int*". Nothing for any other name.
std::optional<ValueType> built_in_type(std::string_view name);
ValueType pixel_type(const ImageFormat& format, uint32_t pixel_size);

}  // namespace clr
