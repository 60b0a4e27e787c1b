#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <thread>

#include "tests/programs/program.hpp"

using namespace sample;

namespace {

cl_event read_later(cl_command_queue queue, cl_mem from, Words& into, cl_event after = nullptr) {
  cl_event done = nullptr;
  check(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, bytes, into.data(), after != nullptr ? 1 : 0,
                            after != nullptr ? &after : nullptr, &done));
  return done;
}

cl_event launch_after(cl_command_queue queue, cl_kernel kernel, const std::vector<cl_event>& after) {
  cl_event done = nullptr;
  const size_t global = count;
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, nullptr, static_cast<cl_uint>(after.size()),
                               after.empty() ? nullptr : after.data(), &done));
  return done;
}

/// Shows a read's result and overwrites it at once, as an application may as soon as it knows of the completion.
void consume(Words& result) {
  show(result);
  std::fill(result.begin(), result.end(), 0xdeadbeef);
}

/// Holds the queue back until the event is set.
cl_event gate(const Fixture& host) {
  cl_event event = clCreateUserEvent(host.context, Checked());
  check(clEnqueueBarrierWithWaitList(host.queue, 1, &event, nullptr));
  return event;
}

}  // namespace

PROGRAM(read_seen_by_polling) {
  cl_mem data = host.buffer_of(noise(count));
  Words result(count);
  host.launch(host.bump(data), count);
  cl_event done = read_later(host.queue, data, result);
  check(clFlush(host.queue));
  for (cl_int state = CL_QUEUED; state != CL_COMPLETE;)
    check(clGetEventInfo(done, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, nullptr));
  consume(result);
  host.finish();
}

PROGRAM(read_seen_through_another_queue) {
  cl_mem data = host.buffer_of(noise(count));
  Words result(count);
  host.launch(host.bump(data), count);
  cl_event done = read_later(host.queue, data, result);
  check(clFlush(host.queue));
  cl_event marker = nullptr;
  check(clEnqueueMarkerWithWaitList(host.new_queue(), 1, &done, &marker));
  check(clWaitForEvents(1, &marker));
  consume(result);
  host.finish();
}

PROGRAM(read_seen_in_callback) {
  static Words result(count);
  static std::atomic<bool> consumed;
  cl_mem data = host.buffer_of(noise(count));
  host.launch(host.bump(data), count);
  cl_event done = read_later(host.queue, data, result);
  const auto callback = [](cl_event, cl_int, void*) {
    consume(result);
    consumed = true;
  };
  check(clSetEventCallback(done, CL_COMPLETE, callback, nullptr));
  check(clReleaseEvent(done));
  check(clFlush(host.queue));
  while (!consumed) std::this_thread::yield();
  host.finish();
}

PROGRAM(calls_inside_callback) {
  static cl_mem made;
  cl_mem first = host.buffer(bytes);
  const auto callback = [](cl_mem, void* fixture) { made = static_cast<Fixture*>(fixture)->buffer_of(noise(count)); };
  check(clSetMemObjectDestructorCallback(first, callback, &host));
  check(clReleaseMemObject(first));
  host.launch(host.bump(made), count);
  host.show(made);
}

PROGRAM(write_filled_late) {
  cl_mem data = host.buffer(bytes);
  Words source(count);
  cl_event event = gate(host);
  host.write(data, source, CL_FALSE);
  host.launch(host.bump(data), count);
  std::copy_n(noise(count).begin(), count, source.begin());
  check(clSetUserEventStatus(event, CL_COMPLETE));
  host.show(data);
}

PROGRAM(write_from_pending_read) {
  cl_mem first = host.buffer_of(noise(count));
  cl_mem hidden = host.buffer(bytes, CL_MEM_HOST_WRITE_ONLY);
  cl_mem out = host.buffer(bytes);
  Words staging(count);
  cl_kernel bump = host.bump(first);
  cl_event event = gate(host);
  host.launch(bump, count);
  read_later(host.queue, first, staging);
  host.write(hidden, staging, CL_FALSE);
  host.launch(host.mix(out, hidden), count);
  check(clSetUserEventStatus(event, CL_COMPLETE));
  host.show(out);
}

