#include <algorithm>
#include <array>
#include <cstdio>

#include "tests/programs/program.hpp"

using namespace sample;

PROGRAM(write_launch_read) {
  cl_mem in = host.buffer(bytes);
  cl_mem out = host.buffer(bytes);
  host.write(in, noise(count));
  host.launch(host.mix(out, in), count);
  host.show(out);
}

PROGRAM(large_transfers) {
  constexpr size_t many = 300'001;
  cl_mem data = host.buffer_of(noise(many));
  host.launch(host.bump(data), many);
  host.show(data, many);
}

PROGRAM(repeated_upload) {
  constexpr size_t many = 1 << 18;
  cl_mem data = host.buffer(many * sizeof(cl_uint));
  for (int round = 0; round < 32; ++round) host.write(data, noise(many));
  host.launch(host.bump(data), count);
  host.show(data);
}

PROGRAM(copy_and_fill) {
  cl_mem first = host.buffer_of(noise(count));
  cl_mem second = host.buffer(bytes);
  const cl_uint2 pattern{{7, 9}};
  host.launch(host.bump(first), count);
  check(clEnqueueFillBuffer(host.queue, second, &pattern, sizeof pattern, 0, bytes, 0, nullptr, nullptr));
  check(clEnqueueCopyBuffer(host.queue, first, second, 16, 64, 400, 0, nullptr, nullptr));
  host.show(second);
}

PROGRAM(sub_buffers) {
  cl_mem whole = host.buffer_of(noise(4 * count));
  const cl_buffer_region region{2 * bytes, bytes};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());
  host.launch(host.bump(part), count);
  host.show(whole, 4 * count);
}

PROGRAM(parent_regained_through_sub_buffer) {
  cl_mem whole = host.buffer_of(noise(2 * count));
  const cl_buffer_region region{0, bytes};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());
  check(clReleaseMemObject(whole));
  check(clGetMemObjectInfo(part, CL_MEM_ASSOCIATED_MEMOBJECT, sizeof(void*), &whole, nullptr));
  check(clRetainMemObject(whole));
  check(clReleaseMemObject(part));
  host.launch(host.bump(whole), count);
  host.show(whole, 2 * count);
}

PROGRAM(reused_handles) {
  cl_kernel kernel = host.unbound("bump");
  for (cl_uint round = 0; round < 50; ++round) {
    cl_mem data = host.buffer_of(noise(count + round, round));
    host.launch(with_arguments(kernel, data), count);
    host.show(data, count + round);
    check(clReleaseMemObject(data));
  }
}

PROGRAM(rectangles) {
  cl_mem first = host.buffer_of(Words(count));
  cl_mem second = host.buffer_of(Words(count));
  const std::array<size_t, 3> origin{8, 1, 1};
  const std::array<size_t, 3> host_origin{4, 2, 0};
  const std::array<size_t, 3> region{20, 3, 2};
  Words data = noise(count);
  check(clEnqueueWriteBufferRect(host.queue, first, CL_TRUE, origin.data(), host_origin.data(), region.data(), 40, 200,
                                 28, 168, data.data(), 0, nullptr, nullptr));
  host.launch(host.bump(first), count);
  check(clEnqueueCopyBufferRect(host.queue, first, second, origin.data(), host_origin.data(), region.data(), 40, 200,
                                32, 160, 0, nullptr, nullptr));
  check(clEnqueueReadBufferRect(host.queue, second, CL_TRUE, host_origin.data(), origin.data(), region.data(), 32, 160,
                                36, 180, data.data(), 0, nullptr, nullptr));
  show(data);
}

PROGRAM(interleaved_rectangle_reads) {
  cl_mem data = host.buffer_of(noise(count));
  host.launch(host.bump(data), count);
  Words result(count);
  for (const size_t column : {0, 32}) {
    const std::array<size_t, 3> origin{column, 0, 0};
    const std::array<size_t, 3> region{32, 16, 1};
    check(clEnqueueReadBufferRect(host.queue, data, CL_FALSE, origin.data(), origin.data(), region.data(), 64, 0, 64, 0,
                                  result.data(), 0, nullptr, nullptr));
  }
  host.finish();
  show(result);
}

PROGRAM(maps) {
  cl_mem data = host.buffer(bytes, CL_MEM_ALLOC_HOST_PTR);
  cl_uint* mapped = host.map(data, CL_MAP_WRITE_INVALIDATE_REGION);
  std::copy_n(noise(count).begin(), count, mapped);
  host.unmap(data, mapped);
  host.launch(host.bump(data), count);
  mapped = host.map(data, CL_MAP_READ | CL_MAP_WRITE, 64, 128);
  mapped[3] += 1;
  host.unmap(data, mapped);
  host.launch(host.bump(data), count);
  mapped = host.map(data, CL_MAP_READ);
  cl_uint* again = host.map(data, CL_MAP_READ);
  show(mapped);
  host.unmap(data, mapped);
  host.unmap(data, again);
  host.finish();
}

PROGRAM(non_blocking_map) {
  cl_mem data = host.buffer_of(noise(count));
  host.launch(host.bump(data), count);
  cl_event shown = nullptr;
  void* mapped = clEnqueueMapBuffer(host.queue, data, CL_FALSE, CL_MAP_READ, 0, bytes, 0, nullptr, &shown, Checked());
  check(clWaitForEvents(1, &shown));
  show(static_cast<cl_uint*>(mapped));
  host.unmap(data, mapped);
  host.finish();
}

