#include "layer/device_work.hpp"

namespace clr::layer {
namespace {

constexpr size_t largest_pattern = 128;

DeviceWork::Use use_of(const Side& side, const Shape& shape, Access access, const Side& other) {
  if (!side.memory) return {nullptr, access, {}};
  const uint32_t pixel_size = other.memory && other.memory->image ? other.memory->image->pixel_size : 1;
  return {side.memory, access, side.memory->in_root(side.place, shape, pixel_size)};
}

void add_argument(DeviceWork& work, const MemoryRef& memory, Access declared) {
  if (!memory || memory->id == 0 || memory->is_pipe) return;
  const bool read_only = (memory->flags & CL_MEM_READ_ONLY) != 0;
  work.uses.push_back({memory, read_only ? Access::read : declared, memory->whole()});
}

}  // namespace

Size3 size3(const size_t* values) {
  Size3 result{};
  if (values != nullptr) std::copy_n(values, result.size(), result.begin());
  return result;
}

Side Side::buffer(cl_mem handle, size_t offset) {
  MemoryRef memory = find<Memory>(handle);
  const Place place{id_of(memory), {offset, 0, 0}};
  return {std::move(memory), place};
}

Side Side::corner(cl_mem handle, const size_t* origin, size_t row_pitch, size_t slice_pitch) {
  MemoryRef memory = find<Memory>(handle);
  const Place place{id_of(memory), size3(origin), row_pitch, slice_pitch};
  return {std::move(memory), place};
}

DeviceWork copy_work(const Side& from, const Side& to, const Shape& shape) {
  return {Copy{{}, from.place, to.place, shape},
          {use_of(from, shape, Access::read, to), use_of(to, shape, Access::write, from)}};
}

DeviceWork fill_work(const Side& to, const Shape& shape, const void* pattern, size_t pattern_size) {
  const bool plausible = to.memory && pattern != nullptr && pattern_size <= largest_pattern;
  return {Fill{{}, to.place, shape, plausible ? copy_bytes(pattern, pattern_size) : Bytes()},
          {use_of(to, shape, Access::write, {})}};
}

DeviceWork fill_image_work(cl_mem image, const void* colour, const size_t* origin, const size_t* region) {
  const Side to = Side::corner(image, origin);
  const bool depth = to.memory && to.memory->image && to.memory->image->format.order == CL_DEPTH;
  return fill_work(to, {size3(region)}, colour, depth ? sizeof(cl_float) : sizeof(cl_float4));
}

Launch launch_of(const Kernel* kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
                 const size_t* local) {
  Launch launch{{}, kernel != nullptr ? kernel->id : 0, dimensions};
  for (size_t axis = 0; dimensions <= 3 && axis < dimensions; ++axis) {
    if (offset != nullptr) launch.offset[axis] = offset[axis];
    if (global != nullptr) launch.global[axis] = global[axis];
    if (local != nullptr) launch.local[axis] = local[axis];
  }
  return launch;
}

// Even a const pointer can be cast and written through. Allocations are always carried, since any pointer can lead
// there.
[[gnu::hot]] void expose_to_launch(const Kernel* kernel) {
  if (kernel == nullptr || !kernel->has_new_memory.load(std::memory_order_relaxed)) return;
  for (const auto& [index, argument] : kernel->arguments.memories) {
    if (const MemoryRef memory = argument.lock()) memory->root().written.add(memory->whole());
  }
  if (kernel->owner) static_cast<Program&>(*kernel->owner).has_run = true;
  kernel->has_new_memory = false;
}

DeviceWork launch_work(const Kernel* kernel, Launch&& launch) {
  DeviceWork work{std::move(launch), {}, kernel};
  if (kernel == nullptr) {
    work.uses.push_back({});
    return work;
  }
  const KernelArguments& arguments = kernel->arguments;
  for (const auto& [index, memory] : arguments.memories) {
    const bool read_only = index < arguments.parameters.size() && is_read_only(arguments.parameters[index]);
    add_argument(work, memory.lock(), read_only ? Access::read : Access::read_write);
  }
  for (const auto& [name, memories] : arguments.indirect) {
    for (const auto& memory : memories) add_argument(work, memory.lock(), Access::read_write);
  }
  if (arguments.reaches_all_usm) {
    for (const MemoryRef& memory : all_allocations()) add_argument(work, memory, Access::read_write);
  }
  return work;
}

}  // namespace clr::layer
