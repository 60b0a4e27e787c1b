// What a program may and may not do with the source of a write that does not block.

#include <sys/mman.h>

#include <algorithm>

#include "tests/programs/program.hpp"

using namespace sample;

// The argument is "refilled" or "unmapped", which happens before the program has waited for the write, or "waited".
// The driver takes the right bytes in any case, so that only the recorder can tell.
PROGRAM(source_of_write) {
  const std::string& fate = host.arguments.at(0);
  auto* staging =
      static_cast<cl_uint*>(mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  std::ranges::copy(noise(count), staging);
  cl_mem data = host.buffer(bytes);
  cl_kernel kernel = host.bump(data);
  volatile cl_uint arrived = 0;
  check(clEnqueueWriteBuffer(host.queue, data, CL_FALSE, 0, bytes, staging, 0, nullptr, nullptr));
  check(clEnqueueReadBuffer(host.queue, data, CL_FALSE, 0, sizeof arrived, const_cast<cl_uint*>(&arrived), 0, nullptr,
                            nullptr));
  check(clFlush(host.queue));
  while (arrived == 0) {
  }
  if (fate == "waited") host.finish();
  if (fate == "unmapped") {
    munmap(staging, bytes);
  } else {
    std::fill_n(staging, count, 7);
  }
  host.launch(kernel, count);
  host.show(data);
}