PROGRAM(pinned_staging) {
  cl_mem staging = host.buffer(bytes, CL_MEM_ALLOC_HOST_PTR);
  cl_uint* pinned = host.map(staging, CL_MAP_WRITE_INVALIDATE_REGION);
  cl_mem data = host.buffer(bytes);
  std::copy_n(noise(count).begin(), count, pinned);
  check(clEnqueueWriteBuffer(host.queue, data, CL_TRUE, 0, bytes, pinned, 0, nullptr, nullptr));
  host.launch(host.bump(data), count);
  check(clEnqueueReadBuffer(host.queue, data, CL_FALSE, 0, bytes, pinned, 0, nullptr, nullptr));
  host.finish();
  show(pinned);
}

PROGRAM(host_pointer_used_properly) {
  static Words memory = noise(count + 1);
  cl_uint* unaligned = &memory[1];
  cl_mem data = host.buffer(bytes, CL_MEM_USE_HOST_PTR, unaligned);
  for (cl_uint round = 0; round < 3; ++round) {
    host.launch(host.bump(data), count);
    cl_uint* mapped = host.map(data, CL_MAP_READ | CL_MAP_WRITE);
    mapped[round] = 0;
    host.unmap(data, mapped);
  }
  check(clEnqueueReadBuffer(host.queue, data, CL_TRUE, 0, bytes, unaligned, 0, nullptr, nullptr));
  unaligned[9] = 9;
  check(clEnqueueWriteBuffer(host.queue, data, CL_TRUE, 0, bytes, unaligned, 0, nullptr, nullptr));
  host.launch(host.bump(data), count);
  host.show(data);
}

PROGRAM(host_pointer_stored_to_bare) {
  static Words memory = noise(count);
  cl_mem data = host.buffer(bytes, CL_MEM_USE_HOST_PTR, memory.data());
  for (cl_uint round = 0; round < 3; ++round) {
    host.launch(host.bump(data), count);
    host.finish();
    memory[round] = 0;
  }
  host.show(data);
}

// Too large for the layer to keep its copy in memory. One store is longer than a record may be.
PROGRAM(huge_host_pointer_stored_to_bare) {
  static Words memory(65U << 18, 1);
  cl_mem data = host.buffer(memory.size() * sizeof(cl_uint), CL_MEM_USE_HOST_PTR, memory.data());
  for (cl_uint round = 0; round < 3; ++round) {
    host.launch(host.bump(data), count);
    host.finish();
    memory[round] = 0;
    std::fill_n(&memory[1001 + round], 9U << 18 >> 7 * round, round + 2);
  }
  host.show(data, 10U << 18);
}

// Large enough for the layer to ask the system for the written pages. The stores go to both ends of the memory, which
// share their pages with other data, and to a tile long before it is used. A second buffer lies on the same memory.
PROGRAM(host_pointer_stored_to_in_tiles) {
  constexpr size_t tile = 1U << 18;
  constexpr size_t tiles = 4;
  static Words storage(tiles * tile + 64, 1);
  cl_uint* memory = &storage[32];
  cl_mem data = host.buffer(tiles * tile * sizeof(cl_uint), CL_MEM_USE_HOST_PTR, memory);
  cl_mem twin = host.buffer(tiles * tile * sizeof(cl_uint), CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, memory);
  cl_mem out = host.buffer(tile * sizeof(cl_uint));
  for (cl_uint round = 0; round < 2 * tiles; ++round) {
    for (const size_t at : {size_t{0}, tiles * tile - 1, (round * 3 % tiles) * tile + 5000 * round + 1})
      memory[at] += round;
    const cl_buffer_region region{round % tiles * tile * sizeof(cl_uint), tile * sizeof(cl_uint)};
    for (cl_mem whole : {data, twin}) {
      host.launch(host.mix(out, clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked())), tile);
      host.show(out, tile);
    }
  }
}

PROGRAM(launch_while_mapped) {
  static Words memory = noise(count);
  cl_mem in = host.buffer(bytes, CL_MEM_USE_HOST_PTR, memory.data());
  cl_mem out = host.buffer(bytes);
  cl_uint* mapped = host.map(in, CL_MAP_WRITE);
  for (cl_uint round = 0; round < 3; ++round) {
    mapped[round] = round;
    host.launch(host.mix(out, in), count);
    host.show(out);
  }
}

PROGRAM(migration) {
  cl_mem data = host.buffer_of(noise(count));
  check(clEnqueueMigrateMemObjects(host.queue, 1, &data, 0, 0, nullptr, nullptr));
  host.launch(host.bump(data), count);
  host.show(data);
}

PROGRAM(failed_calls) {
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel kernel = host.unbound("bump");
  const size_t global = count;
  cl_int status = CL_SUCCESS;
  clCreateBuffer(host.context, 0, 0, nullptr, &status);
  // The pointer must not be read.
  const void* nowhere = reinterpret_cast<void*>(16);
  std::printf("%d %d %d %d\n", status, clReleaseMemObject(nullptr),
              clEnqueueWriteBuffer(host.queue, data, CL_TRUE, bytes, bytes, nowhere, 0, nullptr, nullptr),
              clEnqueueNDRangeKernel(host.queue, kernel, 1, nullptr, &global, nullptr, 0, nullptr, nullptr));
  host.launch(with_arguments(kernel, data), count);
  host.show(data);
}
