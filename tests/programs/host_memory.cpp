// Programs whose "host" memory is not plain: the driver shares it, copies it or owns it.

#include <algorithm>
#include <array>

#include "tests/programs/program.hpp"
// After program.hpp, which sets the version.
#include <CL/cl_ext.h>

using namespace sample;

namespace {

using Size3 = std::array<size_t, 3>;

constexpr size_t side = 16;
constexpr size_t row = side * sizeof(cl_uint);
constexpr Size3 corner{};

cl_mem square_image(const Fixture& host, cl_mem_flags flags, void* data) {
  constexpr cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, side, side, 1, 0, data != nullptr ? row : 0};
  return clCreateImage(host.context, flags, &format, &description, data, Checked());
}

void paint(const Fixture& host, cl_mem image) {
  const std::string source = salted + R"(
    kernel void paint(write_only image2d_t to) {
      int i = get_global_id(0);
      write_imageui(to, (int2)(i % 16, i / 16), (uint4)(i, i < 16 ? 0 : SALT, 3, 4));
    })";
  host.launch(kernel_of(host.build(source), "paint", image), count);
}

void* device_usm(const Fixture& host, size_t size, const cl_mem_properties_intel* properties = nullptr) {
  host.require_extension("cl_intel_unified_shared_memory");
  return host.extension<clDeviceMemAllocINTEL_fn>("clDeviceMemAllocINTEL")(host.context, host.device, properties, size,
                                                                           0, Checked());
}

/// Takes the results of a kernel through rectangles and an image, with the allocation as their host side.
void pass_through(Fixture& host, void* allocation, decltype(&clSetKernelArgSVMPointer) set_pointer,
                  decltype(&clEnqueueSVMMemcpy) copy) {
  check(copy(host.queue, CL_TRUE, allocation, noise(2 * count).data(), 2 * bytes, 0, nullptr, nullptr));
  cl_kernel kernel = host.unbound("bump");
  check(set_pointer(kernel, 0, allocation));
  host.launch(kernel, 2 * count);
  cl_mem buffer = host.buffer_of(Words(count));
  cl_mem image = square_image(host, 0, nullptr);
  constexpr Size3 inside{8, 1, 0};
  constexpr Size3 box{row / 2, 3, 2};
  constexpr Size3 pixels{side, side, 1};
  check(clEnqueueWriteBufferRect(host.queue, buffer, CL_FALSE, inside.data(), inside.data(), box.data(), row, 4 * row,
                                 2 * row, 10 * row, allocation, 0, nullptr, nullptr));
  check(clEnqueueWriteImage(host.queue, image, CL_FALSE, corner.data(), pixels.data(), 2 * row, 0, allocation, 0,
                            nullptr, nullptr));
  host.show(buffer);
  Words result(2 * count);
  check(clEnqueueReadImage(host.queue, image, CL_TRUE, corner.data(), pixels.data(), 0, 0, result.data(), 0, nullptr,
                           nullptr));
  show(result);
  check(clEnqueueReadImage(host.queue, image, CL_FALSE, corner.data(), pixels.data(), 0, 0, allocation, 0, nullptr,
                           nullptr));
  check(clEnqueueReadBufferRect(host.queue, buffer, CL_FALSE, inside.data(), corner.data(), box.data(), row, 4 * row,
                                3 * row, 12 * row, allocation, 0, nullptr, nullptr));
  check(copy(host.queue, CL_TRUE, result.data(), allocation, 2 * bytes, 0, nullptr, nullptr));
  show(result);
}

}  // namespace

// It looks at the first row, which is the same whatever SALT is, and then reads them all.
PROGRAM(part_of_host_image_mapped) {
  static Words memory(count + 1);
  cl_mem image = square_image(host, CL_MEM_USE_HOST_PTR, &memory[1]);
  paint(host, image);
  host.finish();
  for (const Size3& size : {Size3{side, 1, 1}, Size3{side, side, 1}}) {
    size_t pitch = 0;
    auto* mapped =
        static_cast<cl_uint*>(clEnqueueMapImage(host.queue, image, CL_TRUE, CL_MAP_READ, corner.data(), size.data(),
                                                &pitch, nullptr, 0, nullptr, nullptr, Checked()));
    show(mapped, side * size[1]);
    host.unmap(image, mapped);
    host.finish();
  }
}

PROGRAM(host_pointer_read_bare) {
  static Words memory = noise(count);
  cl_mem data = host.buffer(bytes, CL_MEM_USE_HOST_PTR, memory.data());
  for (int round = 0; round < 3; ++round) {
    host.launch(host.bump(data), count);
    host.finish();
    show(memory);
  }
}

