// Programs that call functions which they fetch by name. The headers may be older than the extensions.

#include <array>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

using Handle = struct CommandBuffer*;
using Launch = cl_int (*)(Handle, cl_command_queue, const cl_properties*, cl_kernel, cl_uint, const size_t*,
                          const size_t*, const size_t*, cl_uint, const cl_uint*, cl_uint*, void*);
using Enqueue = cl_int (*)(cl_uint, cl_command_queue*, Handle, cl_uint, const cl_event*, cl_event*);

Handle new_command_buffer(const Fixture& host, const cl_properties* properties) {
  host.require_extension("cl_khr_command_buffer");
  return host.extension<Handle (*)(cl_uint, const cl_command_queue*, const cl_properties*, cl_int*)>(
      "clCreateCommandBufferKHR")(1, &host.queue, properties, Checked());
}

/// `Properties` is empty before revision 0.9.5 of the extension.
template <class... Properties>
void add_copy(const Fixture& host, Handle commands, cl_mem from, cl_mem to, cl_uint after) {
  using Copy = cl_int (*)(Handle, cl_command_queue, Properties..., cl_mem, cl_mem, size_t, size_t, size_t, cl_uint,
                          const cl_uint*, cl_uint*, void*);
  check(host.extension<Copy>("clCommandCopyBufferKHR")(commands, nullptr, Properties()..., from, to, 0, 0, bytes, 1,
                                                       &after, nullptr, nullptr));
}

cl_version extension_version(const Fixture& host, const std::string& name) {
  std::vector<cl_name_version> versions(256);
  check(clGetDeviceInfo(host.device, CL_DEVICE_EXTENSIONS_WITH_VERSION, versions.size() * sizeof versions[0],
                        versions.data(), nullptr));
  for (const cl_name_version& each : versions) {
    if (name == each.name) return each.version;
  }
  return 0;
}

}  // namespace

PROGRAM(command_buffer) {
  Handle commands = new_command_buffer(host, nullptr);
  cl_mem data = host.buffer_of(noise(count));
  cl_mem copy = host.buffer(bytes);
  cl_kernel kernel = host.bump(data);
  const size_t global = count;
  cl_uint launched = 0;
  check(host.extension<Launch>("clCommandNDRangeKernelKHR")(commands, nullptr, nullptr, kernel, 1, nullptr, &global,
                                                            nullptr, 0, nullptr, &launched, nullptr));
  const bool has_properties = extension_version(host, "cl_khr_command_buffer") >= CL_MAKE_VERSION(0, 9, 5);
  (has_properties ? add_copy<const cl_properties*> : add_copy<>)(host, commands, data, copy, launched);
  check(host.extension<cl_int (*)(Handle)>("clFinalizeCommandBufferKHR")(commands));
  // A launch keeps the arguments that it was added with, except in drivers of the early revisions.
  if (has_properties) with_arguments(kernel, copy);
  for (int round = 0; round < 2; ++round) {
    check(host.extension<Enqueue>("clEnqueueCommandBufferKHR")(0, nullptr, commands, 0, nullptr, nullptr));
    host.show(copy);
  }
}

PROGRAM(unknown_extension) {
  const auto limit_content = host.extension<cl_int (*)(cl_mem, cl_mem)>("clSetContentSizeBufferPoCL");
  cl_mem from = host.buffer_of(noise(count));
  check(limit_content(from, host.buffer_of(std::vector<cl_ulong>{16})));
  cl_mem to = host.buffer_of(Words(count));
  check(clEnqueueCopyBuffer(host.queue, from, to, 0, 0, bytes, 0, nullptr, nullptr));
  host.show(to);
}

// A launch of one work-item grows to many after its command buffer has been made.
PROGRAM(mutable_command_buffer) {
  struct Update {
    void* command;
    std::array<cl_uint, 3> argument_counts;
    cl_uint dimensions;
    std::array<const void*, 3> argument_lists;
    const size_t* offset;
    const size_t* global;
    const size_t* local;
  };
  constexpr std::array<cl_properties, 3> is_mutable{0x1293, 2, 0};
  constexpr std::array<cl_properties, 3> has_mutable_size{0x12b1, 2, 0};
  constexpr size_t one = 1;
  host.require_extension("cl_khr_command_buffer_mutable_dispatch");
  Handle commands = new_command_buffer(host, is_mutable.data());
  cl_mem data = host.buffer_of(noise(count));
  Update update{nullptr, {}, 1, {}, nullptr, &count, nullptr};
  check(host.extension<Launch>("clCommandNDRangeKernelKHR")(commands, nullptr, has_mutable_size.data(), host.bump(data),
                                                            1, nullptr, &one, &one, 0, nullptr, nullptr,
                                                            &update.command));
  check(host.extension<cl_int (*)(Handle)>("clFinalizeCommandBufferKHR")(commands));
  const cl_uint is_dispatch = 0;
  const Update* updates = &update;
  check(host.extension<cl_int (*)(Handle, cl_uint, const cl_uint*, const Update**)>("clUpdateMutableCommandsKHR")(
      commands, 1, &is_dispatch, &updates));
  check(host.extension<Enqueue>("clEnqueueCommandBufferKHR")(0, nullptr, commands, 0, nullptr, nullptr));
  host.show(data);
}

PROGRAM(device_address) {
  constexpr std::array<cl_mem_properties, 3> has_address{0x5000, CL_TRUE, 0};
  constexpr cl_mem_info address_query = 0x5001;
  host.require_extension("cl_ext_buffer_device_address");
  cl_mem out = clCreateBufferWithProperties(host.context, has_address.data(), CL_MEM_COPY_HOST_PTR, bytes,
                                            noise(count).data(), Checked());
  cl_ulong address = 0;
  check(clGetMemObjectInfo(out, address_query, sizeof address, &address, nullptr));
  cl_kernel kernel = host.unbound("bump");
  check(host.extension<cl_int (*)(cl_kernel, cl_uint, cl_ulong)>("clSetKernelArgDevicePointerEXT")(kernel, 0, address));
  host.launch(kernel, count);
  cl_mem mixed = host.buffer(bytes);
  host.launch(host.mix(mixed, out), count);
  host.show(mixed);
}

// Two queues use one buffer, and only a semaphore orders them; with the argument "none", nothing does.
PROGRAM(semaphore) {
  using Use = cl_int (*)(cl_command_queue, cl_uint, void* const*, const cl_ulong*, cl_uint, const cl_event*, cl_event*);
  constexpr std::array<cl_properties, 3> is_binary{0x203d, 1, 0};
  cl_mem data = host.buffer_of(noise(count));
  cl_mem mixed = host.buffer(bytes);
  cl_command_queue first = host.new_queue();
  check(clEnqueueNDRangeKernel(first, host.bump(data), 1, nullptr, &count, nullptr, 0, nullptr, nullptr));
  if (host.arguments.empty()) {
    void* semaphore = host.extension<void* (*)(cl_context, const cl_properties*, cl_int*)>(
        "clCreateSemaphoreWithPropertiesKHR")(host.context, is_binary.data(), Checked());
    check(host.extension<Use>("clEnqueueSignalSemaphoresKHR")(first, 1, &semaphore, nullptr, 0, nullptr, nullptr));
    check(host.extension<Use>("clEnqueueWaitSemaphoresKHR")(host.queue, 1, &semaphore, nullptr, 0, nullptr, nullptr));
  }
  host.launch(host.mix(mixed, data), count);
  host.show(mixed);
  check(clFinish(first));
}
