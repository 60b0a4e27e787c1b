// Reads, writes, copies and fills, of buffers, images and shared allocations.

#include "layer/calls.hpp"
#include "layer/capture.hpp"
#include "layer/host_pointers.hpp"
#include "trace/image.hpp"

namespace clr::layer {
namespace {

/// The host's side of a transfer.
struct HostSide {
  const void* pointer;
  HostPitch pitch;
  Size3 origin{};

  HostRegion region(const Side& device, const Shape& shape) const {
    const Rows rows = host_rows(device.memory ? device.memory->as_image() : nullptr, shape, pitch);
    HostRegion result(pointer, rows);
    if (pointer != nullptr) result.base += rows.offset_of(origin);
    return result;
  }
};

cl_int upload(const EnqueueArgs& enqueue_args, const Side& to, const Shape& shape, const HostSide& host,
              const Driver& driver) {
  const HostRegion source = host.region(to, shape);
  if (const auto status = transfer_on_device(enqueue_args, Direction::upload, to, shape, source, driver))
    return *status;
  if (is_windowed) before_data(source.size());
  Submission submission(enqueue_args);
  submission.uses(to.memory, to.place, shape, Access::write);
  const bool ambiguous = source_is_ambiguous(submission, source);
  const bool watches = !ambiguous && !submission.blocking() && capturing();
  if (watches) submission.follow_completion();
  SourceCapture capture(source, to.memory, submission.blocking(), !ambiguous);
  if (submission.issue(Write{{}, to.place, shape, host.pitch}, driver) && id_of(to.memory) != 0) {
    if (ambiguous) enqueue_layer_read(submission, to.memory, to.place, shape, submission.number(), PayloadRole::upload);
    Blob data = capture.take();
    emit_payload(submission.number(), ambiguous ? PayloadRole::provisional_upload : PayloadRole::upload, data);
    if (watches) watch_source(submission, source, std::move(data));
  }
  return submission.finish();
}

cl_int download(const EnqueueArgs& enqueue_args, const Side& from, const Shape& shape, const HostSide& host,
                const Driver& driver) {
  const HostRegion target = host.region(from, shape);
  if (const auto status = transfer_on_device(enqueue_args, Direction::download, from, shape, target, driver))
    return *status;
  if (is_windowed) before_data(target.size());
  Submission submission(enqueue_args);
  // A read into the buffer's own host pointer is how an application refreshes that memory.
  const bool refreshes = from.memory && from.memory->root().watch && from.memory->root().watch->holds(host.pointer);
  submission.uses(from.memory, from.place, shape, refreshes ? Access::read_write : Access::read);
  if (refreshes) submission.may_refresh_host_pointer(from.memory);
  submission.shows_to_host(from.memory);
  if (!refreshes && MemoryTrackingToken::any_held()) HostPointerPlace::note_read_into(target.addresses());
  submission.follow_completion();
  const auto destination = announce_overwrite(target, submission.dependencies());
  if (submission.issue(Read{{}, from.place, shape, host.pitch}, driver) && id_of(from.memory) != 0)
    capture_readback(submission, destination);
  return submission.finish();
}

/// Reading and writing take the same arguments, but for the constness of the pointer.
template <class Pointer>
struct Transfers {
  static constexpr auto transfer = std::is_same_v<Pointer, void*> ? download : upload;

  static cl_int buffer(cl_int (*real)(cl_command_queue, cl_mem, cl_bool, size_t, size_t, Pointer, cl_uint,
                                      const cl_event*, cl_event*),
                       cl_command_queue queue, cl_mem memory, cl_bool blocking, size_t offset, size_t size,
                       Pointer host, cl_uint count, const cl_event* list, cl_event* event) {
    return transfer({queue, count, list, event, blocking}, Side::buffer(memory, offset), Shape::linear(size), {host},
                    [&](const EnqueueArgs& on) {
                      return real(queue, memory, on.blocking, offset, size, host, on.count, on.list, on.event);
                    });
  }

  using RectFunction = std::conditional_t<std::is_same_v<Pointer, void*>, decltype(next.clEnqueueReadBufferRect),
                                          decltype(next.clEnqueueWriteBufferRect)>;
  static cl_int rect(RectFunction real, cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t* origin,
                     const size_t* host_origin, const size_t* region, size_t row_pitch, size_t slice_pitch,
                     size_t host_row_pitch, size_t host_slice_pitch, Pointer host, cl_uint count, const cl_event* list,
                     cl_event* event) {
    return transfer({queue, count, list, event, blocking}, Side::corner(memory, origin, row_pitch, slice_pitch),
                    Shape::rectangle(size3(region)), {host, {host_row_pitch, host_slice_pitch}, size3(host_origin)},
                    [&](const EnqueueArgs& on) {
                      return real(queue, memory, on.blocking, origin, host_origin, region, row_pitch, slice_pitch,
                                  host_row_pitch, host_slice_pitch, host, on.count, on.list, on.event);
                    });
  }

