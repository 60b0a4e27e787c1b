// NaNs and infinities in memory: counted on the device, and listed on the host.
#pragma once

#include "replay/source/value_type.hpp"
#include "replay/trials/batch.hpp"

namespace clr {

/// Where the floats are in some data.
struct FloatLayout {
  const ValueType* type = nullptr;  ///< Null if it has none.
  uint64_t base = 0;                ///< An offset at which an element starts.

  static FloatLayout of(const ValueType& type, uint64_t base);
  bool operator==(const FloatLayout&) const = default;
};

struct NotFinite {
  uint64_t offset = 0;
  Scalar scalar;
};

/// By rising offset. The data starts at `start` in what the layout describes, and the offsets count from the data.
std::vector<NotFinite> not_finite_in(ByteSpan data, const FloatLayout& layout, uint64_t start = 0);
/// Makes a float one.
void heal(Scalar scalar, uint8_t* bytes);

/// Adds counts of the values that are not finite to a batch, between its other work.
class NotFiniteCounter {
 public:
  /// There may be this many counts before the batch is sent.
  static constexpr size_t most_counts = 1U << 14;

  explicit NotFiniteCounter(Batch& batch) : batch_(batch) {}

  void add(const MemoryRef& root, const FloatLayout& layout);
  /// Sends the batch. The counts are in the order in which they were added, and none if the run has stopped.
  std::pair<Results, std::vector<uint32_t>> send(const State& before);

 private:
  Batch& batch_;
  uint32_t counts_ = 0;
  /// The masks of each layout that are on the device, with their period.
  std::map<std::pair<const ValueType*, uint64_t>, std::pair<MemoryRef, uint32_t>> masks_;
};

}  // namespace clr
