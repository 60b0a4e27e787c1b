// Reads, writes, copies, fills and maps: each is issued again as the kind of call that it was.

#include "replay/os/this_process.hpp"
#include "replay/run/worker/executor.hpp"
#include "trace/text.hpp"

namespace clr::worker {

void Executor::relocate_upload(std::span<uint8_t> bytes, uint64_t offset) {
  if (relocation_.to_actual(bytes, offset))
    channel_.warn("values in the data that point into shared allocations were taken for pointers, and relocated");
}

void Executor::load_upload(const HostRegion& into, uint64_t offset) {
  if (!step_->upload) return;
  // The storage is not reserved, so nothing else would refuse before the machine had run out of memory.
  if (into.size() > os::physical_memory()) throw std::bad_alloc();
  read_blob(*step_->upload, chunks_, 0, into);
  if (into.rows.contiguous()) relocate_upload({into.base, into.size()}, offset);
  channel_.tick();
}

Hash Executor::send_unless_expected(CommandNumber number, std::span<const Hash> expected, size_t index,
                                    ByteSpan chunk) {
  const Hash name = hash_of(chunk);
  if (index < expected.size() && expected[index] == name) return name;
  // A racing kernel may still be changing a mapping, and the name has to be that of what is sent.
  const Bytes fixed(chunk.begin(), chunk.end());
  const Hash fixed_name = hash_of(fixed);
  channel_.send(MessageKind::chunk, number, raw_bytes(fixed_name), fixed);
  return fixed_name;
}

std::function<void()> Executor::readback_of(const HostRegion& region, uint64_t offset) {
  std::vector<Hash> known = step_->readback ? step_->readback->chunks : std::vector<Hash>();
  return [this, region, offset, known = std::move(known), number = step_->number] {
    Bytes restored;
    if (relocation_.active() && region.rows.contiguous()) {
      restored = copy_bytes(region.base, region.size());
      relocation_.to_recorded(restored, offset);
    }
    const auto send_if_new = [&](size_t index, ByteSpan bytes) {
      return send_unless_expected(number, known, index, bytes);
    };
    const HostRegion source = restored.empty() ? region : HostRegion(restored.data(), restored.size());
    channel_.send(Payload{number, PayloadRole::readback, make_blob(source, send_if_new)});
  };
}

void Executor::transfer(Direction direction, const Ordering& on, const Place& place, const Shape& shape,
                        const HostPitch& pitch, void* host) {
  const Memory& memory = memories_.at(place.memory);
  const bool writes = direction == Direction::write;
  const size_t* origin = place.origin.data();
  const size_t* extent = shape.extent.data();
  if (memory.allocation) {
    void* to = writes ? memory.host.base + origin[0] : host;
    const void* from = writes ? host : memory.host.base + origin[0];
    if (!memory.is_usm())
      return CLR_CALL(clEnqueueSVMMemcpy, on.queue, on.blocking, to, from, extent[0], on.count, on.list, on.event);
    return call_extension<clEnqueueMemcpyINTEL_fn>("clEnqueueMemcpyINTEL", on.queue, on.blocking, to, from, extent[0],
                                                   on.count, on.list, on.event);
  }
  cl_mem handle = memory.handle.get();
  const auto issue = [&](std::string_view kind, auto write, auto read, auto... where) {
    const cl_int status = writes ? write(on.queue, handle, on.blocking, where..., host, on.count, on.list, on.event)
                                 : read(on.queue, handle, on.blocking, where..., host, on.count, on.list, on.event);
    if (status != CL_SUCCESS) require_success(status, formatted("clEnqueue{}{}", writes ? "Write" : "Read", kind));
  };
  if (memory.image)
    return issue("Image", api.clEnqueueWriteImage, api.clEnqueueReadImage, origin, extent, pitch.row, pitch.slice);
  if (!shape.rectangular)
    return issue("Buffer", api.clEnqueueWriteBuffer, api.clEnqueueReadBuffer, origin[0], extent[0]);
  constexpr Size3 corner{};
  issue("BufferRect", api.clEnqueueWriteBufferRect, api.clEnqueueReadBufferRect, origin, corner.data(), extent,
        place.row_pitch, place.slice_pitch, pitch.row, pitch.slice);
}

HostRegion Executor::stage_transfer(Job& job, const Place& place, const Shape& shape, const HostPitch& pitch) {
  const Rows rows = host_rows(memories_.at(place.memory).as_image(), shape, pitch);
  // Some drivers touch the last row's padding too.
  job.storage = rows.contiguous() ? os::zeroed_memory(rows.span(), os::Density::full)
                                  : os::zeroed_memory(rows.span() + rows.slice_pitch);
  job.stored_bytes = rows.packed_size();
  return {job.storage.get(), rows};
}

void Executor::enqueue_upload(const Ordering& on, Job& job, const Place& to, const Shape& shape,
                              const HostPitch& pitch) {
  const HostRegion source = stage_transfer(job, to, shape, pitch);
  load_upload(source, to.origin[0]);
  transfer(Direction::write, on, to, shape, pitch, source.base);
}

void Executor::run(const Write& command) {
  enqueue(command.on, [&](const Ordering& on, Job& job) {
    if (step_->upload && is_streamed(job, command.to, command.shape))
      return stream(Direction::write, on, job, command.to, command.shape, command.host);
    enqueue_upload(on, job, command.to, command.shape, command.host);
  });
}

void Executor::run(const Read& command) {
  enqueue(command.on, [&](const Ordering& on, Job& job) {
    if (is_streamed(job, command.from, command.shape))
      return stream(Direction::read, on, job, command.from, command.shape, command.host);
    const HostRegion destination = stage_transfer(job, command.from, command.shape, command.host);
    job.on_completion = readback_of(destination, command.from.origin[0]);
    transfer(Direction::read, on, command.from, command.shape, command.host, destination.base);
  });
}

void Executor::run(const Copy& command) {
  const Memory& source = memories_.at(command.from.memory);
  const Memory& target = memories_.at(command.to.memory);
  cl_mem from = source.handle.get();
  cl_mem to = target.handle.get();
  const size_t* from_origin = command.from.origin.data();
  const size_t* to_origin = command.to.origin.data();
  const size_t* extent = command.shape.extent.data();
  enqueue(command.on, [&](const Ordering& on, Job&) {
    if (source.allocation && (!target.allocation || target.is_usm())) {
      transfer(Direction::write, on, command.to, command.shape, {}, source.host.base + from_origin[0]);
    } else if (target.allocation) {
      transfer(Direction::read, on, command.from, command.shape, {}, target.host.base + to_origin[0]);
    } else if (source.image && target.image) {
      CLR_CALL(clEnqueueCopyImage, on.queue, from, to, from_origin, to_origin, extent, on.count, on.list, on.event);
    } else if (source.image) {
      CLR_CALL(clEnqueueCopyImageToBuffer, on.queue, from, to, from_origin, extent, to_origin[0], on.count, on.list,
               on.event);
    } else if (target.image) {
      CLR_CALL(clEnqueueCopyBufferToImage, on.queue, from, to, from_origin[0], to_origin, extent, on.count, on.list,
               on.event);
    } else if (command.shape.rectangular) {
      CLR_CALL(clEnqueueCopyBufferRect, on.queue, from, to, from_origin, to_origin, extent, command.from.row_pitch,
               command.from.slice_pitch, command.to.row_pitch, command.to.slice_pitch, on.count, on.list, on.event);
    } else {
      CLR_CALL(clEnqueueCopyBuffer, on.queue, from, to, from_origin[0], to_origin[0], extent[0], on.count, on.list,
               on.event);
    }
  });
}

void Executor::run(const Fill& command) {
  const Memory& memory = memories_.at(command.to.memory);
  const uint64_t offset = command.to.origin[0];
  const uint64_t size = command.shape.extent[0];
  Bytes pattern = command.pattern;
  if (memory.image) pattern.resize(sizeof(cl_float4));
  relocate_upload(pattern, 0);
  enqueue(command.on, [&](const Ordering& on, Job&) {
    if (memory.image) {
      CLR_CALL(clEnqueueFillImage, on.queue, memory.handle.get(), pattern.data(), command.to.origin.data(),
               command.shape.extent.data(), on.count, on.list, on.event);
    } else if (memory.is_usm()) {
      call_extension<clEnqueueMemFillINTEL_fn>("clEnqueueMemFillINTEL", on.queue, memory.host.base + offset,
                                               pattern.data(), pattern.size(), size, on.count, on.list, on.event);
    } else if (memory.allocation) {
      CLR_CALL(clEnqueueSVMMemFill, on.queue, memory.host.base + offset, pattern.data(), pattern.size(), size, on.count,
               on.list, on.event);
    } else {
      CLR_CALL(clEnqueueFillBuffer, on.queue, memory.handle.get(), pattern.data(), pattern.size(), offset, size,
               on.count, on.list, on.event);
    }
  });
}

void Executor::run(const Map& command) {
  const Memory& memory = memories_.at(command.from.memory);
  const uint64_t offset = command.from.origin[0];
  const uint64_t size = command.shape.extent[0];
  HostRegion region;
  const JobRef job = enqueue(command.on, [&](const Ordering& on, Job& issued) {
    void* pointer = nullptr;
    HostPitch pitch;
    if (memory.allocation) {
      pointer = memory.host.base + offset;
      CLR_CALL(clEnqueueSVMMap, on.queue, on.blocking, command.flags, pointer, size, on.count, on.list, on.event);
    } else if (memory.image) {
      pointer = CLR_CREATE(clEnqueueMapImage, on.queue, memory.handle.get(), on.blocking, command.flags,
                           command.from.origin.data(), command.shape.extent.data(), &pitch.row, &pitch.slice, on.count,
                           on.list, on.event);
    } else {
      pointer = CLR_CREATE(clEnqueueMapBuffer, on.queue, memory.handle.get(), on.blocking, command.flags, offset, size,
                           on.count, on.list, on.event);
    }
    region = {pointer, host_rows(memory.as_image(), command.shape, pitch)};
    if ((command.flags & CL_MAP_WRITE_INVALIDATE_REGION) == 0) issued.on_completion = readback_of(region, offset);
  });
  mappings_[command.id] = {command, region, job};
}

void Executor::run(const Unmap& command) {
  const Mapping mapping = std::move(mappings_.extract(command.map).mapped());
  if (mapping.region.base == nullptr) return run(Migrate{command.on});
  const Place& place = mapping.command.from;
  const Memory& memory = memories_.at(place.memory);
  jobs_.wait({mapping.job});
  // A map that a user event still holds back has shown nothing and cannot be stored to, so its data follows as a write.
  const bool mapped = mapping.job->done && !mapping.job->aborted;
  mapping.job->on_completion = nullptr;
  if (mapped) load_upload(mapping.region, place.origin[0]);
  enqueue(command.on, [&](const Ordering& on, Job& job) {
    if (memory.allocation) {
      CLR_CALL(clEnqueueSVMUnmap, on.queue, mapping.region.base, on.count, on.list, on.event);
    } else {
      CLR_CALL(clEnqueueUnmapMemObject, on.queue, memory.handle.get(), mapping.region.base, on.count, on.list,
               on.event);
    }
    if (mapped || !step_->upload) return;
    const Owned<cl_event> unmapped = own(*on.event, api.clReleaseEvent);
    cl_event after = unmapped.get();
    enqueue_upload({on.queue, CL_FALSE, 1, &after, on.event}, job, place, mapping.command.shape, {});
  });
}

}  // namespace clr::worker
