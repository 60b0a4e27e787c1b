// Creating memory, and the host's direct access to it.

#include <cstring>

#include "replay/os/this_process.hpp"
#include "replay/run/worker/executor.hpp"
#include "trace/text.hpp"

namespace clr::worker {
namespace {

constexpr uint64_t page_size = 4096;
constexpr uint64_t from_host = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Flags that forbid the host access change no result, and would keep experiments from looking at the memory.
cl_mem_flags open_to_host(uint64_t flags) {
  return flags & ~uint64_t{CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY};
}

void CL_CALLBACK free_storage(cl_mem, void* storage) { delete static_cast<std::shared_ptr<void>*>(storage); }

cl_image_desc description_of(const CreateImage& image, cl_mem parent) {
  cl_image_desc description{};
  description.image_type = image.type;
  description.image_width = image.extent[0];
  description.image_height = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : image.extent[1];
  description.image_depth = image.type == CL_MEM_OBJECT_IMAGE3D ? image.extent[2] : 1;
  if (image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) description.image_array_size = image.extent[1];
  if (image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) description.image_array_size = image.extent[2];
  if ((image.flags & from_host) != 0 || parent != nullptr) {
    description.image_row_pitch = image.row_pitch;
    description.image_slice_pitch = image.slice_pitch;
  }
  description.buffer = parent;
  return description;
}

cl_command_queue private_queue(auto& context, cl_device_id device) {
  auto& [handle, queue] = context;
  constexpr cl_command_queue_properties plain = 0;
  if (!queue) queue = own(CLR_CREATE(clCreateCommandQueue, handle.get(), device, plain), api.clReleaseCommandQueue);
  return queue.get();
}

}  // namespace

bool Executor::Memory::host_can_touch() const {
  if (!allocation) return host.base != nullptr;
  return allocation->kind == AllocationKind::svm ? (allocation->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0
                                                 : allocation->kind != AllocationKind::usm_device;
}

void Executor::keep_memory(Id id, Memory memory, cl_mem handle, uint64_t flags, std::shared_ptr<void> storage) {
  memory.handle = own(handle, api.clReleaseMemObject);
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) {
    memory.host = {};
  } else if (storage) {
    // Where that is refused, as it is under Wine, the storage stays for as long as the worker does.
    api.clSetMemObjectDestructorCallback(handle, free_storage, new std::shared_ptr<void>(std::move(storage)));
  }
  memories_[id] = std::move(memory);
}

void Executor::run(const CreateBuffer& command) {
  Memory memory{contexts_.at(command.context), nullptr, command.size};
  std::shared_ptr<void> storage;
  if (command.backing.memory != 0) {
    memory.host = {memories_.at(command.backing.memory).host.base + command.backing.offset, command.size};
  } else if ((command.flags & from_host) != 0) {
    storage = os::zeroed_memory(command.size + page_size);
    memory.host = {static_cast<uint8_t*>(storage.get()) + command.page_offset % page_size, command.size};
    load_upload(memory.host, 0);
  }
  cl_mem handle = CLR_CREATE(clCreateBuffer, memory.context->handle.get(), open_to_host(command.flags), command.size,
                             memory.host.base);
  keep_memory(command.id, std::move(memory), handle, command.flags, std::move(storage));
}

void Executor::run(const CreateSubBuffer& command) {
  const Memory& parent = memories_.at(command.parent);
  const cl_buffer_region region{command.origin, command.size};
  cl_mem handle = CLR_CREATE(clCreateSubBuffer, parent.handle.get(), open_to_host(command.flags),
                             cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &region);
  memories_[command.id] = {parent.context, own(handle, api.clReleaseMemObject), command.size};
}

void Executor::run(const CreateImage& command) {
  const Rows rows = image_rows(command);
  Memory memory{contexts_.at(command.context), nullptr, rows.packed_size(), command};
  std::shared_ptr<void> storage;
  if ((command.flags & from_host) != 0 && command.parent == 0) {
    // The driver reads pixels of the size that it takes the format to have, before that can be asked.
    const uint64_t pixels = rows.packed_size() / command.pixel_size;
    storage = os::zeroed_memory(std::max(rows.span() + rows.slice_pitch, pixels * largest_pixel));
    memory.host = {storage.get(), rows};
    load_upload(memory.host, 0);
  }
  const cl_image_format format{command.format.order, command.format.type};
  const cl_image_desc description =
      description_of(command, command.parent != 0 ? memories_.at(command.parent).handle.get() : nullptr);
  cl_int status = CL_SUCCESS;
  cl_mem handle = api.clCreateImage(memory.context->handle.get(), open_to_host(command.flags), &format, &description,
                                    memory.host.base, &status);
  if (status == CL_IMAGE_FORMAT_NOT_SUPPORTED)
    throw MissingFeature(formatted("the image format {} for this kind of access", format_name(command.format)));
  require_success(status, "clCreateImage");
  if (query_value<size_t>(query_of(api.clGetImageInfo, handle), CL_IMAGE_ELEMENT_SIZE) != command.pixel_size) {
    throw MissingFeature(
        formatted("the image format {} with pixels of {} bytes", format_name(command.format), command.pixel_size));
  }
  keep_memory(command.id, std::move(memory), handle, command.flags, std::move(storage));
}

void Executor::run(const CreatePipe& command) {
  const ContextRef& context = contexts_.at(command.context);
  cl_mem handle =
      CLR_CREATE(clCreatePipe, context->handle.get(), command.flags, command.packet_size, command.packets, nullptr);
  memories_[command.id] = {context, own(handle, api.clReleaseMemObject)};
}

void Executor::run(const Allocate& command) {
  const ContextRef& context = contexts_.at(command.context);
  cl_context handle = context->handle.get();
  void* pointer = nullptr;
  if (command.kind == AllocationKind::svm) {
    pointer = api.clSVMAlloc(handle, command.flags, command.size, command.alignment);
    if (pointer == nullptr) throw Refusal{"clSVMAlloc returned no memory"};
  } else if (command.kind == AllocationKind::usm_host) {
    const char* name = "clHostMemAllocINTEL";
    pointer = create(name, extension<clHostMemAllocINTEL_fn>(name), handle, nullptr, command.size, command.alignment);
  } else {
    const char* name = command.kind == AllocationKind::usm_device ? "clDeviceMemAllocINTEL" : "clSharedMemAllocINTEL";
    pointer = create(name, extension<clDeviceMemAllocINTEL_fn>(name), handle, device_.device, nullptr, command.size,
                     command.alignment);
  }
  memories_[command.id] = {context, nullptr, command.size, std::nullopt, command, {pointer, command.size}};
  relocation_.add(command.address, pointer, command.size);
}

void Executor::run(const EnqueueFree& command) {
  std::vector<void*> pointers;
  for (const Id id : command.memories) {
    Memory& memory = memories_.at(id);
    if (!memory.allocation || memory.freed) continue;
    memory.freed = true;
    relocation_.remove(memory.allocation->address);
    pointers.push_back(memory.host.base);
  }
  if (pointers.empty()) return run(Migrate{command.on});
  enqueue(command.on, [&](const Ordering& on, Job&) {
    CLR_CALL(clEnqueueSVMFree, on.queue, static_cast<cl_uint>(pointers.size()), pointers.data(), nullptr, nullptr,
             on.count, on.list, on.event);
  });
}

void Executor::run(const Prefill& command) {
  const Memory& memory = memories_.at(command.memory);
  const Ordering on{private_queue(*memory.context, device_.device), CL_TRUE, 0, nullptr, nullptr};
  // Plain writes, because fills are among the commands that drivers get wrong or lack.
  constexpr uint64_t largest_piece = 4U << 20;
  const Bytes& pattern = command.pattern;
  const uint64_t piece =
      memory.image ? memory.size : std::min(memory.size, largest_piece / pattern.size() * pattern.size());
  Bytes data(piece);
  const uint64_t first = std::min<uint64_t>(piece, pattern.size());
  std::copy_n(pattern.begin(), first, data.begin());
  for (uint64_t filled = first; filled < piece; filled *= 2)
    std::memcpy(&data[filled], data.data(), std::min(filled, piece - filled));
  for (uint64_t at = 0; at < memory.size; at += piece) {
    const Shape shape = memory.image ? Shape{memory.image->extent} : Shape::linear(std::min(piece, memory.size - at));
    transfer(Direction::write, on, {command.memory, {at, 0, 0}}, shape, {}, data.data());
    channel_.tick();
  }
  CLR_CALL(clFinish, on.queue);
}

void Executor::run(const HostStore& command) {
  HostRegion region;
  if (const auto mapping = mappings_.find(command.memory); mapping != mappings_.end()) {
    jobs_.wait({mapping->second.job});
    region = mapping->second.region;
  } else if (const Memory& memory = memories_.at(command.memory); memory.host_can_touch()) {
    region = memory.host;
  }
  if (region.base == nullptr || !step_->upload)
    throw Error("the trace is damaged: the host stores to memory that it cannot reach");
  const Bytes data = read_blob(*step_->upload, chunks_);
  uint64_t used = 0;
  for (const Range& range : command.ranges) {
    Bytes piece = copy_bytes(&data[used], range.size());
    relocate_upload(piece, range.begin);
    region.copy_in(range.begin, piece);
    used += range.size();
  }
}

void Executor::run(const HostLoad& command) {
  const Memory& memory = memories_.at(command.memory);
  const auto [begin, end] = command.range;
  if (memory.allocation) {
    if (!memory.host_can_touch()) throw Error("the trace is damaged: the host loads from memory that it cannot reach");
    return readback_of({memory.host.base + begin, end - begin}, begin)();
  }
  // This driver may keep a copy of the host pointer, so the results are fetched with a call.
  jobs_.drain();
  jobs_.working_on(step_->number);
  const std::shared_ptr<void> results = os::zeroed_memory(end - begin, os::Density::full);
  const Ordering on{private_queue(*memory.context, device_.device), CL_TRUE, 0, nullptr, nullptr};
  const Shape shape = memory.image ? Shape{memory.image->extent} : Shape::linear(end - begin);
  transfer(Direction::read, on, {command.memory, {begin, 0, 0}}, shape, {}, results.get());
  readback_of({results.get(), end - begin}, begin)();
}

}  // namespace clr::worker
