// Reads, writes, copies, fills and maps: each is issued again as the kind of call that it was.

#include "replay/os/this_process.hpp"
#include "replay/run/worker/executor.hpp"

namespace clr::worker {
namespace {

constexpr Size3 corner{};

}  // namespace

void Executor::relocate_upload(std::span<uint8_t> bytes, uint64_t offset) {
  if (relocation_.to_actual(bytes, offset)) {
    channel_.warn("values in the data that point into shared allocations were taken for pointers, and relocated");
  }
}

void Executor::load_upload(const HostRegion& into, uint64_t offset) {
  if (!step_->upload) return;
  // The storage is not reserved, so nothing else would refuse before the machine had run out of memory.
  if (into.size() > os::physical_memory()) throw std::bad_alloc();
  read_blob(*step_->upload, chunks_, 0, into);
  if (into.rows.contiguous()) relocate_upload({into.base, into.size()}, offset);
  channel_.tick();
}

std::function<void()> Executor::readback_of(const HostRegion& region, uint64_t offset) {
  std::vector<Hash> known = step_->readback ? step_->readback->chunks : std::vector<Hash>();
  return [this, region, offset, known = std::move(known), number = step_->number] {
    Bytes restored;
    if (relocation_.active() && region.rows.contiguous()) {
      restored = copy_bytes(region.base, region.size());
      relocation_.to_recorded(restored, offset);
    }
    Blob data = make_blob(restored.empty() ? region : HostRegion(restored.data(), restored.size()),
                          [&](size_t index, ByteSpan bytes) {
                            const Hash name = hash_of(bytes);
                            if (index < known.size() && known[index] == name) return name;
                            // A racing kernel may still be changing a mapping, and the name has to be that of what is
                            // sent.
                            const Bytes fixed(bytes.begin(), bytes.end());
                            const Hash fixed_name = hash_of(fixed);
                            channel_.send(MessageKind::chunk, number, raw_bytes(fixed_name), fixed);
                            return fixed_name;
                          });
    channel_.send(Payload{number, PayloadRole::readback, std::move(data)});
  };
}

void Executor::copy_pointers(const Memory& allocation, const Ordering& on, void* to, const void* from, uint64_t size) {
  if (!allocation.is_usm())
    return CLR_CALL(clEnqueueSVMMemcpy, on.queue, on.blocking, to, from, size, on.count, on.list, on.event);
  const char* name = "clEnqueueMemcpyINTEL";
  require_success(
      extension<clEnqueueMemcpyINTEL_fn>(name)(on.queue, on.blocking, to, from, size, on.count, on.list, on.event),
      name);
}

void Executor::write_from(const Ordering& on, const Place& to, const Shape& shape, const HostPitch& pitch,
                          const void* host) {
  const Memory& memory = memories_.at(to.memory);
  cl_mem handle = memory.handle.get();
  if (memory.allocation) return copy_pointers(memory, on, memory.host.base + to.origin[0], host, shape.extent[0]);
  if (memory.image) {
    CLR_CALL(clEnqueueWriteImage, on.queue, handle, on.blocking, to.origin.data(), shape.extent.data(), pitch.row,
             pitch.slice, host, on.count, on.list, on.event);
  } else if (shape.rectangular) {
    CLR_CALL(clEnqueueWriteBufferRect, on.queue, handle, on.blocking, to.origin.data(), corner.data(),
             shape.extent.data(), to.row_pitch, to.slice_pitch, pitch.row, pitch.slice, host, on.count, on.list,
             on.event);
  } else {
    CLR_CALL(clEnqueueWriteBuffer, on.queue, handle, on.blocking, to.origin[0], shape.extent[0], host, on.count,
             on.list, on.event);
  }
}

void Executor::read_into(const Ordering& on, const Place& from, const Shape& shape, const HostPitch& pitch,
                         void* host) {
  const Memory& memory = memories_.at(from.memory);
  cl_mem handle = memory.handle.get();
  if (memory.allocation) return copy_pointers(memory, on, host, memory.host.base + from.origin[0], shape.extent[0]);
  if (memory.image) {
    CLR_CALL(clEnqueueReadImage, on.queue, handle, on.blocking, from.origin.data(), shape.extent.data(), pitch.row,
             pitch.slice, host, on.count, on.list, on.event);
  } else if (shape.rectangular) {
    CLR_CALL(clEnqueueReadBufferRect, on.queue, handle, on.blocking, from.origin.data(), corner.data(),
             shape.extent.data(), from.row_pitch, from.slice_pitch, pitch.row, pitch.slice, host, on.count, on.list,
             on.event);
  } else {
    CLR_CALL(clEnqueueReadBuffer, on.queue, handle, on.blocking, from.origin[0], shape.extent[0], host, on.count,
             on.list, on.event);
  }
}

HostRegion Executor::stage_transfer(Job& job, const Place& place, const Shape& shape, const HostPitch& pitch) {
  const Rows rows = host_rows(memories_.at(place.memory).as_image(), shape, pitch);
  // Some drivers touch the last row's padding too.
  job.storage = os::zeroed_memory(rows.contiguous() ? rows.span() : rows.span() + rows.slice_pitch);
  job.stored_bytes = rows.packed_size();
  return {job.storage.get(), rows};
}

void Executor::enqueue_upload(const Ordering& on, Job& job, const Place& to, const Shape& shape,
                              const HostPitch& pitch) {
  const HostRegion source = stage_transfer(job, to, shape, pitch);
  load_upload(source, to.origin[0]);
  write_from(on, to, shape, pitch, source.base);
}

void Executor::run(const Write& command) {
  enqueue(command.on,
          [&](const Ordering& on, Job& job) { enqueue_upload(on, job, command.to, command.shape, command.host); });
}

void Executor::run(const Read& command) {
  enqueue(command.on, [&](const Ordering& on, Job& job) {
    const HostRegion destination = stage_transfer(job, command.from, command.shape, command.host);
    job.on_completion = readback_of(destination, command.from.origin[0]);
    read_into(on, command.from, command.shape, command.host, destination.base);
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
      write_from(on, command.to, command.shape, {}, source.host.base + from_origin[0]);
    } else if (target.allocation) {
      read_into(on, command.from, command.shape, {}, target.host.base + to_origin[0]);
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
      const char* name = "clEnqueueMemFillINTEL";
      require_success(extension<clEnqueueMemFillINTEL_fn>(name)(on.queue, memory.host.base + offset, pattern.data(),
                                                                pattern.size(), size, on.count, on.list, on.event),
                      name);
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
    size_t row_pitch = 0;
    size_t slice_pitch = 0;
    if (memory.allocation) {
      pointer = memory.host.base + offset;
      CLR_CALL(clEnqueueSVMMap, on.queue, on.blocking, command.flags, pointer, size, on.count, on.list, on.event);
    } else if (memory.image) {
      pointer = CLR_CREATE(clEnqueueMapImage, on.queue, memory.handle.get(), on.blocking, command.flags,
                           command.from.origin.data(), command.shape.extent.data(), &row_pitch, &slice_pitch, on.count,
                           on.list, on.event);
    } else {
      pointer = CLR_CREATE(clEnqueueMapBuffer, on.queue, memory.handle.get(), on.blocking, command.flags, offset, size,
                           on.count, on.list, on.event);
    }
    region = {pointer, host_rows(memory.as_image(), command.shape, {row_pitch, slice_pitch})};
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
