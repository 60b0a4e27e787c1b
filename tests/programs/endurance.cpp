// Programs that go on for long, or move much.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

/// Every kind of object that an application makes by the thousand, and every way to see a result.
void busy_round(Fixture& own, cl_program program, cl_kernel bump, cl_mem lasting, cl_uint round) {
  // Some rounds move enough to be stored in chunks, and to be shared among the writer's helpers.
  const size_t words = round % 4096 == 0 ? 512 * count : round % 64 == 0 ? 8 * count : count / 8;
  cl_mem input = own.buffer_of(noise(words, round));
  cl_kernel mix = kernel_of(program, "mix_in", lasting, input);
  own.launch(mix, count / 8, 8);
  own.launch(with_arguments(bump, lasting), count / 8, 8);
  Words result(count / 8);
  cl_event done = nullptr;
  if (round % 3 == 0) {
    own.unmap(lasting, own.map(lasting, CL_MAP_READ, 0, bytes / 8));
  } else {
    check(clEnqueueReadBuffer(own.queue, lasting, round % 3 == 1, 0, bytes / 8, result.data(), 0, nullptr, &done));
    check(clWaitForEvents(1, &done));
    check(clReleaseEvent(done));
  }
  check(clReleaseKernel(mix));
  check(clReleaseMemObject(input));
}

}  // namespace

// Arguments: the number of rounds, each with 256 KiB that does not compress; and an exit status.
PROGRAM(new_data_each_round) {
  for (int round = 0; round < std::stoi(host.arguments.at(0)); ++round) {
    cl_mem data = host.buffer_of(noise(128 * count, round + 1));
    host.launch(host.bump(data), 128 * count);
    host.show(data, 128 * count);
    check(clReleaseMemObject(data));
  }
  if (host.arguments.size() > 1) std::exit(std::stoi(host.arguments[1]));
}

// Arguments: threads and seconds. Each two threads share a queue.
PROGRAM(busy_threads) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(std::stoi(host.arguments.at(1)));
  cl_program program = host.build(common_source);
  std::vector<std::jthread> threads;
  for (int index = 0; index < std::stoi(host.arguments.at(0)); ++index) {
    if (index % 2 == 0) host.queue = host.new_queue();
    threads.emplace_back([=, own = host]() mutable {
      cl_mem lasting = own.buffer_of(noise(count));
      cl_kernel bump = kernel_of(program, "bump");
      auto round = static_cast<cl_uint>(index) << 28;
      do {
        busy_round(own, program, bump, lasting, ++round);
      } while (std::chrono::steady_clock::now() < end);
      own.finish();
    });
  }
}
