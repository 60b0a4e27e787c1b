// Creating and releasing buffers, images and pipes.

#include "layer/calls.hpp"
#include "layer/host_pointers.hpp"
#include "layer/output_file.hpp"
#include "layer/references.hpp"
#include "trace/image.hpp"

namespace clr::layer {
namespace {

constexpr uint64_t page_size = 4096;
constexpr cl_mem_flags host_data_flags = CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
constexpr cl_mem_flags device_access_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
constexpr cl_mem_flags host_access_flags = CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;

/// With these, the host pointer leads to a description of memory, and not to the data. The last is Xilinx's.
constexpr cl_mem_flags description_flags = CL_MEM_USE_GRALLOC_PTR_IMG | CL_MEM_EXT_HOST_PTR_QCOM | 1U << 31;
constexpr std::array<cl_channel_order, 3> planar_orders{CL_NV12_INTEL, CL_NV21_IMG, CL_YV12_IMG};

/// Whether the layer can take a new object's content from its host pointer.
bool is_plain_data(cl_context context, cl_mem_flags flags, const void* host) {
  if (host == nullptr) return true;
  const MemoryRef allocation = locate(host).memory;
  return (flags & description_flags) == 0 && !(allocation && allocation->allocation == AllocationKind::usm_device) &&
         !is_foreign_allocation(find<Context>(context).get(), host);
}

/// A replay leaves out every command that uses it.
cl_mem leave_unrecorded(cl_mem handle) {
  bind_handle(handle, std::make_shared<Memory>());
  flag_call();
  return handle;
}

void make_alias(Memory& alias, const MemoryRef& parent, uint64_t origin) {
  if (!parent) return;
  alias.parent = parent;
  // A snapshot reads the parent, and some drivers refuse its handle once the application has released it.
  alias.retains_parent = is_windowed && !parent->allocation && next.clRetainMemObject(parent->mem()) == CL_SUCCESS;
  alias.offset = parent->offset + origin;
  for (const cl_mem_flags group : {device_access_flags, host_access_flags}) {
    if ((alias.flags & group) == 0) alias.flags |= parent->flags & group;
  }
}

void record_creation(Memory& memory, const Command& command, const HostRegion& host) {
  if ((memory.flags & host_data_flags) == 0 || memory.parent) {
    emit(command);
    return;
  }
  Blob upload = store(host);
  emit_payload(emit(command), PayloadRole::upload, std::move(upload));
  if ((memory.flags & CL_MEM_USE_HOST_PTR) == 0) return;
  memory.host_pointer = host;
  if (options().host_stores == HostStores::ignore) {
    return note(NoteKind::warning,
                "--host-stores ignore was given, so the trace lacks any store that the application made to "
                "CL_MEM_USE_HOST_PTR memory without mapping it");
  }
  try {
    memory.watch = std::make_shared<HostWatch>(memory.id, host, HostWatch::Kind::host_pointer, memory.as_image());
  } catch (const std::bad_alloc&) {
    stop_recording("there is no memory for a copy of a CL_MEM_USE_HOST_PTR buffer");
  }
}

/// Properties import external memory, or are hints that change no result; the layer cannot tell which.
void flag_properties(cl_mem handle, const cl_mem_properties* properties) {
  if (handle != nullptr && properties != nullptr && properties[0] != 0) flag_call({id_of(find<Memory>(handle))});
}

cl_mem record_buffer(cl_mem handle, cl_context context, cl_mem_flags flags, size_t size, void* host) {
  if (handle == nullptr) return nullptr;
  const Located backing = (flags & CL_MEM_USE_HOST_PTR) != 0 ? locate(host) : Located();
  const bool is_view =
      backing.memory && size <= backing.memory->size - backing.offset && (flags & description_flags) == 0;
  if (!is_view && !is_plain_data(context, flags, host)) return leave_unrecorded(handle);
  if (is_windowed && host != nullptr) before_data(size);
  const auto buffer = adopt<Memory>(handle, find<Context>(context));
  buffer->flags = flags;
  buffer->size = size;
  CreateBuffer command{buffer->id, id_of(buffer->owner), flags, size};
  if ((flags & CL_MEM_USE_HOST_PTR) != 0)
    command.page_offset = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(host) % page_size);
  if (is_view) {
    command.backing = {backing.memory->id, backing.offset};
    make_alias(*buffer, backing.memory, backing.offset);
  }
  record_creation(*buffer, command, {host, size});
  return handle;
}

cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  return record_buffer(next.clCreateBuffer(context, flags, size, host, status), context, flags, size, host);
}

cl_mem create_buffer_with(decltype(next.clCreateBufferWithProperties) real, cl_context context,
                          const cl_mem_properties* properties, cl_mem_flags flags, size_t size, void* host,
                          cl_int* status) {
  cl_mem handle = record_buffer(real(context, properties, flags, size, host, status), context, flags, size, host);
  flag_properties(handle, properties);
  return handle;
}

