// Launches, and native kernels, which are host code and so are recorded by their effect.

#include <cstring>

#include "layer/calls.hpp"
#include "layer/capture.hpp"
#include "layer/device_work.hpp"
#include "layer/output_file.hpp"
#include "layer/window/excerpt.hpp"

namespace clr::layer {
namespace {

/// For --every-launch: a launch is followed by a read of everything that it may have written.
template <class Driver>
cl_int launch_and_read(const EnqueueArgs& enqueue_args, DeviceWork work, const Driver& driver) {
  Submission submission(enqueue_args);
  work.announce(submission);
  submission.follow_completion();
  std::vector<Command> commands{std::move(work.command)};
  std::vector<MemoryRef> written;
  for (const DeviceWork::Use& use : work.uses) {
    if (!use.memory || use.access == Access::read ||
        std::find(written.begin(), written.end(), use.memory) != written.end())
      continue;
    written.push_back(use.memory);
    commands.emplace_back(Read{
        {}, {use.memory->id}, use.memory->image ? Shape{use.memory->image->extent} : Shape::linear(use.memory->size)});
  }
  if (submission.issue_all(commands, driver)) {
    for (size_t index = 0; index < written.size(); ++index) {
      const auto& read = std::get<Read>(commands[index + 1]);
      enqueue_layer_read(submission, written[index], read.from, read.shape, submission.numbers()[index + 1],
                         PayloadRole::readback);
    }
  }
  const cl_int status = submission.finish();
  // What was read waits in memory until it is seen to be complete.
  poll_pending();
  return status;
}

/// Outside a window, a launch that touches no event and no watched memory only has to be counted. Returns nothing if it
/// needs a Submission after all.
template <class Driver>
std::optional<cl_int> launch_unrecorded(const EnqueueArgs& given, const Driver& driver) {
  if (capturing() || given.count != 0 || given.event != nullptr || MemoryTrackingToken::any_held()) return std::nullopt;
  Queue* queue = find_queue(given.queue);
  if (queue == nullptr) return std::nullopt;
  {
    // Nothing waits for this launch by its position, so it may be counted before the driver has it.
    const std::lock_guard lock(queue->mutex);
    if (queue->last_thread != std::this_thread::get_id() || !queue->inherited_user_events.all().empty())
      return std::nullopt;
    queue->enqueued.store(queue->enqueued + 1, std::memory_order_release);
  }
  Call::current()->recorded_as(Excerpt::unwritten_enqueue);
  const cl_int status = driver(given);
  after_launches(1, status == CL_SUCCESS);
  return status;
}

template <class Driver>
[[gnu::noinline]] cl_int submit_launch(const EnqueueArgs& enqueue_args, const Kernel* kernel, Launch&& command,
                                       const Driver& driver) {
  if (kernel != nullptr && !kernel->twins.empty()) command.kernel = kernel_id_in(*kernel, enqueue_args.queue);
  if (options().every_launch && capturing())
    return launch_and_read(enqueue_args, launch_work(kernel, std::move(command)), driver);
  if (kernel == nullptr || MemoryTrackingToken::any_held())
    return submit(enqueue_args, launch_work(kernel, std::move(command)), driver);
  return submit(enqueue_args, {std::move(command), {}}, driver);
}

template <class Describe, class Driver>
cl_int launch(const EnqueueArgs& enqueue_args, const Kernel* kernel, const Describe& describe, const Driver& driver) {
  if (is_windowed) {
    before_launches(1);
    expose_to_launch(kernel);
    if (const auto status = kernel != nullptr ? launch_unrecorded(enqueue_args, driver) : std::nullopt) return *status;
  }
  return submit_launch(enqueue_args, kernel, describe(), driver);
}

// A driver's launch empties the processor's caches. So what runs beside it is marked as hot, which keeps it together.
[[gnu::hot]] cl_int launch_range(cl_command_queue queue, cl_kernel handle, cl_uint dimensions, const size_t* offset,
                                 const size_t* global, const size_t* local, cl_uint count, const cl_event* list,
                                 cl_event* event) {
  const Kernel* kernel = find_kernel(handle);
  return launch(
      {queue, count, list, event}, kernel, [&] { return launch_of(kernel, dimensions, offset, global, local); },
      [&](const EnqueueArgs& on) {
        return next.clEnqueueNDRangeKernel(queue, handle, dimensions, offset, global, local, on.count, on.list,
                                           on.event);
      });
}

cl_int launch_task(cl_command_queue queue, cl_kernel handle, cl_uint count, const cl_event* list, cl_event* event) {
  const Kernel* kernel = find_kernel(handle);
  const size_t one = 1;
  return launch(
      {queue, count, list, event}, kernel, [&] { return launch_of(kernel, 1, nullptr, &one, &one); },
      [&](const EnqueueArgs& on) { return next.clEnqueueTask(queue, handle, on.count, on.list, on.event); });
}

using NativeFunction = void(CL_CALLBACK*)(void*);

struct NativeKernel {
  struct Buffer {
    size_t position;  ///< Of its pointer, in the application's arguments.
    uint64_t size;
  };

