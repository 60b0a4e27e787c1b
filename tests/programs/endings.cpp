// Programs that do not simply run and return.

#include <cstdio>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

/// Destroyed after every exit handler that was registered later, the layer's among them.
struct LateCaller {
  Host* host = nullptr;
  cl_mem data = nullptr;
  ~LateCaller() {
    if (host == nullptr) return;
    cl_mem other = host->buffer_of(noise(4 * count, 9));
    check(clReleaseMemObject(other));
    check(clReleaseMemObject(data));
    delete host;
  }
} late_caller;

}  // namespace

// Prints the number of each launch once it is enqueued, until it is killed.
PROGRAM(launches_for_ever) {
  cl_mem data = host.buffer_of(noise(16 * count));
  cl_kernel kernel = host.bump(data);
  for (unsigned launch = 1;; ++launch) {
    host.launch(kernel, count);
    std::printf("%u\n", launch);
    std::fflush(stdout);
    if (launch % 8 == 0) host.read(data, 16 * count);
  }
}

// With -DSALT=2 the second of its many launches stores through a wild pointer.
PROGRAM(crashes_when_salted) {
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel bump = host.bump(data);
  cl_kernel wild =
      kernel_of(host.build(salted + "kernel void wild(global uint* d, ulong far) { d[(SALT - 1) * far] = 1; }"), "wild",
                data, cl_ulong{1} << 44);
  for (int launch = 1; launch <= 200; ++launch) host.launch(launch == 2 ? wild : bump, 1);
  host.show(data);
}

PROGRAM(calls_after_exit_handlers) {
  late_caller.data = bump_and_show(host);
  late_caller.host = new Host(host);
}

PROGRAM(prints) {
  host.launch(kernel_of(host.build("kernel void speak() { printf(\"kernel says %d\\n\", 42); }"), "speak"), 1);
  bump_and_show(host);
}
