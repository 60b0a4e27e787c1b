#pragma once

// The ways to compress a chunk, and the choice between them. Each leaves its result in the workspace's `packed`, and
// returns the size of that.

#include "trace/planes.hpp"
#include "trace/workspace.hpp"

namespace clr {

struct Method {
  PlaneFilter filter;
  int level = usual_level;
  bool joins_planes = false;
  bool slices_bits = false;

  /// Whether it takes about as long as writing the chunk to a file does.
  bool is_quick() const { return slices_bits || level == copying_level; }
};

/// Tries up to three filters on a sample.
Method choose_method(Workspace& work, ByteSpan raw);
/// Every filter is tried on the whole chunk, quickly, and the most promising ones again in earnest.
Method smallest_method(Workspace& work, ByteSpan raw);
size_t compress_with(Workspace& work, Method method, ByteSpan raw);

/// The two halves of a method that slices bits. The first leaves its code in the workspace's `sliced`.
ByteSpan slices_of(Workspace& work, PlaneFilter filter, ByteSpan raw);
size_t compress_slices(Workspace& work, ByteSpan code, size_t raw_size);

}  // namespace clr
