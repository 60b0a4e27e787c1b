// Programs whose numbers of launches, or sizes of data, make the recorder or a replay work in another way.

#include <array>
#include <cstdio>

#include "tests/programs/program.hpp"

using namespace sample;

// The argument is the one launch among 3,000 that spins for as long as STALLS is defined.
PROGRAM(one_launch_of_many_may_stall) {
  cl_mem data = host.buffer_of(Words(count));
  cl_program program = host.build(R"(kernel void add(volatile global uint* data, uint is_chosen) {
    data[get_global_id(0)] += is_chosen + 1;
  #ifdef STALLS
    while (is_chosen && data[0] != 0) {}
  #endif
  })");
  cl_kernel kernel = kernel_of(program, "add");
  for (cl_uint launch = 1; launch <= 3000; ++launch) {
    host.launch(with_arguments(kernel, data, cl_uint{launch == std::stoul(host.arguments.at(0))}), 16, 16);
    if (launch % 300 == 0) host.finish();
    if (launch % 700 == 0) host.show(data);
  }
  host.show(data);
}

// 260 MiB go up as a rectangle and come back as a line, and then the other way round.
PROGRAM(huge_transfers) {
  constexpr size_t width = 65001;
  constexpr size_t height = 1050;
  constexpr size_t size = width * height * sizeof(cl_uint);
  Words words(width * height);
  for (size_t at = 0; at < words.size(); at += 30011) words[at] = static_cast<cl_uint>(at + 1);
  cl_mem data = host.buffer(size);
  const std::array<size_t, 3> corner{};
  const std::array<size_t, 3> extent{width * sizeof(cl_uint), height, 1};
  check(clEnqueueWriteBufferRect(host.queue, data, CL_FALSE, corner.data(), corner.data(), extent.data(), 0, 0, 0, 0,
                                 words.data(), 0, nullptr, nullptr));
  host.launch(host.bump(data), count);
  host.finish();
  check(clEnqueueReadBuffer(host.queue, data, CL_TRUE, 0, size, words.data(), 0, nullptr, nullptr));
  words.back() = 7;
  check(clEnqueueWriteBuffer(host.queue, data, CL_TRUE, 0, size, words.data(), 0, nullptr, nullptr));
  check(clEnqueueReadBufferRect(host.queue, data, CL_TRUE, corner.data(), corner.data(), extent.data(), 0, 0, 0, 0,
                                words.data(), 0, nullptr, nullptr));
  show(words.data());
}

// Prints a line after each launch. Its data compresses, and comes faster than that can be done.
PROGRAM(spooled_data_for_ever) {
  // Half of each byte is noise. No quick way of packing suits that, so the data goes through the spool.
  Words words = noise(1U << 20);
  for (cl_uint& word : words) word &= 0x0f0f0f0f;
  cl_mem data = host.buffer(words.size() * sizeof(cl_uint));
  cl_kernel kernel = host.bump(data);
  for (cl_uint round = 1;; ++round) {
    for (size_t at = 0; at < words.size(); at += 16384) words[at] = round;
    host.write(data, words);
    host.launch(kernel, count);
    host.show(data);
    std::fflush(stdout);
  }
}
