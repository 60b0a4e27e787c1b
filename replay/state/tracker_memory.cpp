// Memory: its aliases, and what each command reads and writes.

#include "replay/state/tracker.hpp"
#include "trace/descriptions.hpp"
#include "trace/limits.hpp"
#include "trace/opencl.hpp"

namespace clr {
namespace {

/// Sizes, origins and pitches are held below this, so that sums of their products cannot wrap round unnoticed.
constexpr double largest_extent = 0x1p56;

bool fits_arithmetic(const Size3& origin, const Size3& extent, uint64_t row_pitch, uint64_t slice_pitch,
                     uint32_t pixel) {
  const auto reach = [&](size_t axis) { return static_cast<double>(origin[axis]) + static_cast<double>(extent[axis]); };
  const double row = std::max(static_cast<double>(row_pitch), reach(0) * pixel);
  const double slice = std::max(static_cast<double>(slice_pitch), row * reach(1));
  return row + slice * (reach(2) + 1) < largest_extent;
}

bool has_sane_pitches(const Rows& rows) {
  return (rows.extent[1] <= 1 || rows.row_pitch >= rows.extent[0]) &&
         (rows.extent[2] <= 1 || rows.slice_pitch >= rows.offset_of({rows.extent[0], rows.extent[1] - 1, 0}));
}

bool is_buffer(const MemoryInfo& memory) { return !memory.image && !memory.allocation && !memory.is_pipe; }

void validate_row_count(const Rows& rows) {
  if (!rows.contiguous()) limits::rows.check(rows.extent[1] * rows.extent[2]);
}

bool switched_on(const SetExecInfo& info) { return !info.value.empty() && info.value[0] != 0; }

}  // namespace

void Tracker::need_data(uint64_t size) {
  for (const auto* data : {&step_->upload, &step_->readback}) {
    if (*data && (*data)->size != size) call_corrupt("its data does not have its size");
  }
}

void Tracker::create_memory(MemoryInfo memory, Id parent_id, uint64_t origin) {
  limits::memory_bytes.check(memory.size);
  memory.root = memory.id;
  memory.creation = step_->command;
  if (parent_id != 0) {
    const auto* parent = need<MemoryRef>(parent_id);
    if (parent == nullptr) return;
    if (origin > (*parent)->size || memory.size > (*parent)->size - origin)
      return obstruct("it lies outside its parent");
    uint64_t depth = 1;
    for (const MemoryInfo* outer = parent->get(); outer != nullptr; outer = outer->parent.get()) ++depth;
    limits::memory_depth.check(depth);
    memory.root = (*parent)->root;
    memory.parent = *parent;
    memory.offset = (*parent)->offset + origin;
    if ((memory.flags & (CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY)) == 0)
      memory.flags |= (*parent)->flags & CL_MEM_READ_ONLY;
  }
  const Id id = memory.id;
  const Shape whole = memory.whole();
  need_data(memory.size);
  create(id, std::make_shared<const MemoryInfo>(std::move(memory)));
  if (is_upload(*step_) && effects_.obstacle.empty()) access({id}, whole, {.writes = true});
}

void Tracker::follow(const CreateBuffer& command) {
  if (const auto* backing = find<MemoryRef>(command.backing.memory); backing != nullptr && !(*backing)->allocation)
    obstruct("it is made on something that is no allocation");
  create_memory({.id = command.id, .size = command.size, .flags = command.flags}, command.backing.memory,
                command.backing.offset);
}

void Tracker::follow(const CreateSubBuffer& command) {
  if (const auto* parent = need<MemoryRef>(command.parent); parent != nullptr && !is_buffer(**parent))
    obstruct("its parent is not a buffer");
  create_memory({.id = command.id, .size = command.size, .flags = command.flags}, command.parent, command.origin);
}

void Tracker::follow(const CreateImage& command) {
  const Rows rows = image_rows(command);
  const uint64_t row_pitch = std::max(command.row_pitch, rows.row_pitch);
  if (!fits_arithmetic({}, command.extent, row_pitch, command.slice_pitch, command.pixel_size) ||
      rows.packed_size() == 0 || !has_sane_pitches(rows)) {
    return obstruct("its size or pitches are impossible");
  }
  validate_row_count(rows);
  const auto* parent = find<MemoryRef>(command.parent);
  if (parent != nullptr && !is_buffer(**parent) && !(*parent)->image) obstruct("its parent is no buffer or image");
  CreateImage image = command;

  // An image made from another shares its layout, which is packed unless that one lies in a buffer.
  if (parent != nullptr && (*parent)->image)
    image.row_pitch = (*parent)->image->parent != 0 ? (*parent)->image->row_pitch : 0;
  const uint64_t size = command.parent != 0 ? image_rows(image).span() : rows.packed_size();
  create_memory({.id = command.id, .size = size, .flags = command.flags, .image = image}, command.parent, 0);
}

void Tracker::follow(const CreatePipe& command) { create_memory({.id = command.id, .is_pipe = true}, 0, 0); }

void Tracker::follow(const Allocate& command) {
  create_memory({.id = command.id, .size = command.size, .flags = command.flags, .allocation = command.kind}, 0, 0);
}

void Tracker::access(const Place& place, const Shape& shape, Use use, uint32_t pixel_size) {
  const auto* found = need<MemoryRef>(place.memory);
  if (found == nullptr) return;
  const MemoryInfo& memory = **found;
  const Footprint where = memory.in_root(place, shape, pixel_size);
  const bool linear = shape.extent[1] == 1 && shape.extent[2] == 1 && place.origin[1] == 0 && place.origin[2] == 0;
  bool inside = fits_arithmetic(place.origin, shape.extent, place.row_pitch, place.slice_pitch, pixel_size) &&
                has_sane_pitches(where.rows) && where.bounds().end <= memory.offset + memory.size && !memory.is_pipe;
  for (size_t axis = 0; memory.image && axis < 3; ++axis)
    inside &= place.origin[axis] + shape.extent[axis] <= memory.image->extent[axis];
  if (memory.allocation) inside &= linear && !shape.rectangular;
  if (!inside) return obstruct("it reaches outside its memory");
  validate_row_count(where.rows);
  need_data(where.rows.packed_size());
  effects_.accesses.push_back({*found, where, use.reads, use.writes});
}

void Tracker::follow(const Prefill& command) {
  if (const auto* memory = need<MemoryRef>(command.memory))
    access({command.memory}, (*memory)->whole(), {.writes = true});
}

void Tracker::follow(const Write& command) {
  access(command.to, command.shape, {.reads = command.native, .writes = is_upload(*step_)});
  validate_host_side(command.shape, command.host);
}

void Tracker::follow(const Read& command) {
  access(command.from, command.shape, {.reads = true});
  validate_host_side(command.shape, command.host);
}

// A call that is not rectangular takes no pitches, and would move only the first row.
void Tracker::require_one_row(const Shape& shape) {
  const auto is_image = [](const Access& access) { return access.memory->image.has_value(); };
  if ((shape.extent[1] != 1 || shape.extent[2] != 1) && std::ranges::none_of(effects_.accesses, is_image))
    obstruct("its shape does not fit a buffer");
}

void Tracker::validate_host_side(const Shape& shape, const HostPitch& pitch) {
  if (effects_.accesses.empty()) return;
  const Rows rows = host_rows(effects_.accesses[0].memory->as_image(), shape, pitch);
  if (!fits_arithmetic({}, rows.extent, rows.row_pitch, rows.slice_pitch, 1) || !has_sane_pitches(rows))
    return obstruct("its pitches are impossible");
  validate_row_count(rows);
  if (!shape.rectangular) require_one_row(shape);
}

void Tracker::follow(const Copy& command) {
  const auto pixel_size_of = [this](const Place& place) {
    const auto* memory = find<MemoryRef>(place.memory);
    return memory != nullptr && (*memory)->image ? (*memory)->image->pixel_size : 1;
  };
  access(command.from, command.shape, {.reads = true}, pixel_size_of(command.to));
  const auto* target = find<MemoryRef>(command.to.memory);
  if (command.from.memory == 0 && !command.shape.rectangular && target != nullptr && !(*target)->image) {
    // What was not recorded may be an image, with pixels of any size.
    const Size3& extent = command.shape.extent;
    const uint64_t rest = (*target)->size - std::min((*target)->size, command.to.origin[0]);
    return access(command.to, Shape::linear(std::min(rest, extent[0] * extent[1] * extent[2] * largest_pixel)),
                  {.writes = true});
  }
  access(command.to, command.shape, {.writes = true}, pixel_size_of(command.from));
  if (effects_.accesses.size() != 2) return;
  if (!command.shape.rectangular) require_one_row(command.shape);
  const Access& from = effects_.accesses[0];
  const Access& to = effects_.accesses[1];
  if (from.where.rows.packed_size() != to.where.rows.packed_size() || (from.memory->image && to.memory->allocation) ||
      (from.memory->allocation && to.memory->image)) {
    obstruct("its two sides do not match");
  }
}

void Tracker::follow(const Fill& command) {
  access(command.to, command.shape, {.writes = true});
  require_one_row(command.shape);
  if (!effects_.obstacle.empty() || effects_.accesses[0].memory->image) return;
  if (command.shape.extent[0] % command.pattern.size() != 0) obstruct("its size is not a multiple of its pattern's");
}

void Tracker::follow(const Map& command) {
  access(command.from, command.shape, {.reads = is_readback(*step_)});
  require_one_row(command.shape);
  if (!effects_.accesses.empty()) create(command.id, Mapping{effects_.accesses[0].memory, command});
}

void Tracker::follow(const Unmap& command) {
  const auto* mapping = need<Mapping>(command.map);
  if (mapping == nullptr) return;
  access(mapping->command.from, mapping->command.shape, {.writes = command.written});
  objects_.erase(command.map);
}

void Tracker::access_argument(const MemoryRef& memory, std::optional<uint32_t> index, uint64_t offset) {
  if (memory->is_pipe) return;
  const bool is_const =
      index && *index < effects_.kernel->parameters.size() && is_read_only(effects_.kernel->parameters[*index]);
  effects_.accesses.push_back({.memory = memory,
                               .where = memory->in_root({}, memory->whole()),
                               .reads = true,
                               .writes = !is_const && (memory->flags & CL_MEM_READ_ONLY) == 0,
                               .argument = index,
                               .pointer = memory->offset + offset});
}

void Tracker::follow(const Launch& command) {
  effects_.launch = launches_.first + launches_.count++;
  const auto* kernel = need<KernelState>(command.kernel);
  if (kernel == nullptr) return;
  effects_.kernel = kernel->info;

  for (const auto& [index, argument] : kernel->arguments) {
    if (const MemoryRef memory = memory_argument(*kernel, argument)) {
      access_argument(memory, index, argument.kind == ArgKind::pointer ? argument.amount : 0);
    } else if ((argument.kind == ArgKind::object || argument.kind == ArgKind::pointer) && argument.object == 0) {
      obstruct("one of its arguments is memory or an object that was not recorded");
    }
  }
  bool reaches_every_allocation = false;
  for (const auto& [name, info] : kernel->exec_info) {
    for (const Address& pointer : info.pointers) {
      if (pointer.memory == 0) obstruct("it may use memory that was not recorded");
      if (const auto* memory = find<MemoryRef>(pointer.memory)) access_argument(*memory);
    }
    if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && switched_on(info)) obstruct("it may use any host memory");
    reaches_every_allocation |= name >= CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL &&
                                name <= CL_KERNEL_EXEC_INFO_INDIRECT_SHARED_ACCESS_INTEL && switched_on(info);
  }
  if (!reaches_every_allocation) return;
  for (const auto& [id, object] : objects_) {
    const auto* memory = std::get_if<MemoryRef>(&object);
    if (memory != nullptr && (*memory)->allocation) access_argument(*memory);
  }
}

