#include <algorithm>
#include <array>

#include "tests/programs/program.hpp"
// After program.hpp, which sets the version.
#include <CL/cl_ext.h>

using namespace sample;

namespace {

cl_uint* allocate(const Fixture& host, cl_svm_mem_flags flags = 0, size_t size = bytes) {
  const cl_ulong needed = flags != 0 ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
  Fixture::require((host.device_value(CL_DEVICE_SVM_CAPABILITIES) & needed) != 0);
  return static_cast<cl_uint*>(clSVMAlloc(host.context, CL_MEM_READ_WRITE | flags, size, 0));
}

void bump_at(Fixture& host, const void* pointer, size_t words = count) {
  cl_kernel kernel = host.unbound("bump");
  check(clSetKernelArgSVMPointer(kernel, 0, pointer));
  host.launch(kernel, words);
}

void copy(const Fixture& host, void* to, const void* from, size_t size = bytes) {
  check(clEnqueueSVMMemcpy(host.queue, CL_TRUE, to, from, size, 0, nullptr, nullptr));
}

}  // namespace

PROGRAM(coarse_svm) {
  cl_uint* first = allocate(host);
  cl_uint* second = allocate(host);
  const cl_uint pattern = 5;
  check(clEnqueueSVMMap(host.queue, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, first, bytes, 0, nullptr, nullptr));
  std::copy_n(noise(count).begin(), count, first);
  check(clEnqueueSVMUnmap(host.queue, first, 0, nullptr, nullptr));
  bump_at(host, first + 32, 64);
  check(clEnqueueSVMMemFill(host.queue, second, &pattern, sizeof pattern, bytes, 0, nullptr, nullptr));
  copy(host, second + 8, first + 16, 400);
  Words result(count);
  copy(host, result.data(), second);
  show(result);
  void* freed = first;
  check(clEnqueueSVMFree(host.queue, 1, &freed, nullptr, nullptr, 0, nullptr, nullptr));
  host.finish();
  clSVMFree(host.context, second);
}

PROGRAM(fine_grained_svm) {
  cl_uint* data = allocate(host, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  std::copy_n(noise(count).begin(), count, data);
  for (cl_uint round = 0; round < 3; ++round) {
    bump_at(host, data);
    host.finish();
    show(data);
    data[round] = 0;
  }
}

PROGRAM(fine_grained_svm_filled_late) {
  cl_uint* data = allocate(host, CL_MEM_SVM_FINE_GRAIN_BUFFER);
  cl_event event = clCreateUserEvent(host.context, Checked());
  check(clEnqueueBarrierWithWaitList(host.queue, 1, &event, nullptr));
  bump_at(host, data);
  std::copy_n(noise(count).begin(), count, data);
  check(clSetUserEventStatus(event, CL_COMPLETE));
  host.finish();
  show(data);
}

PROGRAM(pointers_stored_in_svm) {
  cl_uint* values = allocate(host);
  cl_uint* table = allocate(host, 0, 2 * sizeof(void*));
  std::array<cl_uint*, 2> pointers{values + 100, values};
  copy(host, values, noise(count).data());
  copy(host, table, pointers.data(), sizeof pointers);
  cl_kernel kernel = kernel_of(host.build(salted + R"(
    kernel void follow(global ulong* table) {
      ((global uint*)table[get_global_id(0)])[1] += SALT;
      table[get_global_id(0)] += 4;
    })"),
                               "follow");
  check(clSetKernelArgSVMPointer(kernel, 0, table));
  check(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof values, &values));
  host.launch(kernel, 2);
  Words result(count);
  copy(host, result.data(), values);
  copy(host, pointers.data(), table, sizeof pointers);
  result.push_back(static_cast<cl_uint>(pointers[0] - values));
  show(result);
}

PROGRAM(buffer_on_svm) {
  cl_uint* data = allocate(host);
  copy(host, data, noise(count).data());
  cl_mem buffer = host.buffer(bytes, CL_MEM_USE_HOST_PTR, data);
  bump_at(host, data);
  host.show(buffer);
}

