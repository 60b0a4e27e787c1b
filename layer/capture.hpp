#pragma once

// The bytes of transfers, captured at the moment when they are known to be the right ones.

#include <future>

#include "layer/destinations.hpp"
#include "layer/submission.hpp"

namespace clr::layer {

/// A read of the layer's own, into packed storage.
struct LayerRead {
  cl_command_queue queue;
  Memory& memory;
  const Place& place;
  const Shape& shape;
  void* into;
  size_t size;
  std::span<const cl_event> after;
};

/// It does not block, and it reads whatever the memory's flags allow the host.
cl_int enqueue_read(const LayerRead& read, cl_event* done);

/// Whether the bytes in `source` now might not be those that the device gets. Ask before issuing.
bool source_is_ambiguous(Submission& submission, const HostRegion& source);

/// Stores the source of a write. A large one whose call blocks is stored by another thread while the driver takes it.
class SourceCapture {
 public:
  /// Made before the write is issued. `is_final` says that the source cannot change any more.
  SourceCapture(const HostRegion& source, const MemoryRef& target, bool blocks, bool is_final);
  SourceCapture(const SourceCapture&) = delete;
  SourceCapture& operator=(const SourceCapture&) = delete;
  ~SourceCapture();

  /// After a successful issue.
  Blob take() { return early_.valid() ? early_.get() : store(source_); }

 private:
  HostRegion source_;
  std::future<Blob> early_;
};

/// After a successful issue: reads part of `memory` into the layer's own storage, right behind the submission and
/// without waiting, and records it as a payload of `command`. For an ambiguous source only this tells what arrived.
void enqueue_layer_read(Submission& submission, const MemoryRef& memory, const Place& place, const Shape& shape,
                        CommandNumber command, PayloadRole role);

/// After a successful issue: records the destination's bytes as the read-back once they have arrived.
void capture_readback(Submission& submission, const std::shared_ptr<Destination>& destination);

/// For a write that does not block: the host must leave its source alone until it learns of the completion. If the
/// source no longer holds `data` then, the driver may have taken either, and the upload becomes provisional.
void watch_source(Submission& submission, const HostRegion& source, Blob data);

}  // namespace clr::layer