cl_mem create_sub_buffer(cl_mem parent_handle, cl_mem_flags flags, cl_buffer_create_type type, const void* info,
                         cl_int* status) {
  cl_mem handle = next.clCreateSubBuffer(parent_handle, flags, type, info, status);
  if (handle == nullptr) return nullptr;
  const auto& region = *static_cast<const cl_buffer_region*>(info);
  const MemoryRef parent = find<Memory>(parent_handle);
  const auto buffer = adopt<Memory>(handle, parent);
  buffer->flags = flags;
  buffer->size = region.size;
  make_alias(*buffer, parent, region.origin);
  emit(CreateSubBuffer{buffer->id, id_of(parent), flags, region.origin, region.size});
  return handle;
}

Size3 extent_of(const cl_image_desc& description) {
  switch (description.image_type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return {description.image_width, description.image_array_size, 1};
    case CL_MEM_OBJECT_IMAGE2D: return {description.image_width, description.image_height, 1};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return {description.image_width, description.image_height, description.image_array_size};
    case CL_MEM_OBJECT_IMAGE3D: return {description.image_width, description.image_height, description.image_depth};
    default: return {description.image_width, 1, 1};
  }
}

cl_mem record_image(cl_mem handle, cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host) {
  if (handle == nullptr) return nullptr;
  const MemoryRef parent = find<Memory>(description->buffer);
  const auto pixel_size = query_value<size_t>(query_of(next.clGetImageInfo, handle), CL_IMAGE_ELEMENT_SIZE);
  // The trace describes an image as one array of pixels.
  const bool is_one_array = description->num_mip_levels <= 1 && description->num_samples == 0 && pixel_size != 0 &&
                            std::ranges::count(planar_orders, format->image_channel_order) == 0;
  if (!is_one_array || (description->buffer != nullptr && id_of(parent) == 0) || !is_plain_data(context, flags, host))
    return leave_unrecorded(handle);
  const Size3 extent = extent_of(*description);
  if (is_windowed && host != nullptr) before_data(extent[0] * extent[1] * extent[2] * pixel_size);
  const auto memory = adopt<Memory>(handle, find<Context>(context));
  const CreateImage image{memory->id,
                          id_of(memory->owner),
                          flags,
                          description->image_type,
                          {format->image_channel_order, format->image_channel_data_type},
                          static_cast<uint32_t>(pixel_size),
                          extent,
                          description->image_row_pitch,
                          description->image_slice_pitch,
                          id_of(parent)};
  memory->image = image;
  memory->flags = flags;
  memory->size = parent ? std::min(image_rows(image).span(), parent->size) : image_rows(image).packed_size();
  make_alias(*memory, parent, 0);
  record_creation(*memory, image, {host, image_rows(image)});
  return handle;
}

cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host, cl_int* status) {
  return record_image(next.clCreateImage(context, flags, format, description, host, status), context, flags, format,
                      description, host);
}

cl_mem create_image_with(cl_context context, const cl_mem_properties* properties, cl_mem_flags flags,
                         const cl_image_format* format, const cl_image_desc* description, void* host, cl_int* status) {
  cl_mem handle = next.clCreateImageWithProperties(context, properties, flags, format, description, host, status);
  flag_properties(record_image(handle, context, flags, format, description, host), properties);
  return handle;
}

cl_mem create_image_2d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t row_pitch, void* host, cl_int* status) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, width, height, 1, 0, row_pitch};
  return record_image(next.clCreateImage2D(context, flags, format, width, height, row_pitch, host, status), context,
                      flags, format, &description, host);
}

cl_mem create_image_3d(cl_context context, cl_mem_flags flags, const cl_image_format* format, size_t width,
                       size_t height, size_t depth, size_t row_pitch, size_t slice_pitch, void* host, cl_int* status) {
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch};
  cl_mem handle =
      next.clCreateImage3D(context, flags, format, width, height, depth, row_pitch, slice_pitch, host, status);
  return record_image(handle, context, flags, format, &description, host);
}

cl_mem create_pipe(cl_context context, cl_mem_flags flags, cl_uint packet_size, cl_uint packets,
                   const cl_pipe_properties* properties, cl_int* status) {
  cl_mem handle = next.clCreatePipe(context, flags, packet_size, packets, properties, status);
  if (handle == nullptr) return nullptr;
  const auto pipe = adopt<Memory>(handle, find<Context>(context));
  pipe->is_pipe = true;
  emit(CreatePipe{pipe->id, id_of(pipe->owner), flags, packet_size, packets});
  return handle;
}

}  // namespace

void wrap_memory_calls(cl_icd_dispatch& table, Extensions& extensions) {
  CLR_WRAP(table, clCreateBuffer, create_buffer);
  CLR_WRAP(table, clCreateBufferWithProperties, create_buffer_with);
  CLR_WRAP(table, clCreateSubBuffer, create_sub_buffer);
  CLR_WRAP(table, clCreateImage, create_image);
  CLR_WRAP(table, clCreateImageWithProperties, create_image_with);
  CLR_WRAP(table, clCreateImage2D, create_image_2d);
  CLR_WRAP(table, clCreateImage3D, create_image_3d);
  CLR_WRAP(table, clCreatePipe, create_pipe);
  CLR_WRAP(table, clRetainMemObject, record_retain<ObjectKind::memory, cl_mem>);
  CLR_WRAP(table, clReleaseMemObject, record_release<ObjectKind::memory, cl_mem>);
  add_extension<create_buffer_with>(extensions, "clCreateBufferWithPropertiesINTEL");
}

}  // namespace clr::layer