void Tracker::follow(const Migrate& command) {
  const bool discards = (command.flags & CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) != 0;
  for (const Id id : command.memories) {
    const auto* memory = need<MemoryRef>(id);
    if (memory != nullptr && (*memory)->allocation) return obstruct("it migrates an allocation as a memory object");
    if (memory != nullptr && discards) access({id}, (*memory)->whole(), {.writes = true});
  }
}

void Tracker::follow(const EnqueueFree& command) {
  for (const Id id : command.memories) {
    const auto* memory = need<MemoryRef>(id);
    if (memory != nullptr && (*memory)->allocation != AllocationKind::svm)
      obstruct("it frees something that is not SVM");
  }
}

void Tracker::follow(const HostStore& command) {
  const auto* mapping = find<Mapping>(command.memory);
  const MemoryRef* memory = mapping != nullptr ? &mapping->memory : need<MemoryRef>(command.memory);
  if (memory == nullptr) return;
  const Footprint all = mapping != nullptr ? (*memory)->in_root(mapping->command.from, mapping->command.shape)
                                           : (*memory)->in_root({}, (*memory)->whole());
  uint64_t total = 0;
  uint64_t pieces = 0;
  for (const Range& range : command.ranges) {
    if (range.begin > range.end || range.end > all.rows.packed_size()) return obstruct("it reaches outside its memory");
    total += range.size();
    pieces += all.rows.contiguous() ? 1 : range.size() / all.rows.extent[0] + 1;
    limits::stores.check(pieces);
  }
  need_data(total);
  for (const Range& range : command.ranges) {
    all.rows.for_each_piece(range, [&](uint64_t offset, uint64_t, uint64_t length) {
      effects_.accesses.push_back(
          {.memory = *memory, .where = {all.offset + offset, Rows::linear(length)}, .writes = true});
    });
  }
}

void Tracker::follow(const HostLoad& command) {
  const auto* found = need<MemoryRef>(command.memory);
  if (found == nullptr) return;
  const MemoryInfo& memory = **found;
  if (memory.image && command.range != Range{0, memory.size}) return obstruct("it takes only part of an image");
  access({command.memory, {command.range.begin, 0, 0}},
         memory.image ? memory.whole() : Shape::linear(command.range.size()), {.reads = true});
  if (!memory.allocation && (memory.flags & CL_MEM_USE_HOST_PTR) == 0)
    obstruct("its memory is no allocation, and has no host pointer");
}

void Tracker::follow(const UnsupportedCall& command) {
  for (const Id id : command.memories) {
    if (const auto* memory = find<MemoryRef>(id)) access_argument(*memory);
  }
}

}  // namespace clr