PROGRAM(system_svm) {
  Fixture::require((host.device_value(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0);
  Words ordinary = noise(count);
  cl_mem out = host.buffer_of(Words(count));
  cl_kernel kernel = with_arguments(host.unbound("mix_in"), out);
  check(clSetKernelArgSVMPointer(kernel, 1, ordinary.data()));
  host.launch(kernel, count);
  host.show(out);
}

PROGRAM(unified_shared_memory) {
  host.require_extension("cl_intel_unified_shared_memory");
  const auto memcpy = host.extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL");
  const auto set_pointer = host.extension<clSetKernelArgMemPointerINTEL_fn>("clSetKernelArgMemPointerINTEL");
  void* device = host.extension<clDeviceMemAllocINTEL_fn>("clDeviceMemAllocINTEL")(host.context, host.device, nullptr,
                                                                                   bytes, 0, Checked());
  void* shared = host.extension<clSharedMemAllocINTEL_fn>("clSharedMemAllocINTEL")(host.context, host.device, nullptr,
                                                                                   bytes, 0, Checked());
  void* pinned =
      host.extension<clHostMemAllocINTEL_fn>("clHostMemAllocINTEL")(host.context, nullptr, bytes, 0, Checked());
  const cl_uint pattern = 3;
  std::fill_n(static_cast<cl_uint*>(shared), count, 0);
  std::copy_n(noise(count).begin(), count, static_cast<cl_uint*>(pinned));
  check(memcpy(host.queue, CL_FALSE, device, pinned, bytes, 0, nullptr, nullptr));
  check(host.extension<clEnqueueMemFillINTEL_fn>("clEnqueueMemFillINTEL")(host.queue, device, &pattern, sizeof pattern,
                                                                          64, 0, nullptr, nullptr));
  cl_kernel kernel = host.unbound("mix_in");
  check(set_pointer(kernel, 0, shared));
  check(set_pointer(kernel, 1, device));
  host.launch(kernel, count);
  host.finish();
  show(static_cast<cl_uint*>(shared));
  check(host.extension<clMemBlockingFreeINTEL_fn>("clMemBlockingFreeINTEL")(host.context, device));
}

PROGRAM(pipes) {
  Fixture::require(host.device_value(CL_DEVICE_MAX_PIPE_ARGS) != 0);
  cl_program program = host.build(salted + R"(
    kernel void produce(write_only pipe uint to) {
      for (uint value = SALT; value < 16 + SALT; value++) write_pipe(to, &value);
    }
    kernel void consume(read_only pipe uint from, global uint* out) {
      for (uint i = 0, value = 0; i < 16; i++) out[i] = read_pipe(from, &value) == 0 ? value : 0;
    })",
                                  "-cl-std=CL2.0");
  cl_mem pipe = clCreatePipe(host.context, 0, sizeof(cl_uint), 64, nullptr, Checked());
  cl_mem out = host.buffer(bytes);
  host.launch(kernel_of(program, "produce", pipe), 1);
  host.launch(kernel_of(program, "consume", pipe, out), 1);
  host.show(out, 16);
}

PROGRAM(large_fine_grained_svm) {
  cl_uint* data = allocate(host, CL_MEM_SVM_FINE_GRAIN_BUFFER, 100 * bytes);
  std::fill_n(data, 100 * count, 1);
  for (cl_uint round = 0; round < 3; ++round) {
    data[round] = 100;
    bump_at(host, data);
    host.finish();
  }
  show(data);
}

// Too large for the layer to keep its copy in memory.
PROGRAM(huge_fine_grained_svm) {
  constexpr size_t words = (64U << 18) + 5;
  cl_uint* data = allocate(host, CL_MEM_SVM_FINE_GRAIN_BUFFER, words * sizeof(cl_uint));
  std::fill_n(data, words, 1);
  for (cl_uint round = 0; round < 2; ++round) {
    data[round] = data[words - 1 - round] = 100;
    bump_at(host, data);
    host.finish();
  }
  show(data);
}

PROGRAM(buffer_read_into_svm) {
  cl_uint* data = allocate(host);
  check(clEnqueueReadBuffer(host.queue, host.buffer_of(noise(count)), CL_FALSE, 0, bytes, data, 0, nullptr, nullptr));
  bump_at(host, data);
  Words result(count);
  copy(host, result.data(), data);
  show(result);
}
