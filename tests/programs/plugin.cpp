// OpenCL work in a library that links the loader, as a plug-in or a Python module does.

#include <cstdio>

#include "kernels/host.hpp"

extern "C" [[gnu::visibility("default")]] void run_plugin() {
  using namespace sample;
  const Host host;
  cl_mem data = host.buffer_of(noise(16));
  host.launch(kernel_of(host.build("kernel void k(global uint* d) { d[get_global_id(0)]++; }"), "k", data), 16);
  std::printf("%08x\n", digest(host.read(data, 16)));
}