PROGRAM(results_read_into_the_inputs_host_pointer) {
  static Words memory = noise(count);
  cl_mem out = host.buffer(bytes);
  cl_program program = host.build(
      salted +
      "kernel void k(global uint* out, global uint* in) { out[get_global_id(0)] = in[get_global_id(0)] + SALT; }");
  host.launch(kernel_of(program, "k", out, host.buffer(bytes, CL_MEM_USE_HOST_PTR, memory.data())), count);
  check(clEnqueueReadBuffer(host.queue, out, CL_TRUE, 0, bytes, memory.data(), 0, nullptr, nullptr));
  show(memory);
}

PROGRAM(host_image_read_bare) {
  static Words memory(count);
  paint(host, square_image(host, CL_MEM_USE_HOST_PTR, memory.data()));
  host.finish();
  show(memory);
}

// More results than are recorded each time. With an argument, it releases the buffer before it exits.
PROGRAM(huge_host_pointer_read_bare) {
  static Words memory(33U << 18, 1);
  cl_mem data = host.buffer(memory.size() * sizeof(cl_uint), CL_MEM_USE_HOST_PTR, memory.data());
  for (int round = 0; round < 4; ++round) {
    host.launch(host.bump(data), count);
    host.finish();
  }
  show(memory.data());
  if (!host.arguments.empty()) check(clReleaseMemObject(data));
}

PROGRAM(svm_as_host_side) {
  Fixture::require((host.device_value(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0);
  pass_through(host, clSVMAlloc(host.context, CL_MEM_READ_WRITE, 2 * bytes, 0), clSetKernelArgSVMPointer,
               clEnqueueSVMMemcpy);
}

PROGRAM(device_usm_as_host_side) {
  void* allocation = device_usm(host, 2 * bytes);
  pass_through(host, allocation, host.extension<clSetKernelArgMemPointerINTEL_fn>("clSetKernelArgMemPointerINTEL"),
               host.extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL"));
}

PROGRAM(usm_with_properties) {
  constexpr std::array<cl_mem_properties_intel, 3> properties{CL_MEM_ALLOC_FLAGS_INTEL,
                                                              CL_MEM_ALLOC_WRITE_COMBINED_INTEL, 0};
  device_usm(host, bytes, properties.data());
  bump_and_show(host);
}

PROGRAM(upload_to_global_variable) {
  const auto address_of = host.extension<cl_int (*)(cl_device_id, cl_program, const char*, size_t*, void**)>(
      "clGetDeviceGlobalVariablePointerINTEL");
  cl_program program =
      host.build("global uint amount = 1;\nkernel void put(global uint* d) { d[0] = amount; }", "-cl-std=CL2.0");
  size_t size = 0;
  void* address = nullptr;
  check(address_of(host.device, program, "amount", &size, &address));
  const cl_uint amount = 77;
  check(host.extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL")(host.queue, CL_TRUE, address, &amount, size, 0,
                                                                        nullptr, nullptr));
  cl_mem out = host.buffer_of(Words(1));
  host.launch(kernel_of(program, "put", out), 1);
  host.show(out, 1);
}

PROGRAM(buffer_from_description) {
  static Words memory = noise(count);
  cl_mem_ion_host_ptr description{{CL_MEM_ION_HOST_PTR_QCOM, CL_MEM_HOST_UNCACHED_QCOM}, -1, memory.data()};
  // A small buffer, so that it does no harm to take the description for its data.
  cl_mem data = clCreateBuffer(host.context, CL_MEM_USE_HOST_PTR | CL_MEM_EXT_HOST_PTR_QCOM, sizeof description,
                               &description, nullptr);
  Fixture::require(data != nullptr);
  cl_mem out = host.buffer(sizeof description);
  host.launch(host.mix(out, data), sizeof description / sizeof(cl_uint));
  host.show(out, sizeof description / sizeof(cl_uint));
}

PROGRAM(plane_of_planar_image) {
  constexpr cl_image_format planar{CL_NV12_INTEL, CL_UNORM_INT8};
  constexpr cl_image_format chroma{CL_RG, CL_UNORM_INT8};
  cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, side, side};
  description.mem_object = clCreateImage(host.context, CL_MEM_HOST_NO_ACCESS, &planar, &description, nullptr, nullptr);
  Fixture::require(description.mem_object != nullptr);
  description.image_depth = 1;
  cl_mem plane = clCreateImage(host.context, 0, &chroma, &description, nullptr, Checked());
  constexpr Size3 size{side / 2, side / 2, 1};
  check(clEnqueueWriteImage(host.queue, plane, CL_TRUE, corner.data(), size.data(), 0, 0, noise(count).data(), 0,
                            nullptr, nullptr));
  cl_mem out = host.buffer_of(Words(count));
  check(clEnqueueCopyImageToBuffer(host.queue, plane, out, corner.data(), size.data(), 0, 0, nullptr, nullptr));
  host.show(out);
}
