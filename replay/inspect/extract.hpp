#pragma once

// Turns parts of a trace into files that other tools read.

#include "replay/compare/picture_shape.hpp"
#include "replay/os/output_folder.hpp"
#include "replay/run/run_trace.hpp"
#include "replay/source/source_files.hpp"
#include "trace/numbers.hpp"

namespace clr {

struct MemoryChoice {
  /// Numbers, names of arguments, or KERNEL.ARGUMENT. With none, everything is chosen.
  std::vector<std::string> objects;
  std::vector<TypeOverride> types;
  ShapeOptions shapes;
};

struct Moments {
  std::vector<NumberRange> before;
  std::vector<NumberRange> after;
};

struct Extraction {
  const OpenTrace& trace;
  OutputFolder& folder;
  Remarks& remarks;
};

/// With their includes and options, and the logs of the recorded builds.
void extract_sources(const Extraction& job);
/// `results` is the trace itself, or a run of it.
void extract_readbacks(const Extraction& job, const TraceFile& results, const ChunkSource& chunks,
                       const MemoryChoice& choice);
/// Replays up to the launches, and writes their arguments or the chosen memory.
void extract_launches(const Extraction& job, const Configuration& device, double timeout, const Moments& moments,
                      const MemoryChoice& choice);
/// Builds every program on the device, and writes its binary and its log.
void extract_binaries(const Extraction& job, const Configuration& device, double timeout);

}  // namespace clr
