#include "replay/trials/layout.hpp"

#include <utility>

#include "trace/opencl.hpp"

namespace clr {
namespace {

/// Arguments that are views of one root share their cells.
struct Region {
  Range hull{UINT64_MAX, 0};
  uint32_t shift = clr_unshadowed;
  bool is_written = false;
  uint64_t cell = 0;
};

/// A sub-buffer has the flags of its parent unless it gives its own.
uint64_t access_flags(const MemoryInfo& memory) {
  const uint64_t own = memory.flags & (CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY);
  return own != 0 || !memory.parent ? own : access_flags(*memory.parent);
}

Layout::Entry entry_for(const Access& access) {
  const MemoryInfo& memory = *access.memory;
  if (const CreateImage* image = memory.as_image()) {
    const uint64_t layers = image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY   ? 1
                            : image->type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? 2
                                                                         : 0;
    return {access.memory, {image->extent[0], image->extent[1], image->extent[2], layers}};
  }
  const uint64_t flags = access_flags(memory);
  return {access.memory,
          {access.pointer - memory.offset, (flags & CL_MEM_WRITE_ONLY) != 0 ? 0 : memory.size,
           (flags & CL_MEM_READ_ONLY) != 0 ? 0 : memory.size}};
}

Layout::Entry entry_for(const Object& object, const Work& launch) {
  if (!object.argument) return {.sizes = {0, object.size, object.size}};
  const auto access = std::ranges::find(launch.effects.accesses, object.argument, &Access::argument);
  if (access != launch.effects.accesses.end()) return entry_for(*access);
  const auto given = launch.kernel->arguments.find(*object.argument);
  if (given == launch.kernel->arguments.end()) return {};
  if (object.space == AddressSpace::local) return {.sizes = {0, given->second.amount, given->second.amount}};
  const auto sampler = launch.samplers.find(given->second.object);
  if (sampler == launch.samplers.end()) return {};
  const CreateSampler& made = sampler->second;
  return {.sizes = {2 * (made.addressing - CL_ADDRESS_NONE) | (made.normalized ? clr_sampler_normalised : 0) |
                    (made.filter == CL_FILTER_LINEAR ? clr_sampler_linear : 0)}};
}

/// In pixels for an image.
Range range_of(const MemoryInfo& memory) {
  if (const CreateImage* image = memory.as_image()) return {0, image->extent[0] * image->extent[1] * image->extent[2]};
  return {memory.offset, memory.offset + memory.size};
}

uint64_t cells_for(uint64_t bytes, uint32_t shift) { return (bytes + (uint64_t{1} << shift) - 1) >> shift; }

}  // namespace

Layout::Layout(const Instrumented& kernel, const Work& launch, const std::set<uint32_t>& unrestricted) {
  const size_t own = kernel.objects.size() - 1;
  for (size_t index = 0; index < own; ++index) entries.push_back(entry_for(kernel.objects[index], launch));
  for (const Access& access : launch.effects.accesses) {
    if (kernel.objects.back().is_used && !access.argument) entries.push_back(entry_for(access));
  }
  const auto object_of = [&](size_t index) -> const Object& { return kernel.objects[std::min(index, own)]; };
  const auto key_of = [](const MemoryInfo& memory) { return memory.image ? memory.id : memory.root; };

  std::map<Id, Region> regions;
  for (uint32_t index = 0; index < entries.size(); ++index) {
    Entry& entry = entries[index];
    const Object& object = object_of(index);
    if (unrestricted.contains(index) && entry.memory) entry.sizes[1] = entry.sizes[2] = entry.memory->size;
    if (object.space == AddressSpace::local) local_bytes += entry.sizes[1];
    if (object.space == AddressSpace::local && object.is_written) {
      entry.shift = object.shift;
      entry.cell = entry.sizes[3] = std::exchange(group_cells, group_cells + cells_for(entry.sizes[1], entry.shift));
    }
    if (!entry.memory || !object.is_used || object.space != AddressSpace::global) continue;
    Region& region = regions[key_of(*entry.memory)];
    const Range range = range_of(*entry.memory);
    region.hull = {std::min(region.hull.begin, range.begin), std::max(region.hull.end, range.end)};
    region.shift = std::min(region.shift, object.shift);
    if (!object.is_written || (!entry.memory->image && entry.sizes[2] == 0)) continue;
    region.is_written = true;
    if (written_roots.emplace(entry.memory->root, root_of(entry.memory)).second)
      writable_bytes += root_of(entry.memory)->size;
  }
  // A lookup has one size of cell for all allocations, and so shadows all if one needs it.
  const std::span<const Entry> allocations = std::span(entries).subspan(own);
  if (std::ranges::any_of(allocations, [&](const Entry& each) { return regions[each.memory->root].is_written; })) {
    for (const Entry& each : allocations)
      allocation_shift = std::min(allocation_shift, regions[each.memory->root].shift);
    for (const Entry& each : allocations) regions[each.memory->root] = {range_of(*each.memory), allocation_shift, true};
  }
  for (auto& [key, region] : regions) {
    if (region.is_written)
      region.cell = std::exchange(global_cells, global_cells + cells_for(region.hull.size(), region.shift));
  }
  for (size_t index = 0; index < entries.size(); ++index) {
    Entry& entry = entries[index];
    if (!entry.memory || !object_of(index).is_used || object_of(index).space != AddressSpace::global) continue;
    const Region& region = regions.at(key_of(*entry.memory));
    if (!region.is_written) continue;
    entry.shift = region.shift;
    entry.cell = region.cell + ((range_of(*entry.memory).begin - region.hull.begin) >> region.shift);
    if (!entry.memory->image) entry.sizes[3] = entry.cell;
  }
}

}  // namespace clr
