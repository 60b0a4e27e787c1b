// What only a program for Windows does.

#include <windows.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <thread>

#include "tests/programs/program.hpp"

using namespace sample;

// Argument: "terminated", "crashes" or "exits", which leaves another thread in the middle of its uploads.
PROGRAM(ends_abruptly) {
  cl_mem data = bump_and_show(host);
  host.launch(host.bump(data), count);
  if (host.arguments.at(0) == "terminated") TerminateProcess(GetCurrentProcess(), 3);
  if (host.arguments.at(0) == "crashes")
    RaiseException(EXCEPTION_ACCESS_VIOLATION, EXCEPTION_NONCONTINUABLE, 0, nullptr);
  std::atomic<cl_uint> rounds = 0;
  std::thread([&] {
    cl_mem large = host.buffer(1024 * bytes);
    while (true) host.write(large, noise(1024 * count, ++rounds));
  }).detach();
  while (rounds < 3) Sleep(1);
  ExitProcess(0);
}

PROGRAM(shares_direct3d) {
  cl_int status = CL_SUCCESS;
  using Create = cl_mem (*)(cl_context, cl_mem_flags, void*, cl_int*);
  cl_mem shared =
      host.extension<Create>("clCreateFromD3D11BufferKHR")(host.context, CL_MEM_READ_WRITE, nullptr, &status);
  check(status);
  host.write(shared, noise(count));
  host.show(shared);
}

// Builds main.cl of the working folder with the options in options.txt, and runs its kernel k.
PROGRAM(builds_from_files) {
  const std::string folder = std::filesystem::current_path().generic_string();
  cl_mem data = host.buffer_of(noise(count));
  host.launch(kernel_of(host.build(load(folder + "/main.cl"), load(folder + "/options.txt")), "k", data), count);
  host.show(data);
}
