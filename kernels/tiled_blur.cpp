// tiled_blur [OPTIONS]: blurs a generated picture through local memory, with a race unless it is built with -DFIXED.

#include <array>
#include <cmath>
#include <cstdio>

#include "kernels/host.hpp"

namespace {

constexpr std::array<size_t, 3> size{256, 128, 1};

/// Rings on a colour gradient.
sample::Words rings() {
  sample::Words pixels;
  for (size_t y = 0; y < size[1]; ++y) {
    for (size_t x = 0; x < size[0]; ++x) {
      const double distance = std::hypot(static_cast<double>(x) - 100, static_cast<double>(y) - 60);
      const auto ring = static_cast<size_t>(150 + 90 * std::cos(distance / 7));
      pixels.push_back(static_cast<cl_uint>(0xff000000 | (120 + y) << 16 | ring << 8 | x));
    }
  }
  return pixels;
}

}  // namespace

int main(int count, char** arguments) {
  using namespace sample;
  const Host host;
  Words pixels = rings();
  const cl_image_format format{CL_RGBA, CL_UNORM_INT8};
  cl_mem in = clCreateImage2D(host.context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, size[0], size[1], 0,
                              pixels.data(), Checked());
  cl_mem out = clCreateImage2D(host.context, CL_MEM_WRITE_ONLY, &format, size[0], size[1], 0, nullptr, Checked());
  cl_kernel blur = kernel_of(host.build(load("tiled_blur.cl"), count > 1 ? arguments[1] : ""), "blur", out, in);
  const std::array<size_t, 2> local{16, 16};
  const std::array<size_t, 3> corner{};
  check(clEnqueueNDRangeKernel(host.queue, blur, 2, nullptr, size.data(), local.data(), 0, nullptr, nullptr));
  check(clEnqueueReadImage(host.queue, out, CL_TRUE, corner.data(), size.data(), 0, 0, pixels.data(), 0, nullptr,
                           nullptr));
  std::printf("%08x\n", digest(pixels));
}
