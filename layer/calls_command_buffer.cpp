// cl_khr_command_buffer. Each enqueue of a command buffer is recorded as the plain commands that it holds, one after
// another, so that the trace replays on drivers without the extension and its launches are numbered like any others.
// The types are spelt out here because they changed between the extension's revisions, and so between headers.

#include "layer/calls.hpp"
#include "layer/device_work.hpp"
#include "layer/references.hpp"

namespace clr::layer {
namespace {

using Handle = struct OpaqueCommandBuffer*;
using SyncPoint = cl_uint;

struct CommandBuffer : ObjectOf<ObjectKind::command_buffer> {
  cl_command_queue queue = nullptr;
  std::vector<DeviceWork> work;
  /// Each launch keeps the arguments that its kernel had when it was added.
  std::vector<std::shared_ptr<Kernel>> clones;
};

Handle create(Handle (*real)(cl_uint, const cl_command_queue*, const cl_properties*, cl_int*), cl_uint count,
              const cl_command_queue* queues, const cl_properties* properties, cl_int* status) {
  Handle handle = real(count, queues, properties, status);
  if (handle == nullptr) return nullptr;
  auto buffer = std::make_shared<CommandBuffer>();
  buffer->queue = queues[0];
  buffer->owner = find<Queue>(queues[0]);
  bind_handle(handle, buffer);
  return handle;
}

cl_int finalize(cl_int (*real)(Handle), Handle handle) { return real(handle); }

cl_int enqueue(cl_int (*real)(cl_uint, cl_command_queue*, Handle, cl_uint, const cl_event*, cl_event*),
               cl_uint queue_count, cl_command_queue* queues, Handle handle, cl_uint count, const cl_event* list,
               cl_event* event) {
  const auto buffer = find<CommandBuffer>(handle);
  if (!buffer) {
    const cl_int status = real(queue_count, queues, handle, count, list, event);
    if (status == CL_SUCCESS) flag_call();
    return status;
  }
  if (is_windowed && !buffer->clones.empty()) before_launches(buffer->clones.size());
  Submission submission({queue_count > 0 && queues != nullptr ? queues[0] : buffer->queue, count, list, event});
  std::vector<Command> commands;
  for (const DeviceWork& work : buffer->work) {
    work.announce(submission);
    commands.push_back(work.command);
  }
  if (submission.issue_all(std::move(commands), [&](const EnqueueArgs& on) {
        return real(queue_count, queues, handle, on.count, on.list, on.event);
      })) {
    note(NoteKind::warning, "command buffers are recorded as the plain commands that they hold, and replayed so");
  }
  return submission.finish();
}

DeviceWork copy_buffer(cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size) {
  return copy_work(Side::buffer(from, from_offset), Side::buffer(to, to_offset), Shape::linear(size));
}

DeviceWork copy_rect(cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin, const size_t* region,
                     size_t from_row, size_t from_slice, size_t to_row, size_t to_slice) {
  return copy_work(Side::corner(from, from_origin, from_row, from_slice), Side::corner(to, to_origin, to_row, to_slice),
                   Shape::rectangle(size3(region)));
}

DeviceWork copy_buffer_to_image(cl_mem from, cl_mem to, size_t offset, const size_t* origin, const size_t* region) {
  return copy_work(Side::buffer(from, offset), Side::corner(to, origin), {size3(region)});
}

DeviceWork copy_image(cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                      const size_t* region) {
  return copy_work(Side::corner(from, from_origin), Side::corner(to, to_origin), {size3(region)});
}

DeviceWork copy_image_to_buffer(cl_mem from, cl_mem to, const size_t* origin, const size_t* region, size_t offset) {
  return copy_work(Side::corner(from, origin), Side::buffer(to, offset), {size3(region)});
}

DeviceWork copy_shared(void* to, const void* from, size_t size) {
  return copy_work(Side::allocation(locate(from)), Side::allocation(locate(to)), Shape::linear(size));
}

DeviceWork fill_buffer(cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset, size_t size) {
  return fill_work(Side::buffer(buffer, offset), Shape::linear(size), pattern, pattern_size);
}

DeviceWork fill_shared(void* pointer, const void* pattern, size_t pattern_size, size_t size) {
  return fill_work(Side::allocation(locate(pointer)), Shape::linear(size), pattern, pattern_size);
}

DeviceWork barrier() { return {Migrate{}, {}}; }

DeviceWork launch(cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                  const size_t* local) {
  const Kernel* known = find_kernel(kernel);
  expose_to_launch(known);
  return launch_work(known, launch_of(known, dimensions, offset, global, local));
}

void add(Handle handle, cl_command_queue queue, DeviceWork work) {
  const auto buffer = find<CommandBuffer>(handle);
  if (!buffer) return;
  if (auto* launched = std::get_if<Launch>(&work.command)) {
    auto clone = std::make_shared<Kernel>();
    clone->id = new_id();
    emit(CloneKernel{
        clone->id, work.kernel != nullptr ? kernel_id_in(*work.kernel, queue != nullptr ? queue : buffer->queue) : 0});
    launched->kernel = clone->id;
    buffer->clones.push_back(std::move(clone));
  }
  buffer->work.push_back(std::move(work));
}

template <auto describe, class Describe, class... Properties>
struct Adder;

/// `Properties` is empty in the revisions before commands took any.
template <auto describe, class... Args, class... Properties>
struct Adder<describe, DeviceWork (*)(Args...), Properties...> {
  static cl_int record(cl_int (*real)(Handle, cl_command_queue, Properties..., Args..., cl_uint, const SyncPoint*,
                                      SyncPoint*, void*),
                       Handle handle, cl_command_queue queue, Properties... properties, Args... args, cl_uint count,
                       const SyncPoint* list, SyncPoint* point, void* mutable_handle) {
    const cl_int status = real(handle, queue, properties..., args..., count, list, point, mutable_handle);
    if (status == CL_SUCCESS) add(handle, queue, describe(args...));
    return status;
  }
};

/// Zero if none of the platform's devices tells.
cl_version revision_on(cl_platform_id platform) {
  std::array<cl_device_id, 16> devices{};
  if (platform == nullptr ||
      next.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, devices.size(), devices.data(), nullptr) != CL_SUCCESS)
    return 0;
  for (cl_device_id device : devices) {
    size_t size = 0;
    if (device == nullptr ||
        next.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, 0, nullptr, &size) != CL_SUCCESS)
      continue;
    std::vector<cl_name_version> versions(size / sizeof(cl_name_version));
    next.clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, size, versions.data(), nullptr);
    for (const cl_name_version& extension : versions) {
      if (std::string_view(extension.name) == "cl_khr_command_buffer") return extension.version;
    }
  }
  return 0;
}

