// Five cases modelled on bug reports, each with what made it hard to find.

#include <array>

#include "kernels/cases/pipeline.hpp"

using namespace sample;

// A hash keeps its state in a buffer between launches, and the host reads back far more than is used.
CASE(dropped_state) {
  cl_program program = host.build_case("split_hash");
  cl_mem state = host.buffer(4 * data_bytes);
  host.launch(kernel_of(program, "absorb", state, host.data), items, group);
  host.launch(kernel_of(program, "squeeze", state, host.data), items, group);
  host.read(state, 4 * items);
}

// One work-item clears a counter, and a barrier is trusted to hold the other work-groups back.
CASE(barrier_across_groups) {
  constexpr size_t searchers = 32 * items;
  cl_mem found = host.buffer_of(Words{0});
  host.launch(kernel_of(host.build_case("count_matches"), "count_matches", found, host.data), searchers, group);
  host.read(found, 1);
}

// A search clears its host-pointer buffer without mapping it, races for a maximum, and meets a miscompiled table.
CASE(cipher_search) {
  static Words best(16);
  cl_mem best_buffer = host.buffer(best.size() * sizeof(cl_uint), CL_MEM_USE_HOST_PTR, best.data());
  cl_mem scores = host.buffer(data_bytes);
  cl_kernel kernel = kernel_of(host.build_case("score_keys"), "score_keys", scores, best_buffer, host.data);
  const cl_uint zero = 0;
  for (int round = 0; round < 4; ++round) {
    host.launch(kernel, items, group);
    check(clEnqueueBarrier(host.queue));
    host.read(scores, items);
    if (host.fixed) {
      check(clEnqueueFillBuffer(host.queue, best_buffer, &zero, sizeof zero, 0, sizeof zero, 0, nullptr, nullptr));
    } else {
      best[0] = 0;
    }
  }
}

// Multi-word arithmetic, spread over several files, in which one subtraction goes wrong.
CASE(lost_borrow) {
  host.launch(kernel_of(host.build_case("subtract_wide"), "subtract_wide", host.data), items / 2, group);
}

// A matcher takes its sampler as an argument, and reads the same pixel in every turn of its loop.
CASE(stereo_sampler) {
  const cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const std::array<size_t, 3> corner{};
  const std::array<size_t, 3> size{32, 32, 1};
  cl_mem image = clCreateImage2D(host.context, CL_MEM_READ_ONLY, &format, size[0], size[1], 0, nullptr, Checked());
  cl_mem costs = clCreateImage2D(host.context, CL_MEM_WRITE_ONLY, &format, size[0], size[1], 0, nullptr, Checked());
  cl_sampler sampler = clCreateSampler(host.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, Checked());
  const std::array<size_t, 2> local{8, 8};
  check(clEnqueueCopyBufferToImage(host.queue, host.data, image, 0, corner.data(), size.data(), 0, nullptr, nullptr));
  check(clEnqueueNDRangeKernel(host.queue,
                               kernel_of(host.build_case("match_rows"), "match_rows", costs, image, sampler), 2,
                               nullptr, size.data(), local.data(), 0, nullptr, nullptr));
  check(clEnqueueCopyImageToBuffer(host.queue, costs, host.data, corner.data(), size.data(), 0, 0, nullptr, nullptr));
}
