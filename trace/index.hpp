#pragma once

#include "trace/container.hpp"

namespace clr {

/// What an index says of one frame: enough to find it, and to know whether it is wanted.
struct IndexEntry {
  FrameKind kind = FrameKind::records;
  uint32_t stored_size = 0;
  uint32_t commands = 0;
  CommandNumber oldest_annotated = 0;
  uint64_t key = 0;  ///< The low half of a chunk's name.

  static IndexEntry of(const FrameHeader& header) {
    return {header.kind, header.stored_size, header.counts.commands, header.refers_back, header.content.low};
  }
};

void put_index_entry(Bytes& index, const IndexEntry& entry);
/// Throws Error if there is no valid entry at the front of `index`.
IndexEntry take_index_entry(ByteSpan& index);

}  // namespace clr
