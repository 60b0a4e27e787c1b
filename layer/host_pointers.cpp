#include "layer/host_pointers.hpp"

namespace clr::layer {
namespace {

/// The allocation that a pointer leads into, unless that is mapped and so is ordinary host memory for now.
Located allocation_at(const void* pointer) {
  Located located = locate(pointer);
  if (!located.memory) return {};
  const std::lock_guard lock(located.memory->mutex);
  const auto holds_it = [&](const auto& entry) { return entry.second->region.overlaps({pointer, 1}); };
  return std::any_of(located.memory->mappings.begin(), located.memory->mappings.end(), holds_it) ? Located() : located;
}

/// A copy of an allocation is linear. Rows and pixels therefore go through buffers that exist in the trace alone, for
/// as long as this does.
class Detour {
 public:
  Detour(const Located& allocation, const Rows& rows)
      : context_(id_of(allocation.memory->owner)), allocation_(allocation.place()), rows_(rows) {}

  std::vector<Command> upload(const Place& device, const Shape& shape) {
    const Place packed = new_buffer(rows_.packed_size());
    const Place spread = rows_.contiguous() ? packed : new_buffer(rows_.span());
    std::vector<Command> all{Copy{{}, allocation_, spread, Shape::linear(rows_.span())}};
    // Slice by slice, since the slice pitch of a rectangle has to be a multiple of its row pitch.
    const Shape slice = Shape::rectangle({rows_.extent[0], rows_.extent[1], 1});
    for (uint64_t index = 0; !rows_.contiguous() && index < rows_.extent[2]; ++index) {
      const Place tight{packed.memory, {0, index * rows_.extent[1], 0}};
      all.emplace_back(Copy{{}, {spread.memory, {index * rows_.slice_pitch, 0, 0}, rows_.row_pitch}, tight, slice});
    }
    all.emplace_back(Copy{{}, packed, device, shape});
    return all;
  }

  /// Row by row, since another queue may be writing what lies between them.
  std::vector<Command> download(const Place& device, const Shape& shape) {
    const Place packed = new_buffer(rows_.packed_size());
    std::vector<Command> all{Copy{{}, device, packed, shape}};
    rows_.for_each_piece({0, rows_.packed_size()}, [&](uint64_t offset, uint64_t at, uint64_t length) {
      const Place row{allocation_.memory, {allocation_.origin[0] + offset, 0, 0}};
      all.emplace_back(Copy{{}, {packed.memory, {at, 0, 0}}, row, Shape::linear(length)});
    });
    return all;
  }

 private:
  Place new_buffer(uint64_t size) {
    const Id id = buffers_.emplace_back().id = new_id();
    emit(CreateBuffer{id, context_, CL_MEM_READ_WRITE, size});
    return {id};
  }

  Id context_;
  Place allocation_;
  Rows rows_;
  std::list<Memory> buffers_;
};

bool fits(const Rows& rows, const Located& allocation) {
  return rows.packed_size() > 0 && rows.packed_size() <= rows.span() &&
         rows.span() <= allocation.memory->size - allocation.offset;
}

cl_int copy_rows(const EnqueueArgs& enqueue_args, Direction direction, const Side& device, const Shape& shape,
                 const Located& allocation, const Rows& rows, const Driver& driver) {
  const bool uploads = direction == Direction::upload;
  Detour detour(allocation, rows);
  Submission submission(enqueue_args);
  submission.device_uses(device.memory, uploads ? Access::write : Access::read,
                         device.memory->in_root(device.place, shape));
  // The host's stores between the rows are recorded first, since the copy's cannot be told from them afterwards.
  submission.device_uses(allocation.memory, uploads ? Access::read : Access::read_write,
                         {allocation.offset, allocation.offset + rows.span()});
  submission.issue_all(uploads ? detour.upload(device.place, shape) : detour.download(device.place, shape), driver);
  return submission.finish();
}

}  // namespace

bool is_foreign_allocation(const Context* context, const void* pointer) {
  if (context == nullptr || context->allocation_query == nullptr || pointer == nullptr || locate(pointer).memory)
    return false;
  const InfoQuery query = query_of(context->allocation_query, static_cast<cl_context>(context->handle), pointer);
  const auto type = query_value<cl_unified_shared_memory_type_intel>(query, CL_MEM_ALLOC_TYPE_INTEL);
  return type == CL_MEM_TYPE_DEVICE_INTEL || type == CL_MEM_TYPE_SHARED_INTEL;
}

bool is_foreign_allocation(cl_command_queue queue, const void* pointer) {
  const auto known = find<Queue>(queue);
  return known && is_foreign_allocation(static_cast<const Context*>(known->owner.get()), pointer);
}

cl_int flag_transfer(const EnqueueArgs& enqueue_args, const MemoryRef& target, const Driver& driver) {
  Submission submission(enqueue_args);
  if (target) submission.device_uses(target, Access::read_write, target->whole());
  if (submission.issue(Migrate{}, driver)) flag_call(id_of(target) != 0 ? std::vector{target->id} : std::vector<Id>());
  return submission.finish();
}

std::optional<cl_int> transfer_on_device(const EnqueueArgs& enqueue_args, Direction direction, const Side& device,
                                         const Shape& shape, const HostRegion& host, const Driver& driver) {
  const bool uploads = direction == Direction::upload;
  const Located allocation = allocation_at(host.base);
  if (!allocation.memory && !is_foreign_allocation(enqueue_args.queue, host.base)) return std::nullopt;
  if (!allocation.memory || id_of(device.memory) == 0 || !fits(host.rows, allocation))
    return flag_transfer(enqueue_args, uploads ? device.memory : allocation.memory, driver);
  if (shape.rectangular || device.memory->image)
    return copy_rows(enqueue_args, direction, device, shape, allocation, host.rows, driver);
  const Side other = Side::allocation(allocation);
  return submit(enqueue_args, uploads ? copy_work(other, device, shape) : copy_work(device, other, shape), driver);
}

}  // namespace clr::layer
