#pragma once

#include "replay/compare/readback.hpp"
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
};

struct CompareOptions {
  Tolerance tolerance;
  std::vector<TypeOverride> types;
};

/// A read-back that is not identical.
struct Mismatch {
  CommandNumber command = 0;
  std::string description;
  MemoryRef memory;
  uint64_t size = 0;
  ValueComparison values;
};

struct Comparison {
  uint64_t compared = 0;
  uint64_t different = 0;
  uint64_t close = 0;
  uint64_t unverified = 0;
  uint64_t excused = 0;  ///< Among the unverified: they differ, for a reason that the trace's gaps could explain.
  uint64_t unwritten_bytes = 0;
  bool wants_probe = false;
  bool has_unproven_bytes = false;
  std::optional<Mismatch> first;
  std::optional<Mismatch> least_close;
  /// Where two separate recordings stop doing the same thing.
  std::string parting;
  CommandNumber parting_command = 0;
  std::vector<std::string> warnings;
};

/// Holds the read-backs of two traces against each other. With `excuse_gaps`, one side had inputs that the other lacks.
Comparison compare_traces(TraceView expected, TraceView actual, const std::vector<ProbeView>& probes,
                          const CompareOptions& options, bool excuse_gaps);

}  // namespace clr