  using ImageFunction = std::conditional_t<std::is_same_v<Pointer, void*>, decltype(next.clEnqueueReadImage),
                                           decltype(next.clEnqueueWriteImage)>;
  static cl_int image(ImageFunction real, cl_command_queue queue, cl_mem memory, cl_bool blocking, const size_t* origin,
                      const size_t* region, size_t row_pitch, size_t slice_pitch, Pointer host, cl_uint count,
                      const cl_event* list, cl_event* event) {
    return transfer({queue, count, list, event, blocking}, Side::corner(memory, origin), {size3(region)},
                    {host, {row_pitch, slice_pitch}}, [&](const EnqueueArgs& on) {
                      return real(queue, memory, on.blocking, origin, region, row_pitch, slice_pitch, host, on.count,
                                  on.list, on.event);
                    });
  }
};

cl_int copy_between_pointers(decltype(next.clEnqueueSVMMemcpy) real, cl_command_queue queue, cl_bool blocking,
                             void* to_pointer, const void* from_pointer, size_t size, cl_uint count,
                             const cl_event* list, cl_event* event) {
  const EnqueueArgs enqueue_args{queue, count, list, event, blocking};
  const Driver driver = [&](const EnqueueArgs& on) {
    return real(queue, on.blocking, to_pointer, from_pointer, size, on.count, on.list, on.event);
  };
  const Side from = Side::allocation(locate(from_pointer));
  const Side to = Side::allocation(locate(to_pointer));
  const Shape shape = Shape::linear(size);
  if (size > 0 && from.memory && to.memory) return submit(enqueue_args, copy_work(from, to, shape), driver);
  if (size > 0 && to.memory) return upload(enqueue_args, to, shape, {from_pointer}, driver);
  if (size > 0 && from.memory) return download(enqueue_args, from, shape, {to_pointer}, driver);
  if (size > 0 && (is_foreign_allocation(queue, to_pointer) || is_foreign_allocation(queue, from_pointer)))
    return flag_transfer(enqueue_args, nullptr, driver);

  // Between two host addresses only the ordering matters, and that the destination is about to change.
  Submission submission(enqueue_args);
  submission.follow_completion();
  const auto destination = announce_overwrite({to_pointer, size}, submission.dependencies());
  destination->overwritten = true;
  if (submission.issue(Migrate{}, driver)) capture_readback(submission, destination);
  return submission.finish();
}

cl_int copy_buffer(cl_command_queue queue, cl_mem from, cl_mem to, size_t from_offset, size_t to_offset, size_t size,
                   cl_uint count, const cl_event* list, cl_event* event) {
  return submit({queue, count, list, event},
                copy_work(Side::buffer(from, from_offset), Side::buffer(to, to_offset), Shape::linear(size)),
                [&](const EnqueueArgs& on) {
                  return next.clEnqueueCopyBuffer(queue, from, to, from_offset, to_offset, size, on.count, on.list,
                                                  on.event);
                });
}

cl_int copy_rect(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                 const size_t* region, size_t from_row, size_t from_slice, size_t to_row, size_t to_slice,
                 cl_uint count, const cl_event* list, cl_event* event) {
  return submit({queue, count, list, event},
                copy_work(Side::corner(from, from_origin, from_row, from_slice),
                          Side::corner(to, to_origin, to_row, to_slice), Shape::rectangle(size3(region))),
                [&](const EnqueueArgs& on) {
                  return next.clEnqueueCopyBufferRect(queue, from, to, from_origin, to_origin, region, from_row,
                                                      from_slice, to_row, to_slice, on.count, on.list, on.event);
                });
}

cl_int copy_image(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* from_origin, const size_t* to_origin,
                  const size_t* region, cl_uint count, const cl_event* list, cl_event* event) {
  return submit({queue, count, list, event},
                copy_work(Side::corner(from, from_origin), Side::corner(to, to_origin), {size3(region)}),
                [&](const EnqueueArgs& on) {
                  return next.clEnqueueCopyImage(queue, from, to, from_origin, to_origin, region, on.count, on.list,
                                                 on.event);
                });
}

cl_int copy_image_to_buffer(cl_command_queue queue, cl_mem from, cl_mem to, const size_t* origin, const size_t* region,
                            size_t offset, cl_uint count, const cl_event* list, cl_event* event) {
  return submit(
      {queue, count, list, event}, copy_work(Side::corner(from, origin), Side::buffer(to, offset), {size3(region)}),
      [&](const EnqueueArgs& on) {
        return next.clEnqueueCopyImageToBuffer(queue, from, to, origin, region, offset, on.count, on.list, on.event);
      });
}

cl_int copy_buffer_to_image(cl_command_queue queue, cl_mem from, cl_mem to, size_t offset, const size_t* origin,
                            const size_t* region, cl_uint count, const cl_event* list, cl_event* event) {
  return submit(
      {queue, count, list, event}, copy_work(Side::buffer(from, offset), Side::corner(to, origin), {size3(region)}),
      [&](const EnqueueArgs& on) {
        return next.clEnqueueCopyBufferToImage(queue, from, to, offset, origin, region, on.count, on.list, on.event);
      });
}

cl_int fill_buffer(cl_command_queue queue, cl_mem buffer, const void* pattern, size_t pattern_size, size_t offset,
                   size_t size, cl_uint count, const cl_event* list, cl_event* event) {
  return submit({queue, count, list, event},
                fill_work(Side::buffer(buffer, offset), Shape::linear(size), pattern, pattern_size),
                [&](const EnqueueArgs& on) {
                  return next.clEnqueueFillBuffer(queue, buffer, pattern, pattern_size, offset, size, on.count, on.list,
                                                  on.event);
                });
}

cl_int fill_image(cl_command_queue queue, cl_mem image, const void* colour, const size_t* origin, const size_t* region,
                  cl_uint count, const cl_event* list, cl_event* event) {
  return submit({queue, count, list, event}, fill_image_work(image, colour, origin, region),
                [&](const EnqueueArgs& on) {
                  return next.clEnqueueFillImage(queue, image, colour, origin, region, on.count, on.list, on.event);
                });
}

cl_int fill_pointer(decltype(next.clEnqueueSVMMemFill) real, cl_command_queue queue, void* pointer, const void* pattern,
                    size_t pattern_size, size_t size, cl_uint count, const cl_event* list, cl_event* event) {
  return submit({queue, count, list, event},
                fill_work(Side::allocation(locate(pointer)), Shape::linear(size), pattern, pattern_size),
                [&](const EnqueueArgs& on) {
                  return real(queue, pointer, pattern, pattern_size, size, on.count, on.list, on.event);
                });
}

cl_int set_bytes(clEnqueueMemsetINTEL_fn real, cl_command_queue queue, void* pointer, cl_int value, size_t size,
                 cl_uint count, const cl_event* list, cl_event* event) {
  const auto byte = static_cast<uint8_t>(value);
  return submit({queue, count, list, event},
                fill_work(Side::allocation(locate(pointer)), Shape::linear(size), &byte, 1),
                [&](const EnqueueArgs& on) { return real(queue, pointer, value, size, on.count, on.list, on.event); });
}

cl_int migrate(cl_command_queue queue, cl_uint memory_count, const cl_mem* memories, cl_mem_migration_flags flags,
               cl_uint count, const cl_event* list, cl_event* event) {
  Submission submission({queue, count, list, event});
  Migrate command{{}, {}, flags};
  for (cl_uint index = 0; memories != nullptr && index < memory_count; ++index) {
    const MemoryRef memory = find<Memory>(memories[index]);
    submission.uses(memory, Access::read_write, memory ? memory->whole() : Range{});
    submission.may_refresh_host_pointer(memory);
    command.memories.push_back(id_of(memory));
  }
  submission.issue(std::move(command), [&](const EnqueueArgs& on) {
    return next.clEnqueueMigrateMemObjects(queue, memory_count, memories, flags, on.count, on.list, on.event);
  });
  return submission.finish();
}

}  // namespace

void wrap_transfer_calls(cl_icd_dispatch& table, Extensions& extensions) {
  CLR_WRAP(table, clEnqueueReadBuffer, Transfers<void*>::buffer);
  CLR_WRAP(table, clEnqueueReadBufferRect, Transfers<void*>::rect);
  CLR_WRAP(table, clEnqueueReadImage, Transfers<void*>::image);
  CLR_WRAP(table, clEnqueueWriteBuffer, Transfers<const void*>::buffer);
  CLR_WRAP(table, clEnqueueWriteBufferRect, Transfers<const void*>::rect);
  CLR_WRAP(table, clEnqueueWriteImage, Transfers<const void*>::image);
  CLR_WRAP(table, clEnqueueCopyBuffer, copy_buffer);
  CLR_WRAP(table, clEnqueueCopyBufferRect, copy_rect);
  CLR_WRAP(table, clEnqueueCopyImage, copy_image);
  CLR_WRAP(table, clEnqueueCopyImageToBuffer, copy_image_to_buffer);
  CLR_WRAP(table, clEnqueueCopyBufferToImage, copy_buffer_to_image);
  CLR_WRAP(table, clEnqueueFillBuffer, fill_buffer);
  CLR_WRAP(table, clEnqueueFillImage, fill_image);
  CLR_WRAP(table, clEnqueueMigrateMemObjects, migrate);
  CLR_WRAP(table, clEnqueueSVMMemcpy, copy_between_pointers);
  CLR_WRAP(table, clEnqueueSVMMemFill, fill_pointer);
  add_extension<copy_between_pointers>(extensions, "clEnqueueMemcpyINTEL");
  add_extension<fill_pointer>(extensions, "clEnqueueMemFillINTEL");
  add_extension<set_bytes>(extensions, "clEnqueueMemsetINTEL");
}

}  // namespace clr::layer