PROGRAM(staging_reused) {
  cl_mem first = host.buffer_of(noise(count));
  cl_mem second = host.buffer(bytes);
  Words staging(count);
  cl_event event = gate(host);
  read_later(host.queue, first, staging);
  host.write(second, staging, CL_FALSE);
  host.launch(host.bump(second), count);
  read_later(host.queue, second, staging);
  check(clSetUserEventStatus(event, CL_COMPLETE));
  host.finish();
  show(staging);
}

PROGRAM(unmap_behind_user_event) {
  cl_mem data = host.buffer_of(Words(count));
  cl_uint* mapped = host.map(data, CL_MAP_WRITE);
  cl_event event = gate(host);
  host.unmap(data, mapped);
  host.launch(host.bump(data), count);
  std::copy_n(noise(count).begin(), count, mapped);
  check(clSetUserEventStatus(event, CL_COMPLETE));
  host.show(data);
}

PROGRAM(payload_long_after_command) {
  cl_mem data = host.buffer_of(noise(count));
  Words result(count);
  cl_kernel kernel = host.bump(data);
  host.launch(kernel, count);
  read_later(host.queue, data, result);
  for (int call = 0; call < 100'000; ++call) with_arguments(kernel, data);
  host.finish();
  show(result);
}

PROGRAM(blocked_until_another_thread_sets_event) {
  cl_mem data = host.buffer_of(noise(count));
  cl_event event = gate(host);
  host.launch(host.bump(data), count);
  std::thread setter([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    check(clSetUserEventStatus(event, CL_COMPLETE));
  });
  host.show(data);
  setter.join();
}

PROGRAM(user_event_never_set) {
  cl_mem data = host.buffer_of(noise(count));
  host.launch(host.bump(data), count);
  host.show(data);
  gate(host);
  host.launch(host.bump(data), count);
}

PROGRAM(out_of_order_queue) {
  Fixture::require((host.device_value(CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0);
  cl_command_queue queue = host.new_queue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  cl_mem first = host.buffer_of(noise(count));
  cl_mem second = host.buffer(bytes);
  cl_event bumped = launch_after(queue, host.bump(first), {});
  launch_after(queue, host.mix(second, first), {bumped});
  check(clEnqueueBarrierWithWaitList(queue, 0, nullptr, nullptr));
  Words result(count);
  cl_event done = read_later(queue, second, result);
  check(clWaitForEvents(1, &done));
  show(result);
}

PROGRAM(deprecated_calls) {
  cl_mem data = host.buffer_of(noise(count));
  cl_event marker = nullptr;
  check(clEnqueueTask(host.queue, host.bump(data), 0, nullptr, nullptr));
  check(clEnqueueBarrier(host.queue));
  check(clEnqueueMarker(host.queue, &marker));
  check(clWaitForEvents(1, &marker));
  host.show(data);
}

PROGRAM(threads_on_one_queue) {
  std::array<cl_uint, 4> digests{};
  std::vector<std::thread> threads;
  for (cl_uint index = 0; index < digests.size(); ++index) {
    cl_mem data = host.buffer_of(noise(count, index));
    threads.emplace_back([&, index, data, kernel = host.bump(data)] {
      for (int round = 0; round < 50; ++round) {
        host.launch(kernel, count);
        digests[index] ^= digest(host.read(data, count));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  show(digests.data(), digests.size());
}

// What each read returns depends on the order in which the threads' commands reached the queue.
PROGRAM(threads_racing_on_one_buffer) {
  cl_mem data = host.buffer_of(noise(count));
  std::thread launcher([&, kernel = host.bump(data)] {
    for (int round = 0; round < 300; ++round) host.launch(kernel, count);
  });
  for (int round = 0; round < 300; ++round) host.read(data, count);
  launcher.join();
  host.show(data);
}

PROGRAM(two_contexts) {
  Fixture other;
  cl_mem first = host.buffer_of(noise(count));
  host.launch(host.bump(first), count);
  cl_mem second = other.buffer_of(host.read(first, count));
  other.launch(other.bump(second), count);
  other.show(second);
}

PROGRAM(sub_devices) {
  const std::array<cl_device_partition_property, 3> halves{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  cl_uint total = 0;
  Fixture::require(clCreateSubDevices(host.device, halves.data(), 0, nullptr, &total) == CL_SUCCESS && total >= 2);
  std::vector<cl_device_id> parts(total);
  check(clCreateSubDevices(host.device, halves.data(), total, parts.data(), nullptr));
  for (size_t index = 0; index < 2; ++index) {
    Fixture part;
    part.device = parts[index];
    part.context = clCreateContext(nullptr, 1, &part.device, nullptr, nullptr, Checked());
    part.queue = part.new_queue();
    cl_mem data = part.buffer_of(noise(count));
    part.launch(part.bump(data), count);
    part.show(data);
  }
}

PROGRAM(native_kernel) {
  Fixture::require((host.device_value(CL_DEVICE_EXECUTION_CAPABILITIES) & CL_EXEC_NATIVE_KERNEL) != 0);
  struct Arguments {
    cl_uint amount;
    void* data;
  };
  cl_mem data = host.buffer_of(noise(count));
  Arguments arguments{11, data};
  const void* position = &arguments.data;
  const auto add = [](void* block) {
    const auto& given = *static_cast<Arguments*>(block);
    for (size_t index = 0; index < count; ++index) static_cast<cl_uint*>(given.data)[index] += given.amount;
  };
  check(clEnqueueNativeKernel(host.queue, add, &arguments, sizeof arguments, 1, &data, &position, 0, nullptr, nullptr));
  host.launch(host.bump(data), count);
  host.show(data);
}

PROGRAM(event_reference_count) {
  cl_mem data = host.buffer_of(noise(count));
  Words result(count);
  cl_event event = gate(host);
  host.launch(host.bump(data), count);
  cl_event done = read_later(host.queue, data, result);
  cl_uint references = 0;
  check(clGetEventInfo(done, CL_EVENT_REFERENCE_COUNT, sizeof references, &references, nullptr));
  check(clSetUserEventStatus(event, CL_COMPLETE));
  host.finish();
  std::printf("%u\n", references);
}

PROGRAM(read_into_mapping_that_goes_away) {
  constexpr size_t large = 1 << 22;
  cl_mem data = host.buffer_of(noise(count));
  cl_mem staging = host.buffer(large, CL_MEM_ALLOC_HOST_PTR);
  cl_uint* pinned = host.map(staging, CL_MAP_WRITE_INVALIDATE_REGION, 0, large);
  cl_event event = gate(host);
  check(clEnqueueReadBuffer(host.queue, data, CL_FALSE, 0, bytes, pinned, 0, nullptr, nullptr));
  host.unmap(staging, pinned);
  check(clReleaseMemObject(staging));
  host.launch(host.bump(data), count);
  check(clSetUserEventStatus(event, CL_COMPLETE));
  host.show(data);
}

PROGRAM(kernel_overwrites_pending_read) {
  static Words memory = noise(count);
  cl_mem data = host.buffer(bytes, CL_MEM_USE_HOST_PTR, memory.data());
  read_later(host.queue, data, memory);
  host.launch(host.bump(data), count);
  host.finish();
  host.show(data);
}

PROGRAM(read_enqueued_before_its_writer) {
  cl_mem in = host.buffer_of(noise(count));
  cl_mem out = host.buffer(bytes);
  Words result(count);
  cl_event event = clCreateUserEvent(host.context, Checked());
  cl_event done = read_later(host.new_queue(), out, result, event);
  host.launch(host.mix(out, in), count);
  host.finish();
  check(clSetUserEventStatus(event, CL_COMPLETE));
  check(clWaitForEvents(1, &done));
  show(result);
}

PROGRAM(unrelated_user_event_fails) {
  cl_mem data = host.buffer_of(noise(count));
  check(clSetUserEventStatus(clCreateUserEvent(host.context, Checked()), -1));
  host.launch(host.bump(data), count);
  host.show(data);
}
