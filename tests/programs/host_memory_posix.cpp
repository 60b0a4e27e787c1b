#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "tests/programs/program.hpp"
// After program.hpp, which sets the version.
#include <CL/cl_ext.h>

using namespace sample;

// While its copies are in flight it makes a page of the allocation unreadable, as a driver that moves the allocation
// to its device does.
PROGRAM(migrating_shared_usm) {
  host.require_extension("cl_intel_unified_shared_memory");
  const auto copy = host.extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL");
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  auto* shared = static_cast<cl_uint*>(host.extension<clSharedMemAllocINTEL_fn>("clSharedMemAllocINTEL")(
      host.context, host.device, nullptr, 4 * page, 0, Checked()));
  std::fill_n(shared, page, 7);
  auto* inside = reinterpret_cast<uint8_t*>(shared) + 2 * page;
  inside -= reinterpret_cast<uintptr_t>(inside) % page;
  cl_mem data = host.buffer(2 * bytes);
  const Words words = noise(count);
  cl_kernel kernel = host.bump(data);
  for (cl_uint round = 0; round < 2; ++round) {
    shared[count + round] = round;
    check(copy(host.queue, CL_FALSE, shared, words.data(), bytes, 0, nullptr, nullptr));
    check(mprotect(inside, page, PROT_NONE));
    check(clEnqueueWriteBuffer(host.queue, data, CL_FALSE, 0, 2 * bytes, shared, 0, nullptr, nullptr));
    check(mprotect(inside, page, PROT_READ | PROT_WRITE));
    host.launch(kernel, 2 * count);
    host.show(data, 2 * count);
  }
}

// It has used OpenCL by the time that it starts the other program.
PROGRAM(starts_child) {
  bump_and_show(host);
  const std::string self = own_folder() + "/test-programs";
  const pid_t child = fork();
  if (child == 0) _exit(execl(self.c_str(), self.c_str(), "write_launch_read", nullptr));
  int status = -1;
  waitpid(child, &status, 0);
  check(status);
}
