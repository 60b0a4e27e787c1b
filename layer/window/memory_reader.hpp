#pragma once

#include "layer/window/settling.hpp"

namespace clr::layer {

/// Thrown when a snapshot has to be given up for now.
struct SnapshotHindered {
  Obstacle obstacle;
};

/// Reads memory into the trace, through queues of its own and in bounded memory.
class MemoryReader {
 public:
  MemoryReader() = default;
  MemoryReader(const MemoryReader&) = delete;
  MemoryReader& operator=(const MemoryReader&) = delete;
  ~MemoryReader();

  /// Nothing if the driver refuses. Throws SnapshotHindered.
  std::optional<Blob> content_of(Memory& memory, const Place& place, const Shape& shape);

 private:
  /// Null if the driver refuses.
  const Queue* queue_for(const Memory& memory);
  std::optional<Blob> read(Memory& memory, const Place& place, const Shape& shape, uint64_t size);

  std::map<const Object*, Queue> queues_;  ///< By context.
  std::shared_ptr<Bytes> staging_ = std::make_shared<Bytes>();
};

}  // namespace clr::layer
