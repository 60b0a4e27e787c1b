#pragma once

// What a call names as host memory may be the device's: OpenCL lets SVM and USM stand for any host pointer. The layer
// must not read such memory, and a transfer to or from it is really a copy on the device.

#include "layer/device_work.hpp"

namespace clr::layer {

enum class Direction : uint8_t { upload, download };

using Driver = std::function<cl_int(const EnqueueArgs&)>;

/// Whether the driver knows the address as memory of a device, though the layer did not see it allocated.
bool is_foreign_allocation(const Context* context, const void* pointer);
bool is_foreign_allocation(cl_command_queue queue, const void* pointer);

/// Submits the transfer and returns its status, unless `host` is ordinary memory.
std::optional<cl_int> transfer_on_device(const EnqueueArgs& enqueue_args, Direction direction, const Side& device,
                                         const Shape& shape, const HostRegion& host, const Driver& driver);
/// Submits a transfer that the trace cannot describe, as a gap. `target` is what it writes, if that is known.
cl_int flag_transfer(const EnqueueArgs& enqueue_args, const MemoryRef& target, const Driver& driver);

}  // namespace clr::layer
