// Programs whose later launches depend on state that a window's snapshot has to carry, or that makes one hard to take.

#include <array>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

#include "tests/programs/program.hpp"
// After program.hpp, which sets the version.
#include <CL/cl_icd.h>

using namespace sample;

namespace {

constexpr const char* gathering = R"(
kernel void gather(global uint* sum, global const uint* hidden, global const uint* own, read_only image2d_t picture,
                   sampler_t sampler, uint factor, local uint* scratch) {
  int i = get_global_id(0);
  scratch[get_local_id(0)] = hidden[i] + own[i] + read_imageui(picture, sampler, (int2)(i % 32, i / 32)).y;
  sum[i] = sum[i] * factor + scratch[get_local_id(0)] + SALT;
})";

/// It comes from a binary of this process, whose own program is gone.
cl_program through_binary(const Fixture& host, const std::string& source) {
  cl_program original = host.build(source);
  size_t size = 0;
  check(clGetProgramInfo(original, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr));
  std::vector<unsigned char> binary(size);
  const unsigned char* start = binary.data();
  check(clGetProgramInfo(original, CL_PROGRAM_BINARIES, sizeof start, &start, nullptr));
  check(clReleaseProgram(original));
  cl_program program = clCreateProgramWithBinary(host.context, 1, &host.device, &size, &start, nullptr, Checked());
  check(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
  return program;
}

cl_mem filled_image(const Fixture& host) {
  constexpr cl_image_format format{CL_RGBA, CL_UNSIGNED_INT8};
  const cl_image_desc description{CL_MEM_OBJECT_IMAGE2D, 16, count / 16};
  cl_mem image = clCreateImage(host.context, CL_MEM_READ_ONLY, &format, &description, nullptr, Checked());
  const std::array<size_t, 3> corner{};
  const std::array<size_t, 3> size{16, count / 16, 1};
  check(clEnqueueWriteImage(host.queue, image, CL_TRUE, corner.data(), size.data(), 0, 0, noise(count, 3).data(), 0,
                            nullptr, nullptr));
  return image;
}

cl_event launch_after(cl_command_queue queue, cl_kernel kernel, cl_event earlier) {
  const size_t global = count;
  const size_t local = 8;
  cl_event done = nullptr;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, &local, earlier != nullptr ? 1 : 0,
                               earlier != nullptr ? &earlier : nullptr, &done));
  return done;
}

}  // namespace

// Arguments: rounds of three launches each, and how many KiB that do not compress each round uploads besides.
PROGRAM(lasting_objects) {
  const int rounds = host.arguments.empty() ? 3 : std::stoi(host.arguments[0]);
  const size_t ballast_words = host.arguments.size() < 2 ? count : std::stoul(host.arguments[1]) * count;
  cl_mem parent = host.buffer_of(noise(2 * count));
  const cl_buffer_region region{bytes, bytes};
  cl_mem sum = clCreateSubBuffer(parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, Checked());
  cl_mem hidden = host.buffer(bytes, CL_MEM_HOST_NO_ACCESS);
  check(clEnqueueCopyBuffer(host.queue, parent, hidden, 0, 0, bytes, 0, nullptr, nullptr));
  check(clReleaseMemObject(parent));
  static Words own_words = noise(count, 2);
  cl_mem own = host.buffer(bytes, CL_MEM_USE_HOST_PTR, own_words.data());
  cl_mem staging = host.buffer(bytes, CL_MEM_ALLOC_HOST_PTR);
  cl_mem shown = host.buffer_of(noise(count, 4));
  cl_mem ballast = host.buffer(ballast_words * sizeof(cl_uint));
  cl_sampler sampler = clCreateSampler(host.context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, Checked());
  cl_kernel gather = kernel_of(through_binary(host, salted + gathering), "gather", sum, hidden, own, filled_image(host),
                               sampler, cl_uint{7});
  check(clSetKernelArg(gather, 6, 8 * sizeof(cl_uint), nullptr));
  cl_kernel bump_hidden = host.bump(hidden);
  cl_kernel bump_shown = host.bump(shown);
  Words ballast_data = noise(ballast_words, 5);
  for (int round = 0; round < rounds; ++round) {
    for (size_t at = 0; at < ballast_words; at += 1024) ballast_data[at] = round;
    host.write(ballast, ballast_data);
    cl_uint* written = host.map(staging, CL_MAP_WRITE);
    std::fill_n(written, count / 2, round);
    cl_uint* seen = host.map(shown, CL_MAP_READ);
    cl_event gate = clCreateUserEvent(host.context, Checked());
    // This queue is released while its commands are under way.
    cl_command_queue brief = host.new_queue();
    cl_event bumped = launch_after(brief, bump_hidden, nullptr);
    Words early(count);
    cl_event read = nullptr;
    check(clEnqueueReadBuffer(brief, sum, CL_FALSE, 0, bytes, early.data(), 0, nullptr, &read));
    check(clReleaseCommandQueue(brief));
    cl_event gathered = launch_after(host.queue, gather, read);
    show(seen);
    host.unmap(shown, seen);
    std::fill_n(written + count / 2, count / 2, 9);
    host.unmap(staging, written);
    check(clEnqueueMarkerWithWaitList(host.queue, 1, &bumped, nullptr));
    cl_event last = launch_after(host.queue, bump_shown, gate);
    check(clSetUserEventStatus(gate, CL_COMPLETE));
    check(clEnqueueCopyBuffer(host.queue, staging, own, 0, 0, bytes / 2, 0, nullptr, nullptr));
    for (cl_event event : {bumped, read, gathered, last, gate}) {
      check(clWaitForEvents(1, &event));
      check(clReleaseEvent(event));
    }
    show(early);
    for (cl_mem result : {sum, shown}) host.show(result);
  }
}