template <auto describe>
void add_command(Extensions& extensions, const char* function) {
  extensions[function] = [function](void* real, cl_platform_id platform) -> void* {
    const cl_version revision = revision_on(platform);
    if (revision == 0) return nullptr;
    if (revision < CL_MAKE_VERSION(0, 9, 5))
      return ExtensionWrappers<Adder<describe, std::decay_t<decltype(describe)>>::record>::make(function, real);
    return ExtensionWrappers<Adder<describe, std::decay_t<decltype(describe)>, const cl_properties*>::record>::make(
        function, real);
  };
}

}  // namespace

void wrap_command_buffer_calls(Extensions& extensions) {
  add_extension<create>(extensions, "clCreateCommandBufferKHR");
  add_extension<finalize>(extensions, "clFinalizeCommandBufferKHR");
  add_extension<record_retain<ObjectKind::command_buffer, Handle>>(extensions, "clRetainCommandBufferKHR");
  add_extension<record_release<ObjectKind::command_buffer, Handle>>(extensions, "clReleaseCommandBufferKHR");
  add_extension<enqueue>(extensions, "clEnqueueCommandBufferKHR");
  add_extension<Adder<launch, decltype(&launch), const cl_properties*>::record>(extensions,
                                                                                "clCommandNDRangeKernelKHR");
  add_command<barrier>(extensions, "clCommandBarrierWithWaitListKHR");
  add_command<copy_buffer>(extensions, "clCommandCopyBufferKHR");
  add_command<copy_rect>(extensions, "clCommandCopyBufferRectKHR");
  add_command<copy_buffer_to_image>(extensions, "clCommandCopyBufferToImageKHR");
  add_command<copy_image>(extensions, "clCommandCopyImageKHR");
  add_command<copy_image_to_buffer>(extensions, "clCommandCopyImageToBufferKHR");
  add_command<copy_shared>(extensions, "clCommandSVMMemcpyKHR");
  add_command<fill_buffer>(extensions, "clCommandFillBufferKHR");
  add_command<fill_image_work>(extensions, "clCommandFillImageKHR");
  add_command<fill_shared>(extensions, "clCommandSVMMemFillKHR");
}

}  // namespace clr::layer
