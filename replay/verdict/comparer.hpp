#pragma once

#include "replay/compare/traces.hpp"
#include "replay/run/bench.hpp"

namespace clr {

/// Where two sets of results differ.
struct Difference {
  MemoryRef memory;
  ValueComparison values;

  /// "argument 0 (out), buffer 5".
  std::string place() const;
};

/// How two sets of results compare: the memory objects that differ, and those that are only close.
struct Differences {
  std::vector<Difference> different;
  std::vector<Difference> close;

  bool agree() const { return different.empty(); }
  std::optional<Difference> first() const { return agree() ? std::nullopt : std::optional(different[0]); }
};

/// Holds what two benches made of the same inputs against each other, as the types that the kernels give it.
class Comparer {
 public:
  Comparer(const ChunkSource& chunks, const CompareOptions& options)
      : chunks_(chunks), options_(options), types_(chunks, options.types), shapes_(options.shapes) {}

  /// Hears of a value that differs: its memory, its offset in the data, its type and its error.
  using OnDifference = std::function<void(const MemoryRef&, uint64_t, Scalar, double)>;

  /// The roots that the work wrote, and what it read back.
  Differences compare(std::span<const Work> works, const Results& expected, const Results& actual,
                      const OnDifference& on_difference = nullptr);
  Differences compare(const Work& work, const Results& expected, const Results& actual) {
    return compare({&work, 1}, expected, actual);
  }
  /// What the steps read back, up to the first that differs.
  Differences compare(std::span<const Step> steps, const Results& expected, const Results& actual);
  /// One read-back, with what is known of how its bytes were written.
  Difference compare(const ReadbackPair& pair);

  TypeChoice& types() { return types_; }
  const ShapeChoice& shapes() const { return shapes_; }

 private:
  void add(const Access& access, const Contents& contents, const Blob& expected, const Blob& actual, Differences& to,
           const OnDifference& on_difference = nullptr);

  const ChunkSource& chunks_;
  const CompareOptions& options_;
  TypeChoice types_;
  ShapeChoice shapes_;
  KnownScales known_scales_;
};

}  // namespace clr
