// Programs whose results a replay's flags bend, to try the comparison.

#include "tests/programs/program.hpp"

using namespace sample;

// Arguments: a source with a kernel "k" that takes one buffer, and the size of that buffer, which starts as zeros
// unless "fresh" follows.
PROGRAM(fills_buffer) {
  const size_t size = std::stoul(host.arguments.at(1));
  cl_mem out = host.arguments.back() == "fresh" ? host.buffer(size) : host.buffer_of(std::vector<uint8_t>(size));
  host.launch(kernel_of(host.build(host.arguments.at(0), "-DOPTION"), "k", out), 64, 16);
  host.read<uint8_t>(out, size);
}

/// Arguments: the source of a kernel k(out, in, n), how often to launch it, and build options. `out` starts as 64
/// zeros, `in` holds 64 floats from 1 to 2, and `n` counts the launches.
PROGRAM(repeats_kernel) {
  std::vector<float> inputs;
  for (const cl_uint word : noise(64)) inputs.push_back(1 + static_cast<float>(word % 1000) / 1000);
  cl_mem out = host.buffer_of(Words(64));
  cl_mem in = host.buffer_of(inputs);
  cl_kernel kernel = kernel_of(host.build(host.arguments.at(0), host.arguments.at(2)), "k");
  for (cl_uint launch = 0; launch < std::stoul(host.arguments.at(1)); ++launch) {
    host.launch(with_arguments(kernel, out, in, launch), 64);
    host.read<cl_uint>(out, 64);
  }
}

namespace {

/// A buffer that nothing has written, in memory that is unlikely to hold zeros.
cl_mem dirty_buffer(const Fixture& host) {
  for (int round = 0; round < 4; ++round) {
    std::vector<cl_mem> buffers;
    for (cl_uint each = 0; each < 8; ++each) host.write(buffers.emplace_back(host.buffer(bytes)), noise(count, each));
    host.finish();
    for (cl_mem buffer : buffers) check(clReleaseMemObject(buffer));
  }
  return host.buffer(bytes);
}

}  // namespace

PROGRAM(reads_what_nothing_wrote) { host.read(dirty_buffer(host), count); }

// Argument: a source with a kernel "k" that takes one buffer, which is fresh. A quarter of it is launched over.
PROGRAM(fills_part_of_fresh_buffer) {
  cl_program program = host.build(host.arguments.at(0));
  cl_mem out = dirty_buffer(host);
  host.launch(kernel_of(program, "k", out), count / 4);
  host.read(out, count);
}

PROGRAM(floats_read_through_a_copy) {
  cl_program program =
      host.build(salted + "kernel void k(global float* out) { out[get_global_id(0)] = 1.0f + SALT * 2e-7f; }");
  cl_mem out = host.buffer(bytes);
  cl_mem staging = host.buffer(2 * bytes);
  host.launch(kernel_of(program, "k", out), count);
  check(clEnqueueCopyBuffer(host.queue, out, staging, 0, 6, bytes, 0, nullptr, nullptr));
  host.read<uint8_t>(staging, 2 * bytes);
}

PROGRAM(needs_much) {
  host.require_extension("cl_khr_fp64");
  Fixture::require(host.device_value(CL_DEVICE_MAX_WORK_GROUP_SIZE) >= 2048);
  Fixture::require((host.device_value(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER) != 0);
  cl_program program = host.build(
      "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\nkernel void k(global double* d) { d[get_global_id(0)] = 0.1; }");
  clSVMAlloc(host.context, CL_MEM_READ_WRITE, bytes, 0);
  cl_mem out = host.buffer(2048 * sizeof(double));
  host.launch(kernel_of(program, "k", out), 2048, 2048);
  host.read<double>(out, 2048);
}

// Arguments: the size of a constant buffer.
PROGRAM(constant_table) {
  const size_t words = std::stoul(host.arguments.at(0)) / sizeof(cl_uint);
  cl_program program = host.build(
      "kernel void look_up(global uint* out, constant uint* table, uint last) {\n"
      "  out[get_global_id(0)] = table[last - get_global_id(0)];\n}");
  cl_mem out = host.buffer(bytes);
  host.launch(kernel_of(program, "look_up", out, host.buffer_of(noise(words)), static_cast<cl_uint>(words - 1)), count);
  host.show(out);
}

PROGRAM(largest_buffer) {
  cl_mem data = host.buffer(host.device_value(CL_DEVICE_MAX_MEM_ALLOC_SIZE));
  host.write(data, noise(count));
  host.launch(host.bump(data), count);
  host.show(data);
}

// The second of two generations stores to the buffer that the first only read. With an argument, that is read-only.
PROGRAM(swaps_buffers) {
  cl_mem first =
      host.buffer(bytes, CL_MEM_COPY_HOST_PTR | (host.arguments.empty() ? 0 : CL_MEM_READ_ONLY), noise(count).data());
  cl_mem second = host.buffer(bytes);
  host.launch(host.mix(second, first), count);
  host.launch(host.mix(first, second), count);
  host.show(first);
}
