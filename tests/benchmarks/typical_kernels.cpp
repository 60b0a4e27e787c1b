// What the probes are timed on: typical-kernels SIDE. Each kernel is launched once, on SIDE by SIDE values.

#include <algorithm>
#include <cstdio>

#include "kernels/host.hpp"

using namespace sample;

namespace {

constexpr const char* source = R"(
kernel void stencil(global float* out, global const float* in, int side) {
  int x = get_global_id(0), y = get_global_id(1);
  float around = in[y * side + max(x - 1, 0)] + in[y * side + min(x + 1, side - 1)] +
                 in[max(y - 1, 0) * side + x] + in[min(y + 1, side - 1) * side + x];
  out[y * side + x] = 0.5f * in[y * side + x] + 0.125f * around;
}

#define TILE 16
kernel void matrix_product(global float* out, global const float* a, global const float* b, int side) {
  local float rows[TILE][TILE], columns[TILE][TILE];
  int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (int start = 0; start < side; start += TILE) {
    rows[y][x] = a[row * side + start + x];
    columns[y][x] = b[(start + y) * side + column];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int k = 0; k < TILE; ++k) sum += rows[y][k] * columns[k][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[row * side + column] = sum;
}

#define GROUP 256
kernel void reduction(global float* out, global const float* in) {
  local float sums[GROUP];
  uint own = get_local_id(0);
  sums[own] = in[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint half_width = GROUP / 2; half_width > 0; half_width /= 2) {
    if (own < half_width) sums[own] += sums[own + half_width];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (own == 0) out[get_group_id(0)] = sums[0];
}

kernel void histogram(global uint* out, global const uint* in) {
  local uint bins[GROUP];
  uint own = get_local_id(0);
  bins[own] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint round = 0; round < 16; ++round)
    atomic_inc(&bins[in[(get_group_id(0) * 16 + round) * GROUP + own] % GROUP]);
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_add(&out[own], bins[own]);
}

// Each group transforms 512 points, by Stockham's passes of radix two.
kernel void fft(global float2* out, global const float2* in) {
  local float2 points[2 * GROUP];
  uint own = get_local_id(0), first = get_group_id(0) * 2 * GROUP;
  float2 low = in[first + own], high = in[first + own + GROUP];
  for (uint width = 1; width <= GROUP; width *= 2) {
    uint within = own & (width - 1);
    float angle = -M_PI_F * within / width;
    float2 turn = (float2)(native_cos(angle), native_sin(angle));
    high = (float2)(high.x * turn.x - high.y * turn.y, high.x * turn.y + high.y * turn.x);
    points[2 * own - within] = low + high;
    points[2 * own - within + width] = low - high;
    barrier(CLK_LOCAL_MEM_FENCE);
    low = points[own];
    high = points[own + GROUP];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  out[first + own] = low;
  out[first + own + GROUP] = high;
})";

constexpr size_t tile = 16;
constexpr size_t group = 256;

void launch_square(const Host& host, cl_kernel kernel, size_t side) {
  const size_t global[]{side, side};
  const size_t local[]{tile, tile};
  check(clEnqueueNDRangeKernel(host.queue, kernel, 2, nullptr, global, local, 0, nullptr, nullptr));
}

}  // namespace

int main(int count, char** values) {
  const size_t side = count == 2 ? std::stoul(values[1]) : 0;
  if (side == 0 || side % 64 != 0) {
    std::fprintf(stderr, "Usage: typical-kernels SIDE, where SIDE is a multiple of 64\n");
    return 2;
  }
  const Host host;
  const size_t size = side * side;
  const Words words = noise(size);
  std::vector<float> floats(size);
  std::ranges::transform(words, floats.begin(), [](cl_uint word) { return static_cast<float>(word >> 28); });
  cl_mem in = host.buffer_of(floats);
  const auto output = [&](size_t length) { return host.buffer_of(Words(length)); };
  cl_program program = host.build(source);
  launch_square(host, kernel_of(program, "stencil", output(size), in, static_cast<cl_int>(side)), side);
  // Its work grows with the cube, so its matrices have a quarter of the side.
  launch_square(host, kernel_of(program, "matrix_product", output(size / 16), in, in, static_cast<cl_int>(side / 4)),
                side / 4);
  host.launch(kernel_of(program, "reduction", output(size / group), in), size, group);
  host.launch(kernel_of(program, "histogram", output(group), host.buffer_of(words)), size / 16, group);
  host.launch(kernel_of(program, "fft", output(size), in), size / 4, group);
  host.finish();
}