  NativeFunction function = nullptr;
  bool has_arguments = false;
  std::vector<Buffer> buffers;
  std::vector<CommandNumber> writes;
  UnknownDestination anywhere;
};

/// The driver's copy of the arguments starts with a pointer to the NativeKernel, padded to keep their alignment.
constexpr size_t native_prefix = 128;

void CL_CALLBACK run_native(void* block) {
  const std::unique_ptr<NativeKernel> native(*static_cast<NativeKernel**>(block));
  uint8_t* arguments = static_cast<uint8_t*>(block) + native_prefix;
  const InCallback callback;
  std::vector<std::pair<ByteSpan, Hash>> before;
  or_stop([&] {
    poll_pending();
    for (const NativeKernel::Buffer& buffer : native->buffers) {
      const uint8_t* bytes = nullptr;
      std::memcpy(&bytes, arguments + buffer.position, sizeof bytes);
      before.emplace_back(ByteSpan(bytes, buffer.size), hash_of({bytes, buffer.size}));
    }
  });
  native->function(native->has_arguments ? arguments : nullptr);
  or_stop([&] {
    for (size_t index = 0; index < before.size(); ++index) {
      const auto& [bytes, old_content] = before[index];
      if (hash_of(bytes) != old_content)
        emit_payload(native->writes[index], PayloadRole::upload, store({bytes.data(), bytes.size()}));
    }
  });
}

cl_int launch_native(cl_command_queue queue, NativeFunction function, void* arguments, size_t size,
                     cl_uint memory_count, const cl_mem* memories, const void** positions, cl_uint count,
                     const cl_event* list, cl_event* event) {
  const bool well_formed = function != nullptr && (arguments != nullptr) == (size > 0) &&
                           (size > 0 || memory_count == 0) && (memory_count > 0) == (memories != nullptr) &&
                           (memory_count > 0) == (positions != nullptr);
  if (!well_formed) {
    const cl_int status = next.clEnqueueNativeKernel(queue, function, arguments, size, memory_count, memories,
                                                     positions, count, list, event);
    if (status == CL_SUCCESS) flag_call();
    return status;
  }
  auto native = std::make_unique<NativeKernel>();
  native->function = function;
  native->has_arguments = size > 0;
  Bytes block(native_prefix + size);
  *reinterpret_cast<NativeKernel**>(block.data()) = native.get();
  if (size > 0) std::memcpy(&block[native_prefix], arguments, size);

  Submission submission({queue, count, list, event});
  std::vector<const void*> moved_positions;
  std::vector<Command> writes;
  for (cl_uint index = 0; index < memory_count; ++index) {
    const auto position =
        static_cast<size_t>(static_cast<const uint8_t*>(positions[index]) - static_cast<uint8_t*>(arguments));
    moved_positions.push_back(block.data() + native_prefix + position);
    const MemoryRef memory = find<Memory>(memories[index]);
    if (id_of(memory) == 0) continue;
    submission.device_uses(memory, Access::read_write, memory->whole());
    native->buffers.push_back({position, memory->size});
    writes.emplace_back(Write{.to = {memory->id}, .shape = Shape::linear(memory->size), .native = true});
  }
  const bool issued = submission.issue_all(std::move(writes), [&](const EnqueueArgs& on) {
    native->writes = submission.numbers();
    return next.clEnqueueNativeKernel(queue, run_native, block.data(), block.size(), memory_count, memories,
                                      memory_count > 0 ? moved_positions.data() : nullptr, on.count, on.list, on.event);
  });
  // It now belongs to run_native, which may already have finished with it.
  if (issued) std::ignore = native.release();
  return submission.finish();
}

}  // namespace

void wrap_launch_calls(cl_icd_dispatch& table) {
  CLR_WRAP(table, clEnqueueNDRangeKernel, launch_range);
  CLR_WRAP(table, clEnqueueTask, launch_task);
  CLR_WRAP(table, clEnqueueNativeKernel, launch_native);
}

}  // namespace clr::layer
