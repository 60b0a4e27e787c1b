// Maps and unmaps. A map's read-back is what it showed; an unmap's upload is the whole region as the host left it.

#include "layer/calls.hpp"
#include "layer/capture.hpp"
#include "layer/device_work.hpp"
#include "trace/image.hpp"

namespace clr::layer {
namespace {

/// `driver` stores the mapped pointer and the pitches in `pointer` and `pitch`.
template <class Driver>
cl_int map(const EnqueueArgs& enqueue_args, const Side& from, const Shape& shape, cl_map_flags flags,
           void* const& pointer, const HostPitch& pitch, const Driver& driver) {
  if (is_windowed && from.memory) {
    // A writable map is stored again when it is unmapped.
    before_data(host_rows(from.memory->as_image(), shape, {}).packed_size() * (flags == CL_MAP_READ ? 1 : 2));
  }
  Submission submission(enqueue_args);
  submission.uses(from.memory, from.place, shape, Access::read_write);
  submission.may_refresh_host_pointer(from.memory);
  // No flags at all means reading and writing.
  if (flags == 0 || (flags & CL_MAP_READ) != 0) submission.shows_to_host(from.memory);
  submission.follow_completion();
  const Id id = new_id();
  if (!submission.issue(Map{{}, id, from.place, shape, flags}, driver) || id_of(from.memory) == 0 ||
      !submission.pending()) {
    return submission.finish();
  }
  Memory& root = from.memory->root();
  auto mapping = std::make_shared<Mapping>();
  mapping->id = id;
  mapping->place = from.place;
  mapping->shape = shape;
  mapping->region = {pointer, host_rows(from.memory->as_image(), shape, pitch)};
  mapping->writable = flags != CL_MAP_READ;
  mapping->in_root = from.memory->in_root(from.place, shape);
  mapping->pending = submission.pending();
  const auto destination = std::make_shared<Destination>();
  destination->region = mapping->region;
  destination->in_order_queue = submission.in_order_queue();
  destination->overwritten = (flags & CL_MAP_WRITE_INVALIDATE_REGION) != 0;
  if (root.watch && mapping->writable)
    mapping->write = root.watch->begin_write(mapping->in_root, submission.user_events(), WriteCause::hand_over);
  capture_readback(submission, destination);
  {
    const std::lock_guard lock(root.mutex);
    root.mappings.emplace(std::pair(from.memory->id, pointer), std::move(mapping));
  }
  return submission.finish();
}

std::shared_ptr<Mapping> take_mapping(const MemoryRef& memory, void* pointer) {
  if (!memory) return nullptr;
  Memory& root = memory->root();
  const std::lock_guard lock(root.mutex);
  const auto [first, last] = root.mappings.equal_range({memory->id, pointer});
  return first == last ? nullptr : root.mappings.extract(std::prev(last)).mapped();
}

template <class Driver>
cl_int unmap(const EnqueueArgs& enqueue_args, const MemoryRef& memory, void* pointer, const Driver& driver) {
  const std::shared_ptr<Mapping> mapping = take_mapping(memory, pointer);
  Submission submission(enqueue_args);
  if (!mapping) {
    submission.uses(nullptr, Access::write, {});
    submission.issue(Unmap{}, driver);
    return submission.finish();
  }
  if (may_be_written_by_device(mapping->region)) poll_pending();
  const bool shown = mapping->pending->done();
  invalidate_destinations(mapping->region);

  // The region may be gone as soon as the driver has the unmap, so it is captured first.
  std::optional<Blob> upload;
  bool ambiguous = false;
  if (mapping->writable) {
    submission.uses(memory, Access::write, mapping->in_root);
    ambiguous = source_is_ambiguous(submission, mapping->region);
    if (shown) upload = store(mapping->region);
  }
  const bool issued =
      submission.issue(Unmap{.map = mapping->id, .written = mapping->writable}, [&](const EnqueueArgs& on) {
        const PayloadRole role = ambiguous ? PayloadRole::provisional_upload : PayloadRole::upload;
        if (upload) emit_payload(submission.number(), role, std::move(*upload));
        if (mapping->watch) mapping->watch->retire();
        return driver(on);
      });
  if (issued) {
    if (ambiguous)
      enqueue_layer_read(submission, memory, mapping->place, mapping->shape, submission.number(), PayloadRole::upload);
    if (mapping->write) mapping->write->watch->end_write(*mapping->write, submission.number(), 0);
  } else {
    const std::lock_guard lock(memory->root().mutex);
    mapping->watch = nullptr;
    memory->root().mappings.emplace(std::pair(memory->id, pointer), mapping);
  }
  return submission.finish();
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint count, const cl_event* list, cl_event* event, cl_int* status) {
  void* pointer = nullptr;
  *status = map({queue, count, list, event, blocking}, Side::buffer(buffer, offset), Shape::linear(size), flags,
                pointer, {}, [&](const EnqueueArgs& on) {
                  pointer = next.clEnqueueMapBuffer(queue, buffer, on.blocking, flags, offset, size, on.count, on.list,
                                                    on.event, status);
                  return *status;
                });
  return *status == CL_SUCCESS ? pointer : nullptr;
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags, const size_t* origin,
                const size_t* region, size_t* row_pitch, size_t* slice_pitch, cl_uint count, const cl_event* list,
                cl_event* event, cl_int* status) {
  void* pointer = nullptr;
  HostPitch pitch;
  *status = map({queue, count, list, event, blocking}, Side::corner(image, origin), {size3(region)}, flags, pointer,
                pitch, [&](const EnqueueArgs& on) {
                  pointer = next.clEnqueueMapImage(queue, image, on.blocking, flags, origin, region, row_pitch,
                                                   slice_pitch, on.count, on.list, on.event, status);
                  if (*status == CL_SUCCESS)
                    pitch = {row_pitch != nullptr ? *row_pitch : 0, slice_pitch != nullptr ? *slice_pitch : 0};
                  return *status;
                });
  return *status == CL_SUCCESS ? pointer : nullptr;
}

cl_int unmap_object(cl_command_queue queue, cl_mem memory, void* pointer, cl_uint count, const cl_event* list,
                    cl_event* event) {
  return unmap({queue, count, list, event}, find<Memory>(memory), pointer, [&](const EnqueueArgs& on) {
    return next.clEnqueueUnmapMemObject(queue, memory, pointer, on.count, on.list, on.event);
  });
}

/// Fine-grained memory is watched whether it is mapped or not, so its maps only order commands.
bool needs_mapping(const Located& located) { return located.memory && !located.memory->fine_grained; }

cl_int map_shared(cl_command_queue queue, cl_bool blocking, cl_map_flags flags, void* pointer, size_t size,
                  cl_uint count, const cl_event* list, cl_event* event) {
  const EnqueueArgs enqueue_args{queue, count, list, event, blocking};
  const auto driver = [&](const EnqueueArgs& on) {
    return next.clEnqueueSVMMap(queue, on.blocking, flags, pointer, size, on.count, on.list, on.event);
  };
  const Located located = locate(pointer);
  if (!needs_mapping(located)) return submit(enqueue_args, {Migrate{}, {}}, driver);
  return map(enqueue_args, Side::allocation(located), Shape::linear(size), flags, pointer, {}, driver);
}

cl_int unmap_shared(cl_command_queue queue, void* pointer, cl_uint count, const cl_event* list, cl_event* event) {
  const EnqueueArgs enqueue_args{queue, count, list, event};
  const auto driver = [&](const EnqueueArgs& on) {
    return next.clEnqueueSVMUnmap(queue, pointer, on.count, on.list, on.event);
  };
  const Located located = locate(pointer);
  return needs_mapping(located) ? unmap(enqueue_args, located.memory, pointer, driver)
                                : submit(enqueue_args, {Migrate{}, {}}, driver);
}

}  // namespace

void wrap_map_calls(cl_icd_dispatch& table) {
  CLR_WRAP(table, clEnqueueMapBuffer, map_buffer);
  CLR_WRAP(table, clEnqueueMapImage, map_image);
  CLR_WRAP(table, clEnqueueUnmapMemObject, unmap_object);
  CLR_WRAP(table, clEnqueueSVMMap, map_shared);
  CLR_WRAP(table, clEnqueueSVMUnmap, unmap_shared);
}

}  // namespace clr::layer
