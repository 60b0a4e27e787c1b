#pragma once

#include "replay/compare/tolerance.hpp"
#include "replay/compare/type_choice.hpp"

namespace clr {

/// The two fills that show what kernels leave untouched.
inline constexpr uint8_t plain_fill = 0x00;
inline constexpr uint8_t poison_fill = 0xA5;

struct Data {
  const Blob* blob;
  const ChunkSource* chunks;
};

/// One read-back as one device returned it under each fill.
struct ProbedData {
  Data plain;
  Data poisoned;
};

struct Sample {
  uint64_t offset = 0;  ///< In the memory object.
  std::string place;    ///< "[12].x", or a pixel's coordinates.
  std::string type;
  std::string expected;
  std::string actual;
  uint64_t element = 0;
  uint32_t size = 1;              ///< Of the scalar.
  std::optional<Size3> position;  ///< x, y and channel, in a picture.
};

struct ValueMap;

struct ValueComparison {
  uint64_t values = 0;
  uint64_t different = 0;
  uint64_t close = 0;
  uint64_t close_to_zero = 0;  ///< Among the close ones.
  uint64_t excused = 0;        ///< They differ, but depend on something that the trace lacks.
  uint64_t outliers = 0;       ///< Among the close ones: they are not, but are few enough.
  uint64_t unwritten_bytes = 0;
  /// Some that differ may never have been written; only probes can tell.
  bool wants_probe = false;
  /// Some were left to kernels to write, so a dropped store could hide behind a value that equals the fill.
  bool has_unproven_bytes = false;
  /// The first that differs changes with what fresh memory holds, though something wrote it.
  bool depends_on_fill = false;
  /// The first that differs is written on some probed devices, and not on others.
  bool written_on_one_side = false;
  /// Among the different values, or else among the close ones.
  double largest_error = 0;
  std::optional<uint64_t> largest_ulp;
  /// The sum over all errors, as fractions of their types' ranges. Infinite unless all are of 8- or 16-bit integers.
  double squared_error = 0;
  std::optional<double> psnr;  ///< In dB, for a picture.
  Sample largest;
  std::vector<Sample> samples;  ///< The first few that differ.
  std::string element_type;
  LastWriter writer;
  /// For a page. Null unless one is wanted.
  std::shared_ptr<const ValueMap> map;
};

/// The largest magnitudes in data that both sides have alike, by its hash, so that a second comparison skips it.
using KnownScales = std::unordered_map<Hash, std::vector<double>, HashHasher>;

struct ReadbackPair {
  const Access& access;
  std::vector<Contents::Segment> segments;
  Data expected;
  Data actual;
  std::vector<ProbedData> probes;
  KnownScales* known_scales = nullptr;
  /// If set, it hears of each value that differs, with its offset in the data and its error.
  std::function<void(uint64_t, Scalar, double)> on_difference;
};

/// How far apart two values are. It is infinite if only one is a number, and zero if neither is.
double error_between(Scalar scalar, const uint8_t* first, const uint8_t* second);

/// Compares value by value, in bounded memory.
ValueComparison compare_values(const ReadbackPair& pair, TypeChoice& types, const Tolerance& tolerance);

/// The number is a rank, from the least to the most telling, which value_map.js shares.
/// A value is absent if it was not read, or no command could have written it.
enum class ValueState : uint8_t { absent = 0, unwritten = 1, equal = 2, excused = 3, close = 4, different = 5 };

struct JudgedValue {
  const ValueType& type;
  const Component& component;
  Scalar scalar;    ///< The component's, or a byte where only part of that is there.
  uint64_t offset;  ///< In the memory object.
  const uint8_t* expected;
  const uint8_t* actual;
  ValueState state;
};

/// The same comparison, showing how each value fares, in rising order.
void visit_values(const ReadbackPair& pair, TypeChoice& types, const Tolerance& tolerance,
                  const std::function<void(const JudgedValue&)>& visit);

}  // namespace clr
