#include "layer/capture.hpp"

#include <cstdlib>

#include "layer/os/process.hpp"
#include "trace/image.hpp"
#include "trace/os/threads.hpp"
#include "trace/workspace.hpp"

namespace clr::layer {
namespace {

constexpr Size3 corner{};
/// With fewer, the driver and the writer's threads only take turns.
constexpr size_t least_cores_to_overlap = 4;

cl_uint count_of(std::span<const cl_event> events) { return static_cast<cl_uint>(events.size()); }

/// For memory whose flags forbid the host to read it.
cl_int read_through_copy(const LayerRead& read, cl_event* done) {
  auto* context = query_value<cl_context>(query_of(next.clGetCommandQueueInfo, read.queue), CL_QUEUE_CONTEXT);
  cl_int status = CL_SUCCESS;
  cl_mem scratch = next.clCreateBuffer(context, CL_MEM_READ_WRITE, read.size, nullptr, &status);
  if (status != CL_SUCCESS) return status;
  const size_t* origin = read.place.origin.data();
  const size_t* extent = read.shape.extent.data();
  cl_event copied = nullptr;
  status = read.memory.image
               ? next.clEnqueueCopyImageToBuffer(read.queue, read.memory.mem(), scratch, origin, extent, 0,
                                                 count_of(read.after), read.after.data(), &copied)
               : next.clEnqueueCopyBufferRect(read.queue, read.memory.mem(), scratch, origin, corner.data(), extent,
                                              read.place.row_pitch, read.place.slice_pitch, 0, 0, count_of(read.after),
                                              read.after.data(), &copied);
  if (status == CL_SUCCESS) {
    status = next.clEnqueueReadBuffer(read.queue, scratch, CL_FALSE, 0, read.size, read.into, 1, &copied, done);
    next.clReleaseEvent(copied);
  }
  next.clReleaseMemObject(scratch);
  return status;
}

bool has_changed(const HostRegion& source, const Blob& data) {
  const BorrowedWorkspace work = borrow_workspace();
  for (uint64_t at = 0; at < data.size; at += chunk_size) {
    const size_t size = std::min(chunk_size, data.size - at);
    const std::span<uint8_t> bytes(at_least(work->frames, size), size);
    os::Peeked peeked = os::Peeked::copied;
    source.rows.for_each_piece({at, at + bytes.size()}, [&](uint64_t offset, uint64_t packed, uint64_t length) {
      if (peeked == os::Peeked::copied) peeked = os::peek(source.base + offset, {&bytes[packed - at], length});
    });
    if (peeked != os::Peeked::copied) return peeked == os::Peeked::gone;
    if (data.chunks.empty() ? !std::ranges::equal(bytes, data.bytes) : hash_of(bytes) != data.chunks[at / chunk_size])
      return true;
  }
  return false;
}

}  // namespace

SourceCapture::SourceCapture(const HostRegion& source, const MemoryRef& target, bool blocks, bool is_final)
    : source_(source) {
  constexpr uint64_t least_size = 4U << 20;
  if (!blocks || !is_final || source.size() < least_size || id_of(target) == 0 || !capturing()) return;
  // The driver may yet refuse the call, and its pointer then need not lead anywhere.
  std::array<uint8_t, 1> byte{};
  const auto is_there = [&](uint64_t at) { return os::peek(source.base + at, byte) == os::Peeked::copied; };
  if (!source.rows.contiguous() || source.size() > target->size || !is_there(0) || !is_there(source.size() - 1)) return;
  if (os::other_threads_are_dead() || os::usable_cores() < least_cores_to_overlap) return;
  const auto task = std::make_shared<std::packaged_task<Blob()>>([source] { return store(source); });
  std::future<Blob> stored = task->get_future();
  try {
    os::start_background_thread("clreplay-pack", [task] { (*task)(); });
    early_ = std::move(stored);
  } catch (const std::system_error&) {
    return;  // It is stored after the call.
  }
}

SourceCapture::~SourceCapture() {
  const os::CancellationGuard no_cancellation;
  if (early_.valid()) early_.wait();
}

cl_int enqueue_read(const LayerRead& read, cl_event* done) {
  const Memory& memory = read.memory;
  const size_t* origin = read.place.origin.data();
  const size_t* extent = read.shape.extent.data();
  if (memory.allocation) {
    if (memory.copy_function == nullptr) return CL_INVALID_OPERATION;
    const uint8_t* from = static_cast<uint8_t*>(memory.handle) + origin[0];
    return memory.copy_function(read.queue, CL_FALSE, read.into, from, read.size, count_of(read.after),
                                read.after.data(), done);
  }
  if ((memory.flags & (CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_WRITE_ONLY)) != 0) return read_through_copy(read, done);
  if (memory.image) {
    return next.clEnqueueReadImage(read.queue, memory.mem(), CL_FALSE, origin, extent, 0, 0, read.into,
                                   count_of(read.after), read.after.data(), done);
  }
  if (read.shape.rectangular) {
    return next.clEnqueueReadBufferRect(read.queue, memory.mem(), CL_FALSE, origin, corner.data(), extent,
                                        read.place.row_pitch, read.place.slice_pitch, 0, 0, read.into,
                                        count_of(read.after), read.after.data(), done);
  }
  return next.clEnqueueReadBuffer(read.queue, memory.mem(), CL_FALSE, origin[0], read.size, read.into,
                                  count_of(read.after), read.after.data(), done);
}

bool source_is_ambiguous(Submission& submission, const HostRegion& source) {
  const Located shared = locate(source.base);
  const bool kernels_write_there = shared.memory && shared.memory->fine_grained;
  if (!submission.waits_for_user_event() && !kernels_write_there && !may_be_written_by_device(source)) return false;
  submission.follow_completion();
  return true;
}

void enqueue_layer_read(Submission& submission, const MemoryRef& memory, const Place& place, const Shape& shape,
                        CommandNumber command, PayloadRole role) {
  if (!memory || !submission.pending() || !capturing()) return;
  const size_t size = host_rows(memory->as_image(), shape, {}).packed_size();
  const std::shared_ptr<void> storage(std::malloc(size), std::free);
  auto* queue = static_cast<cl_command_queue>(submission.queue()->handle);
  cl_event after = submission.pending()->event();
  cl_event done = nullptr;
  // On a failure the command is left without its final payload, which every reader of the trace reports.
  if (!storage || enqueue_read({queue, *memory, place, shape, storage.get(), size, {&after, 1}}, &done) != CL_SUCCESS) {
    return;
  }
  // A blocking call flushes its queue, and other queues may come to wait for this read.
  if (submission.blocking() && !submission.user_events().any_unset()) next.clFlush(queue);
  // Every command counted so far was enqueued before the read, so the next one is the first to vouch for it.
  auto pending =
      std::make_shared<Pending>(done, *submission.queue(), submission.queue()->enqueued + 1, submission.user_events());
  pending->on_completion([storage, size, command, role, tracking = MemoryTrackingToken()](Completion completion) {
    if (completion == Completion::succeeded) emit_payload(command, role, store({storage.get(), size}));
  });
  submission.track_after(pending);
  const std::lock_guard lock(memory->root().mutex);
  memory->root().layer_reads.push_back(pending);
}

void watch_source(Submission& submission, const HostRegion& source, Blob data) {
  if (!submission.pending()) return;
  submission.on_completion(
      [listed = add_source(source), data = std::move(data), command = submission.number()](Completion completion) {
        // Another thread may enqueue a read into the same memory meanwhile.
        if (completion == Completion::succeeded && !listed->overwritten && has_changed(listed->region, data) &&
            !listed->overwritten)
          emit_payload(command, PayloadRole::provisional_upload, data);
        remove_source(*listed);
      });
}

void capture_readback(Submission& submission, const std::shared_ptr<Destination>& destination) {
  if (!submission.pending()) return;
  add_destination(destination);
  submission.on_completion([destination, command = submission.number()](Completion completion) {
    if (completion == Completion::succeeded && !destination->overwritten) {
      Blob data = store(destination->region);
      // Another thread may have enqueued a read into the same memory meanwhile.
      if (!destination->overwritten) emit_payload(command, PayloadRole::readback, std::move(data));
    }
    remove_destination(*destination);
  });
}

}  // namespace clr::layer