// A clone whose source is gone, of a program whose parts are gone, follows a pointer from one allocation into another.
PROGRAM(lasting_shared_memory) {
  Fixture::require((host.device_value(CL_DEVICE_SVM_CAPABILITIES) & CL_DEVICE_SVM_FINE_GRAIN_BUFFER) != 0);
  auto* coarse = static_cast<cl_uint*>(clSVMAlloc(host.context, CL_MEM_READ_WRITE, bytes, 0));
  auto* fine =
      static_cast<cl_ulong*>(clSVMAlloc(host.context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, 16, 0));
  check(clEnqueueSVMMemcpy(host.queue, CL_TRUE, coarse, noise(count).data(), bytes, 0, nullptr, nullptr));
  fine[0] = reinterpret_cast<uintptr_t>(coarse);
  fine[1] = 3;
  cl_program part = host.program(
      salted + "kernel void follow(global ulong* t) { ((global uint*)t[0])[get_global_id(0)] += t[1] + SALT; }");
  check(clCompileProgram(part, 1, &host.device, "", 0, nullptr, nullptr, nullptr, nullptr));
  cl_program linked = clLinkProgram(host.context, 1, &host.device, "", 1, &part, nullptr, nullptr, Checked());
  cl_kernel source = kernel_of(linked, "follow");
  check(clSetKernelArgSVMPointer(source, 0, fine));
  cl_kernel clone = clCloneKernel(source, Checked());
  check(clSetKernelExecInfo(clone, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof coarse, &coarse));
  check(clReleaseKernel(source));
  check(clReleaseProgram(part));
  for (int round = 0; round < 3; ++round) {
    host.launch(clone, count);
    Words result(count);
    check(clEnqueueSVMMemcpy(host.queue, CL_TRUE, result.data(), coarse, bytes, 0, nullptr, nullptr));
    show(result);
    fine[1] *= 5;
  }
}

// It frees a host pointer and keeps its buffer, and releases a buffer that is still an argument which is never used.
PROGRAM(careless_with_memory) {
  cl_mem data = host.buffer_of(noise(count));
  const std::string source =
      salted + "kernel void add(global uint* d, global uint* other) { d[get_global_id(0)] += SALT; }";
  cl_kernel kernel = nullptr;
  {
    Words memory(16U << 20);
    kernel = kernel_of(host.build(source), "add", data, host.buffer(bytes << 16, CL_MEM_USE_HOST_PTR, memory.data()));
    host.launch(kernel, count);
    host.finish();
  }
  cl_mem brief = host.buffer(bytes);
  cl_mem part =
      clCreateSubBuffer(brief, 0, CL_BUFFER_CREATE_TYPE_REGION, std::array<size_t, 2>{0, 16}.data(), Checked());
  with_arguments(kernel, data, part);
  // The driver keeps it alive for a reference that the layer does not see.
  (*reinterpret_cast<cl_icd_dispatch**>(part))->clRetainMemObject(part);
  check(clReleaseMemObject(part));
  host.launch(kernel, count);
  host.show(data);
}

PROGRAM(global_variable) {
  Fixture::require(host.device_value(CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE) != 0);
  cl_mem out = host.buffer_of(Words(1));
  const std::string source =
      salted + "global uint total = 0;\nkernel void add(global uint* d) { d[0] = total += SALT; }";
  cl_kernel kernel = kernel_of(host.build(source, "-cl-std=CL3.0"), "add", out);
  for (int round = 0; round < 3; ++round) host.launch(kernel, 1);
  host.show(out, 1);
}

// A user event holds launches 2 to 4 back.
PROGRAM(launches_behind_user_event) {
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel kernel = host.bump(data);
  cl_event gate = clCreateUserEvent(host.context, Checked());
  for (int launch = 1; launch <= 8; ++launch) {
    launch_after(host.queue, kernel, launch == 2 ? gate : nullptr);
    if (launch == 4) check(clSetUserEventStatus(gate, CL_COMPLETE));
    if (launch > 4) host.show(data);
  }
}

// The second launch is made under a lock that the first one's callback is waiting for.
PROGRAM(callback_waits_for_launching_thread) {
  static std::mutex mutex;
  static std::atomic<int> stage;
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel kernel = host.bump(data);
  const auto wait_for_stage = [](int wanted) {
    while (stage < wanted) std::this_thread::yield();
  };
  const auto callback = [](cl_event, cl_int, void*) {
    stage = 1;
    const std::lock_guard lock(mutex);
    stage = 2;
  };
  std::unique_lock lock(mutex);
  cl_event first = launch_after(host.queue, kernel, nullptr);
  // A driver may run the callback in the thread that sets it.
  const std::jthread setter([&] { check(clSetEventCallback(first, CL_COMPLETE, callback, nullptr)); });
  check(clFlush(host.queue));
  wait_for_stage(1);
  host.launch(kernel, count);
  lock.unlock();
  wait_for_stage(2);
  host.show(data);
}

// Arguments: a folder and a number. For each file "1", "2" and so on that appears there, it makes a launch and a read.
// With a third argument, it goes on calling OpenCL while it waits.
PROGRAM(launches_on_demand) {
  cl_mem data = host.buffer_of(noise(count));
  cl_kernel kernel = host.bump(data);
  show(Words());
  for (int launch = 1; launch <= std::stoi(host.arguments.at(1)); ++launch) {
    const std::string path = host.arguments[0] + "/" + std::to_string(launch);
    std::FILE* file = nullptr;
    while ((file = std::fopen(path.c_str(), "r")) == nullptr) {
      if (host.arguments.size() > 2) host.finish();
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    }
    std::fclose(file);
    host.launch(kernel, count);
    host.show(data);
  }
}
