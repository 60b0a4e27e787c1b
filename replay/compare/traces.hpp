#pragma once

#include "replay/compare/census.hpp"
#include "replay/compare/picture_shape.hpp"
#include "trace/trace_file.hpp"

namespace clr {

struct TraceView {
  const TraceFile* file;
  const ChunkSource* chunks;
};

/// The same trace run twice on one device, with each fill.
struct ProbeView {
  TraceView plain;
  TraceView poisoned;
  bool of_expected = false;  ///< Which side's trace it is, where the two are separate recordings.
};

struct CompareOptions {
  Tolerance tolerance;
  std::vector<TypeOverride> types;
  /// How many bytes a map of the values may take. Zero if none is wanted.
  uint64_t map_budget = 0;
  /// One side had inputs that the other lacks, so differences that depend on them prove nothing.
  bool excuses_gaps = false;
  ShapeOptions shapes;
  /// In how many of the last bytes that each side reads back NaNs and infinities are counted.
  uint64_t census_budget = 0;
};

/// A read-back that is not identical.
struct Mismatch {
  CommandNumber command = 0;
  std::string description;
  MemoryRef memory;
  uint64_t size = 0;
  ValueComparison values;
};

/// Read-backs that prove nothing, for one reason.
struct Unverified {
  std::string reason;
  CommandNumber first = 0;  ///< Zero if the actual side has none of them.
  uint64_t count = 0;
};

struct Comparison {
  uint64_t compared = 0;
  uint64_t different = 0;
  uint64_t close = 0;
  uint64_t unverified = 0;
  uint64_t excused = 0;  ///< Among the unverified: they differ, for a reason that the trace's gaps could explain.
  std::vector<Unverified> why_unverified;
  /// In all the read-backs that differ.
  uint64_t values_different = 0;
  double largest_error = 0;
  NotFiniteCount expected_not_finite;
  NotFiniteCount actual_not_finite;
  uint64_t outliers = 0;  ///< In those that are close.
  uint64_t unwritten_bytes = 0;
  bool wants_probe = false;
  bool has_unproven_bytes = false;
  std::optional<Mismatch> first;
  std::optional<Mismatch> least_close;
  /// A result that is the same on both sides, if a map is wanted and nothing differs.
  std::optional<Mismatch> example;
  /// Where two separate recordings stop doing the same thing; empty if they never do.
  std::string other_work;
  CommandNumber other_work_command = 0;
  std::vector<std::string> warnings;
  std::vector<std::string> idle_bounds;  ///< Warnings too, unless something else was compared within the tolerance.
};

/// Holds the read-backs of two traces against each other.
/// They are runs of one trace, unless `partners` names the expected read-back, counting from 0, for each actual one.
Comparison compare_traces(TraceView expected, TraceView actual, const std::vector<ProbeView>& probes,
                          const CompareOptions& options, const std::vector<size_t>* partners = nullptr);

}  // namespace clr
