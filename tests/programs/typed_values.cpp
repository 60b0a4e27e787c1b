// A program with one buffer of each kind of type, to try what shows and extracts them.

#include <array>
#include <cstdio>

#include "tests/programs/program.hpp"

using namespace sample;

// It prints the floats of the grid, with the digits that tell each from its neighbours.
PROGRAM(typed_values) {
  // With options, PoCL describes no argument, and every name and type has to come from the source.
  cl_program program = host.build(R"(
    typedef float real;
    typedef struct { float x, y; } Point;
    typedef struct { uchar tag; float3 at; Point corners[2]; } Body;
    kernel void grid(global real* cells, real scale, int2 shift) {
      int x = get_global_id(0), y = get_global_id(1);
      cells[y * get_global_size(0) + x] = (x + shift.x) * scale / (y + shift.y);
    }
    kernel void kinds(global int3* triples, global half* halves, global Body* bodies, Point origin, local int* spare) {
      int i = get_global_id(0);
      triples[i] = (int3)(i, -i, 7);
      vstore_half(i * 0.25f, i, halves);
      Body body = {i, (float3)(i, 2, 3), {origin, {5, i}}};
      bodies[i] = body;
    })",
                                  "-DOPTION");
  const std::array<size_t, 2> size{4, 3};
  cl_mem cells = host.buffer_of(std::vector<float>(12, 1.5F));
  cl_kernel grid = kernel_of(program, "grid", cells, 0.1F, cl_int2{{1, 3}});
  check(clEnqueueNDRangeKernel(host.queue, grid, 2, nullptr, size.data(), nullptr, 0, nullptr, nullptr));
  const char* separator = "";
  for (const float value : host.read<float>(cells, 12)) {
    std::printf("%s%.9g", separator, value);
    separator = " ";
  }
  std::printf("\n");

  constexpr size_t body_size = 48;
  cl_mem triples = host.buffer(2 * sizeof(cl_int3));
  cl_mem halves = host.buffer(2 * sizeof(cl_half));
  cl_mem bodies = host.buffer(2 * body_size);
  cl_kernel kinds = kernel_of(program, "kinds", triples, halves, bodies, cl_float2{{8, 9}});
  check(clSetKernelArg(kinds, 4, 64, nullptr));
  host.launch(kinds, 2);
  host.read<cl_int3>(triples, 2);
  host.read<cl_half>(halves, 2);
  host.read<uint8_t>(bodies, 2 * body_size);
}
