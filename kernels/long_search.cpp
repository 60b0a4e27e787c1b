// long_search [LAUNCHES]: each launch updates 65,536 words of a 2 MiB table, which the host reads and clears every 256.

#include <cstdio>

#include "kernels/host.hpp"

int main(int count, char** arguments) {
  using namespace sample;
  constexpr size_t slice = 65536;
  const unsigned long launches = count > 1 ? std::stoul(arguments[1]) : 65536;
  const Host host;
  const Words zeros(8 * slice);
  cl_mem table = host.buffer_of(zeros);
  cl_kernel kernel = kernel_of(host.build(load("long_search.cl")), "search");
  cl_uint result = 0;
  for (cl_uint round = 0; round < launches; ++round) {
    host.launch(with_arguments(kernel, table, round), slice, 256);
    if (round % 256 != 255) continue;
    result = result * 31 + digest(host.read(table, zeros.size()));
    check(clEnqueueWriteBuffer(host.queue, table, CL_TRUE, 0, zeros.size() * sizeof(cl_uint), zeros.data(), 0, nullptr,
                               nullptr));
  }
  std::printf("%08x\n", result);
}
