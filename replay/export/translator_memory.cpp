// Creating memory, and the host's direct access to it.

#include <cstring>
#include <utility>

#include "replay/export/translator.hpp"

namespace clr::repro {
namespace {

constexpr Constants memory_flag_names{
    "MEM_", "mem_flags", 0,
    "READ_WRITE WRITE_ONLY READ_ONLY USE_HOST_PTR ALLOC_HOST_PTR COPY_HOST_PTR - - - - - - KERNEL_READ_AND_WRITE"};
constexpr Constants svm_flag_names{"MEM_", "svm_mem_flags", 0,
                                   "READ_WRITE WRITE_ONLY READ_ONLY - - - - - - - SVM_FINE_GRAIN_BUFFER SVM_ATOMICS"};
constexpr Constants image_types{"MEM_OBJECT_", "mem_object_type", CL_MEM_OBJECT_IMAGE2D,
                                "IMAGE2D IMAGE3D IMAGE2D_ARRAY IMAGE1D IMAGE1D_ARRAY IMAGE1D_BUFFER"};
constexpr Constants channel_orders{
    "", "channel_order", CL_R, "R A RG RA RGB RGBA BGRA - INTENSITY LUMINANCE Rx RGx RGBx - - sRGB sRGBx sRGBA sBGRA"};
constexpr Constants channel_types{
    "", "channel_type", CL_SNORM_INT8,
    "SNORM_INT8 SNORM_INT16 UNORM_INT8 UNORM_INT16 UNORM_SHORT_565 UNORM_SHORT_555 UNORM_INT_101010 SIGNED_INT8 "
    "SIGNED_INT16 SIGNED_INT32 UNSIGNED_INT8 UNSIGNED_INT16 UNSIGNED_INT32 HALF_FLOAT FLOAT"};
constexpr uint64_t host_page = 4096;

/// Some drivers touch the last row's padding too.
std::string padded_size(const Rows& rows) { return number(rows.span() + (rows.contiguous() ? 0 : rows.slice_pitch)); }

}  // namespace

Translator::Memory& Translator::keep_memory(Id id) {
  Memory& memory = memories_[id];
  memory.info = *item_->tracker.find<MemoryRef>(id);
  return memory;
}

// Flags that forbid the host access change no result, and a replay drops them too.
std::string Translator::memory_flags(uint64_t flags) const {
  return script_.constant(memory_flag_names,
                          flags & ~uint64_t{CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY});
}

Scalar Translator::scalar_in(const MemoryInfo& memory) {
  if (memory.image) return pixel_type(memory.image->format, memory.image->pixel_size).components[0].scalar;
  const auto use = uses_.find(memory.id);
  const ValueType* type = use != uses_.end() ? types_.pointee(use->second.kernel, use->second.argument) : nullptr;
  if (type == nullptr) return {};
  const Scalar first = type->components[0].scalar;
  return std::ranges::all_of(type->components, [&](auto& each) { return each.scalar == first; }) ? first : Scalar();
}

// As in a replay, any aligned 64-bit word that points into an allocation is taken for a pointer.
std::set<uint64_t> Translator::pointed_into(ByteSpan bytes, uint64_t offset, Targets among) const {
  uint64_t word = 0;
  const uint64_t first = (0 - offset) % sizeof word;
  std::set<uint64_t> targets;
  for (uint64_t at = first; !allocations_.empty() && at + sizeof word <= bytes.size(); at += sizeof word) {
    std::memcpy(&word, &bytes[at], sizeof word);
    const auto next = allocations_.upper_bound(word);
    if (next == allocations_.begin()) continue;
    const auto& [address, allocation] = *std::prev(next);
    if (word - address <= allocation.size && (among == Targets::freed_too || memories_.contains(allocation.id)))
      targets.insert(address);
  }
  return targets;
}

HostData Translator::relocated(ByteSpan bytes, uint64_t offset, std::string_view hint, std::string_view noun,
                               Scalar scalar, Targets among) {
  const std::set<uint64_t> targets = pointed_into(bytes, offset, among);
  HostData recorded = script_.data(bytes, hint, noun, scalar);
  if (targets.empty()) return recorded;
  const std::string size = number(bytes.size());
  HostData moved = script_.host(phrase::repeat, {recorded.expression, size, size});
  for (const uint64_t address : targets) {
    const Allocation& allocation = allocations_.at(address);
    script_.say(phrase::rebase, {moved.expression, recorded.expression, number((0 - offset) % sizeof address), size,
                                 formatted("{:#x}", address), number(allocation.size), allocation.name});
  }
  script_.free_host_data(recorded);
  return moved;
}

HostData Translator::upload(const MemoryInfo& memory, uint64_t offset) {
  const std::optional<Blob>& blob = item_->step.upload;
  const Bytes bytes = blob ? read_blob(*blob, trace_.file) : Bytes(memory.size);
  return relocated(bytes, offset, hint(memory.id), "data", scalar_in(memory));
}

Translator::Region Translator::region(const std::string& pointer, const Rows& rows) const {
  const Words layout{number(rows.extent[0]), number(rows.extent[1]), number(rows.row_pitch), number(rows.slice_pitch)};
  return {pointer, rows.packed_size(), rows.contiguous() ? "" : script_.spell(phrase::rows, layout)};
}

void Translator::store(const Region& to, const std::string& from, Range packed) {
  if (to.rows.empty())
    return script_.say(phrase::store, {script_.from_byte(to.pointer, packed.begin), from, number(packed.size())});
  script_.say(phrase::spread, {to.pointer, to.rows, from, number(packed.begin), number(packed.size())});
}

HostData Translator::staging(const Rows& rows) { return script_.host(phrase::allocate, {padded_size(rows)}); }

HostData Translator::unpacked(const HostData& packed, HostData into, const Rows& rows) {
  store(region(into.expression, rows), packed.expression, {0, rows.packed_size()});
  script_.free_host_data(packed);
  return into;
}

HostData Translator::first_content(Id id, const Rows& rows, uint64_t flags, uint64_t page_offset) {
  Memory& memory = keep_memory(id);
  if ((flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) == 0 || memory.info->parent)
    return {script_.spell(phrase::null)};
  HostData packed = upload(*memory.info, 0);
  if ((flags & CL_MEM_USE_HOST_PTR) == 0) return rows.contiguous() ? packed : unpacked(packed, staging(rows), rows);
  memory.host = script_.variable(hint(id), "host_ptr", host_pointer);
  script_.say(phrase::place, {memory.host, padded_size(rows), number(page_offset % host_page)});
  return unpacked(packed, {memory.host}, rows);
}

void Translator::free_first_content(Id id, const HostData& content) {
  if (const std::string& host = memories_.at(id).host; !host.empty())
    script_.say(phrase::free_with_object, {name(id), host});
  script_.free_host_data(content);
}

void Translator::add(const CreateBuffer& command) {
  const HostData content = first_content(command.id, Rows::linear(command.size), command.flags, command.page_offset);
  std::string host = content.expression;
  if (command.backing.memory != 0) host = script_.from_byte(name(command.backing.memory), command.backing.offset);
  script_.say(phrase::create_buffer, {declare(command.id, "buffer", "MemObject", command.context),
                                      name(command.context), memory_flags(command.flags), number(command.size), host});
  free_first_content(command.id, content);
  if (command.backing.memory != 0) memories_.at(command.id).host = host;
}

void Translator::add(const CreateSubBuffer& command) {
  keep_memory(command.id);
  script_.say(phrase::create_sub_buffer,
              {declare(command.id, "sub_buffer", "MemObject", objects_.at(command.parent).context),
               name(command.parent), memory_flags(command.flags), number(command.origin), number(command.size)});
}

void Translator::add(const CreateImage& command) {
  const HostData content = first_content(command.id, image_rows(command), command.flags, 0);
  const auto [width, height, depth] = command.extent;
  const bool is_flat = command.type == CL_MEM_OBJECT_IMAGE1D || command.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  const bool is_deep = command.type == CL_MEM_OBJECT_IMAGE3D || command.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  Words shape{number(width), number(height), number(depth)};
  shape.resize(is_flat ? 1 : is_deep ? 3 : 2);
  std::string description = script_.spell(
      phrase::image_description, {script_.constant(image_types, command.type), number(width),
                                  number(command.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : height),
                                  number(command.type == CL_MEM_OBJECT_IMAGE3D ? depth : 1), joined(shape, ", ")});
  if (command.type == CL_MEM_OBJECT_IMAGE1D_ARRAY) description += script_.spell(phrase::image_layers_1d, {shape[1]});
  if (command.type == CL_MEM_OBJECT_IMAGE2D_ARRAY) description += script_.spell(phrase::image_layers, {shape[2]});
  const bool has_content = is_upload(item_->step) || (command.parent != 0 && !is_flat);
  if (has_content && (command.row_pitch != 0 || command.slice_pitch != 0))
    description += script_.spell(phrase::image_pitches, {number(command.row_pitch), number(command.slice_pitch)});
  if (command.parent != 0)
    description += script_.spell(is_flat ? phrase::image_buffer : phrase::image_parent, {name(command.parent)});
  const std::string format = script_.spell(
      phrase::image_format,
      {script_.constant(channel_orders, command.format.order), script_.constant(channel_types, command.format.type)});
  script_.say(phrase::create_image, {declare(command.id, "image", "MemObject", command.context), name(command.context),
                                     memory_flags(command.flags), format, description, content.expression});
  free_first_content(command.id, content);
}

void Translator::add(const CreatePipe& command) {
  keep_memory(command.id);
  script_.say(phrase::create_pipe, {declare(command.id, "pipe_object", "MemObject", command.context),
                                    name(command.context), script_.constant(memory_flag_names, command.flags),
                                    number(command.packet_size), number(command.packets)});
}

void Translator::add(const Allocate& command) {
  const bool is_svm = command.kind == AllocationKind::svm;
  const std::string pointer = keep_memory(command.id).host =
      declare(command.id, is_svm ? "svm" : "usm", "", command.context);
  const Range taken{command.address, command.address + command.size};
  std::erase_if(allocations_, [&](auto& each) { return taken.overlaps({each.first, each.first + each.second.size}); });
  allocations_[command.address] = {command.id, pointer, command.size};
  const std::string& context = name(command.context);
  const std::string size = number(command.size);
  const std::string alignment = number(command.alignment);
  const std::string flags = script_.constant(svm_flag_names, command.flags);
  if (is_svm) return script_.say(phrase::allocate_svm, {pointer, context, flags, size, alignment});
  script_.say(command.kind == AllocationKind::usm_host ? phrase::allocate_usm_host : phrase::allocate_usm,
              {pointer, context, size, alignment, command.kind == AllocationKind::usm_device ? "Device" : "Shared"});
}

void Translator::add(const EnqueueFree& command) {
  Words pointers;
  for (const Id id : command.memories)
    if (!std::exchange(memories_.at(id).freed, true)) pointers.push_back(name(id));
  if (pointers.empty()) return add(Migrate{command.on});
  enqueue(phrase::enqueue_free, {std::to_string(pointers.size()), joined(pointers, ", ")});
}

// Plain writes, because fills are among the commands that drivers get wrong or lack.
void Translator::add(const Prefill& command) {
  const MemoryInfo& memory = *memories_.at(command.memory).info;
  const Id context = objects_.at(command.memory).context;
  const Id idle = order_.idle_queue(context);
  const std::string queue = idle != 0 ? name(idle) : script_.variable("", "filling_queue", "cl_command_queue");
  if (idle == 0) script_.say(phrase::create_queue, {queue, name(context), "0"});
  const HostData pattern = script_.data(command.pattern, "", "fresh_memory", Scalar());
  const HostData host =
      script_.host(phrase::repeat, {pattern.expression, number(command.pattern.size()), number(memory.size)});
  transfer(Direction::to_device, {.queue = queue, .blocking = true}, {command.memory}, memory.whole(), {},
           host.expression);
  script_.say(phrase::finish, {queue});
  script_.free_host_data(host);
  script_.free_host_data(pattern);
  if (idle == 0) release(queue, "CommandQueue");
}

void Translator::add(const HostStore& command) {
  if (plan_.map_is_held) throw Inexpressible{"the host stores to a mapping that a user event still holds back"};
  const auto mapping = mappings_.find(command.memory);
  const Memory& memory = mapping != mappings_.end() ? mapping->second.memory : memories_.at(command.memory);
  const MemoryInfo& info = *memory.info;
  const Rows rows = info.image ? image_rows(*info.image) : Rows::linear(info.size);
  const Region all = mapping != mappings_.end() ? mapping->second.region : region(memory.host, rows);
  if (all.pointer.empty()) throw Inexpressible{"the host stores to memory that it cannot reach"};
  // Without allocations no word is a pointer, so the ranges can share their data.
  const Bytes bytes = read_blob(*item_->step.upload, trace_.file);
  const bool apart = !allocations_.empty();
  const HostData shared = apart ? HostData() : upload(info, 0);
  uint64_t used = 0;
  for (const Range& range : command.ranges) {
    const HostData piece = apart ? relocated(ByteSpan(bytes).subspan(used, range.size()), range.begin, hint(info.id),
                                             "data", scalar_in(info))
                                 : HostData{script_.from_byte(shared.expression, used, phrase::from_byte_of_data)};
    store(all, piece.expression, range);
    script_.free_host_data(piece);
    used += range.size();
  }
  script_.free_host_data(shared);
}

void Translator::add(const HostLoad& command) {
  const Memory& memory = memories_.at(command.memory);
  const auto [begin, end] = command.range;
  if (memory.info->allocation) return comparison_of({script_.from_byte(memory.host, begin), end - begin}, begin)();
  // The driver may keep a copy of the host pointer, so the results are fetched with a call.
  const Id context = objects_.at(command.memory).context;
  const Id idle = order_.idle_queue(context);
  const std::string queue = idle != 0 ? name(idle) : script_.variable("", "reading_queue", "cl_command_queue");
  if (idle == 0) script_.say(phrase::create_queue, {queue, name(context), "0"});
  const Rows rows = Rows::linear(end - begin);
  const HostData host = staging(rows);
  transfer(Direction::to_host, {.queue = queue, .blocking = true}, {command.memory, {begin, 0, 0}},
           memory.info->image ? memory.info->whole() : Shape::linear(end - begin), {}, host.expression);
  comparison_of(region(host.expression, rows), begin)();
  script_.free_host_data(host);
  if (idle == 0) release(queue, "CommandQueue");
}

}  // namespace clr::repro
