#include <array>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

using Size3 = std::array<size_t, 3>;

constexpr cl_image_format rgba{CL_RGBA, CL_UNSIGNED_INT8};
constexpr Size3 corner{};

cl_mem image_of(const Fixture& host, cl_mem_object_type type, const Size3& size, cl_mem_flags flags = 0,
                void* data = nullptr, size_t row_pitch = 0, size_t slice_pitch = 0, cl_mem buffer = nullptr) {
  cl_image_desc description{type,
                            size[0],
                            size[1],
                            size[2],
                            type == CL_MEM_OBJECT_IMAGE1D_ARRAY   ? size[1]
                            : type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? size[2]
                                                                  : 0,
                            row_pitch,
                            slice_pitch};
  description.buffer = buffer;
  return clCreateImage(host.context, flags, &rgba, &description, data, Checked());
}

/// Copies the image through a buffer, where a kernel changes it, and back.
void bump_image(Fixture& host, cl_mem image, const Size3& size) {
  const size_t pixels = size[0] * size[1] * size[2];
  cl_mem buffer = host.buffer(pixels * sizeof(cl_uint));
  check(clEnqueueCopyImageToBuffer(host.queue, image, buffer, corner.data(), size.data(), 0, 0, nullptr, nullptr));
  host.launch(host.bump(buffer), pixels);
  check(clEnqueueCopyBufferToImage(host.queue, buffer, image, 0, corner.data(), size.data(), 0, nullptr, nullptr));
}

void show_image(const Fixture& host, cl_mem image, const Size3& size, size_t row_pitch = 0, size_t slice_pitch = 0) {
  Words pixels(4 * count);
  check(clEnqueueReadImage(host.queue, image, CL_TRUE, corner.data(), size.data(), row_pitch, slice_pitch,
                           pixels.data(), 0, nullptr, nullptr));
  show(pixels);
}

}  // namespace

PROGRAM(image_with_sampler) {
  const Size3 size{13, 7, 1};
  Words pixels = noise(count);
  cl_mem from = clCreateImage2D(host.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &rgba, size[0], size[1], 64,
                                pixels.data(), Checked());
  cl_mem to = image_of(host, CL_MEM_OBJECT_IMAGE2D, size, CL_MEM_WRITE_ONLY);
  cl_sampler sampler = clCreateSampler(host.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, Checked());
  cl_program program = host.build(salted + R"(
    kernel void shift(write_only image2d_t to, read_only image2d_t from, sampler_t sampler) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      write_imageui(to, at, read_imageui(from, sampler, at + SALT));
    })");
  check(clEnqueueNDRangeKernel(host.queue, kernel_of(program, "shift", to, from, sampler), 2, nullptr, size.data(),
                               nullptr, 0, nullptr, nullptr));
  show_image(host, to, size, 80);
}

PROGRAM(image_types) {
  const std::array<std::pair<cl_mem_object_type, Size3>, 4> kinds{{{CL_MEM_OBJECT_IMAGE1D, {9, 1, 1}},
                                                                   {CL_MEM_OBJECT_IMAGE1D_ARRAY, {9, 3, 1}},
                                                                   {CL_MEM_OBJECT_IMAGE2D_ARRAY, {9, 4, 3}},
                                                                   {CL_MEM_OBJECT_IMAGE3D, {9, 4, 3}}}};
  for (const auto& [type, size] : kinds) {
    cl_mem image = image_of(host, type, size);
    const size_t row_pitch = size[2] > 1 ? 48 : 0;
    check(clEnqueueWriteImage(host.queue, image, CL_TRUE, corner.data(), size.data(), row_pitch, 5 * row_pitch,
                              noise(count).data(), 0, nullptr, nullptr));
    bump_image(host, image, size);
    show_image(host, image, size, row_pitch, 6 * row_pitch);
  }
}

PROGRAM(image_on_buffer) {
  cl_mem buffer = host.buffer_of(noise(count));
  cl_mem image = image_of(host, CL_MEM_OBJECT_IMAGE1D_BUFFER, {count, 1, 1}, 0, nullptr, 0, 0, buffer);
  host.launch(host.bump(buffer), count);
  show_image(host, image, {count, 1, 1});
}

PROGRAM(image_fill_copy_and_map) {
  const Size3 size{13, 7, 1};
  const Size3 inner{2, 1, 0};
  const Size3 part{5, 4, 1};
  const cl_uint4 colour{{1, 2, 3, 4}};
  cl_mem first = image_of(host, CL_MEM_OBJECT_IMAGE2D, size);
  cl_mem second = image_of(host, CL_MEM_OBJECT_IMAGE2D, size, CL_MEM_COPY_HOST_PTR, noise(count).data());
  check(clEnqueueFillImage(host.queue, first, &colour, corner.data(), size.data(), 0, nullptr, nullptr));
  check(clEnqueueCopyImage(host.queue, second, first, corner.data(), inner.data(), part.data(), 0, nullptr, nullptr));
  size_t pitch = 0;
  void* mapped = clEnqueueMapImage(host.queue, first, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, inner.data(), part.data(),
                                   &pitch, nullptr, 0, nullptr, nullptr, Checked());
  static_cast<uint8_t*>(mapped)[2 * pitch + 5] = 99;
  host.unmap(first, mapped);
  bump_image(host, first, size);
  show_image(host, first, size);
}
