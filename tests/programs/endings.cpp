// Programs that do not simply run and return.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

cl_mem bump_and_show(Fixture& host) {
  cl_mem data = host.buffer_of(noise(count));
  host.launch(host.bump(data), count);
  host.show(data);
  return data;
}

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

PROGRAM(exits_in_signal_handler) {
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel kernel = host.bump(data);
  host.launch(kernel, count);
  host.show(data);
  std::signal(SIGALRM, [](int) { std::exit(0); });
  ualarm(20'000, 0);
  // Nearly all of this loop's time is the recorder's.
  while (true) check(clSetKernelArg(kernel, 0, sizeof(cl_mem), &data));
}

// Argument: a signal's number, or 0 for _exit.
PROGRAM(dies) {
  host.launch(host.bump(bump_and_show(host)), count);
  if (const int signal = std::stoi(host.arguments.at(0))) {
    // LLVM's handler would let a raised signal pass.
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
  _exit(3);
}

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

PROGRAM(killed_while_kernel_hangs) {
  cl_mem data = bump_and_show(host);
  host.launch(
      kernel_of(host.build("kernel void spin(volatile global uint* d) { while (d[0] != 0) d[1]++; }"), "spin", data),
      1);
  host.launch(host.bump(data), count);
  alarm(1);
  host.finish();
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

PROGRAM(forks) {
  cl_mem data = bump_and_show(host);
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  waitpid(child, nullptr, 0);
  host.launch(host.bump(data), count);
  host.show(data);
}

PROGRAM(prints) {
  host.launch(kernel_of(host.build("kernel void speak() { printf(\"kernel says %d\\n\", 42); }"), "speak"), 1);
  bump_and_show(host);
}

// Argument: a file, which it opens under every descriptor that was in use.
PROGRAM(takes_over_descriptors) {
  bump_and_show(host);
  const int own = open(host.arguments.at(0).c_str(), O_RDWR);
  for (int descriptor = 3; descriptor < 1000; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) >= 0) dup2(own, descriptor);
  }
}
