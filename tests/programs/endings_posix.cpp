// Programs that end by a signal, fork, or close descriptors.

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "tests/programs/program.hpp"

using namespace sample;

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

PROGRAM(killed_while_kernel_hangs) {
  cl_mem data = bump_and_show(host);
  host.launch(
      kernel_of(host.build("kernel void spin(volatile global uint* d) { while (d[0] != 0) d[1]++; }"), "spin", data),
      1);
  host.launch(host.bump(data), count);
  alarm(1);
  host.finish();
}

PROGRAM(forks) {
  cl_mem data = bump_and_show(host);
  const pid_t child = fork();
  if (child == 0) std::exit(0);
  waitpid(child, nullptr, 0);
  host.launch(host.bump(data), count);
  host.show(data);
}

// Argument: a file, which it opens under every descriptor that was in use.
PROGRAM(takes_over_descriptors) {
  bump_and_show(host);
  const int own = open(host.arguments.at(0).c_str(), O_RDWR);
  for (int descriptor = 3; descriptor < 1000; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) >= 0) dup2(own, descriptor);
  }
}
