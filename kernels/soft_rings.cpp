// soft_rings [OPTIONS]: draws rings, softens them and colours them. The kernels are correct, and PoCL 3.1 miscompiles
// the second one. docs/tutorial.md follows that fault from the picture to a report.

#include <array>
#include <cstdio>

#include "kernels/host.hpp"

int main(int count, char** arguments) {
  using namespace sample;
  constexpr std::array<size_t, 3> size{128, 64, 1};
  constexpr std::array<size_t, 2> group{16, 1};
  constexpr std::array<size_t, 3> corner{};
  constexpr cl_uint highlight = 1;
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  Words pixels(size[0] * size[1]);

  const Host host;
  cl_program program = host.build(load("soft_rings.cl"), count > 1 ? arguments[1] : "");
  cl_mem sharp = host.buffer(pixels.size() * sizeof(cl_uint));
  cl_mem soft = host.buffer(pixels.size() * sizeof(cl_uint));
  cl_mem picture = clCreateImage2D(host.context, CL_MEM_WRITE_ONLY, &format, size[0], size[1], 0, nullptr, Checked());
  for (cl_kernel kernel : {kernel_of(program, "draw", sharp), kernel_of(program, "soften", soft, sharp, highlight),
                           kernel_of(program, "colour", picture, soft)}) {
    check(clEnqueueNDRangeKernel(host.queue, kernel, 2, nullptr, size.data(), group.data(), 0, nullptr, nullptr));
  }
  check(clEnqueueReadImage(host.queue, picture, CL_TRUE, corner.data(), size.data(), 0, 0, pixels.data(), 0, nullptr,
                           nullptr));
  std::printf("%08x\n", digest(pixels));
}
