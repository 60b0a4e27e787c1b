// Reads, writes, copies, fills and maps.

#include "replay/export/translator.hpp"

namespace clr::repro {
namespace {

constexpr Constants map_flags{"MAP_", "map_flags", 0, "READ WRITE WRITE_INVALIDATE_REGION"};

std::string pitches(uint64_t row, uint64_t slice) { return number(row) + ", " + number(slice); }
std::string pitches(const Place& place) { return pitches(place.row_pitch, place.slice_pitch); }

}  // namespace

void Translator::transfer(Direction direction, const Ordering& on, const Place& place, const Shape& shape,
                          const HostPitch& pitch, const std::string& host) {
  const MemoryInfo& memory = *memories_.at(place.memory).info;
  const bool writes = direction == Direction::to_device;
  const std::string& object = name(place.memory);
  const std::string size = number(shape.extent[0]);
  if (memory.allocation) {
    const Phrase& copy = memory.allocation == AllocationKind::svm ? phrase::copy_svm : phrase::copy_usm;
    return enqueue(copy, {writes ? address(place) : host, writes ? host : address(place), size}, on);
  }
  const Phrase& linear = writes ? phrase::write_buffer : phrase::read_buffer;
  if (!memory.image && !shape.rectangular) return enqueue(linear, {object, host, number(place.origin[0]), size}, on);
  const Words arguments{object,
                        host,
                        script_.sizes(place.origin),
                        script_.sizes(shape.extent),
                        pitches(place),
                        pitches(pitch.row, pitch.slice)};
  if (memory.image) return enqueue(writes ? phrase::write_image : phrase::read_image, arguments, on);
  enqueue(writes ? phrase::write_rectangle : phrase::read_rectangle, arguments, on);
}

void Translator::enqueue_upload(const Ordering& on, const Place& to, const Shape& shape, const HostPitch& pitch) {
  const MemoryInfo& memory = *memories_.at(to.memory).info;
  const Rows rows = host_rows(memory.as_image(), shape, pitch);
  HostData source = upload(memory, to.origin[0]);
  if (!rows.contiguous()) source = unpacked(source, staging(rows), rows);
  transfer(Direction::to_device, on, to, shape, pitch, source.expression);
  when_complete([this, source] { script_.free_host_data(source); });
}

void Translator::add(const Write& command) { enqueue_upload(ordering(), command.to, command.shape, command.host); }

void Translator::add(const Read& command) {
  const Rows rows = host_rows(memories_.at(command.from.memory).info->as_image(), command.shape, command.host);
  const HostData host = staging(rows);
  transfer(Direction::to_host, ordering(), command.from, command.shape, command.host, host.expression);
  when_complete([this, host, compare = comparison_of(region(host.expression, rows), command.from.origin[0])] {
    compare();
    script_.free_host_data(host);
  });
}

void Translator::add(const Copy& command) {
  const Place& from = command.from;
  const Place& to = command.to;
  const MemoryInfo& source = *memories_.at(from.memory).info;
  const MemoryInfo& target = *memories_.at(to.memory).info;
  const std::string size = number(command.shape.extent[0]);
  const auto pointer = [&](const Place& place) { return script_.spell(phrase::first_bytes, {address(place), size}); };
  if (source.allocation && target.allocation != AllocationKind::svm)
    return transfer(Direction::to_device, ordering(), to, command.shape, {}, pointer(from));
  if (target.allocation) return transfer(Direction::to_host, ordering(), from, command.shape, {}, pointer(to));
  if (!source.image && !target.image && !command.shape.rectangular)
    return enqueue(phrase::copy_buffer,
                   {name(source.id), name(target.id), number(from.origin[0]), number(to.origin[0]), size});
  const auto corner = [&](const Place& place, const MemoryInfo& memory, const MemoryInfo& other) {
    return memory.image || !other.image ? script_.sizes(place.origin) : number(place.origin[0]);
  };
  enqueue(source.image ? (target.image ? phrase::copy_image : phrase::copy_from_image)
                       : (target.image ? phrase::copy_to_image : phrase::copy_rectangle),
          {name(source.id), name(target.id), corner(from, source, target), corner(to, target, source),
           script_.sizes(command.shape.extent), pitches(from), pitches(to)});
}

void Translator::add(const Fill& command) {
  const MemoryInfo& memory = *memories_.at(command.to.memory).info;
  Bytes bytes = command.pattern;
  if (memory.image) bytes.resize(sizeof(cl_float4));
  const HostData pattern = relocated(bytes, 0, hint(memory.id), "pattern",
                                     memory.image ? Scalar{ScalarKind::unsigned_integer, 4} : scalar_in(memory));
  const std::string& object = name(memory.id);
  const std::string length = number(bytes.size());
  const std::string size = number(command.shape.extent[0]);
  if (memory.image) {
    enqueue(phrase::fill_image,
            {object, pattern.expression, script_.sizes(command.to.origin), script_.sizes(command.shape.extent)});
  } else if (memory.allocation) {
    enqueue(memory.allocation == AllocationKind::svm ? phrase::fill_svm : phrase::fill_usm,
            {address(command.to), pattern.expression, length, size});
  } else {
    enqueue(phrase::fill_buffer, {object, pattern.expression, length, number(command.to.origin[0]), size});
  }
  script_.free_host_data(pattern);
}

void Translator::add(const Map& command) {
  Mapping mapping{command, item_->step.number, memories_.at(command.from.memory)};
  const MemoryInfo& memory = *mapping.memory.info;
  const Rows rows = host_rows(memory.as_image(), command.shape, {});
  const auto variable = [&](std::string_view noun, std::string_view type) {
    return mapping.variables.emplace_back(script_.variable(hint(memory.id), noun, type));
  };
  const std::string flags = script_.constant(map_flags, command.flags);
  const std::string size = number(rows.packed_size());
  Region& shown = mapping.region;
  shown = {memory.allocation ? address(command.from) : variable("mapped", host_pointer), rows.packed_size()};
  if (memory.allocation) {
    enqueue(phrase::map_svm, {shown.pointer, flags, size});
  } else if (memory.image) {
    const std::string row = variable("row_pitch", "size_t");
    const std::string slice = variable("slice_pitch", "size_t");
    enqueue(phrase::map_image, {shown.pointer, name(memory.id), flags, script_.sizes(command.from.origin),
                                script_.sizes(command.shape.extent), row, slice});
    const bool layered_1d = memory.image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    const std::string step = layered_1d ? script_.spell(phrase::either, {slice, slice, row}) : row;
    shown.rows = script_.spell(phrase::rows, {number(rows.extent[0]), number(rows.extent[1]), step, slice});
  } else {
    enqueue(phrase::map_buffer, {shown.pointer, name(memory.id), flags, number(command.from.origin[0]), size});
  }
  when_complete(comparison_of(shown, command.from.origin[0]));
  mappings_[command.id] = std::move(mapping);
}

void Translator::add(const Unmap& command) {
  const Mapping mapping = std::move(mappings_.extract(command.map).mapped());
  const MemoryInfo& memory = *mapping.memory.info;
  const Place& place = mapping.command.from;
  const bool has_data = item_->step.upload.has_value();
  on_completion_.erase(mapping.number);
  if (has_data && !plan_.map_is_held) {
    const HostData data = upload(memory, place.origin[0]);
    store(mapping.region, data.expression, {0, mapping.region.size});
    script_.free_host_data(data);
  }
  // A map that a user event still holds back has shown nothing and cannot be stored to, so its data follows as a write.
  const bool written_later = has_data && plan_.map_is_held;
  Ordering on = ordering();
  const std::string last_event = on.event;
  if (written_later) on.event = script_.variable("", "event", "cl_event");
  enqueue(memory.allocation ? phrase::unmap_svm : phrase::unmap, {mapping.region.pointer, name(memory.id)}, on);
  for (const std::string& variable : mapping.variables) script_.drop(variable);
  if (!written_later) return;
  enqueue_upload({.queue = on.queue, .waits = {on.event}, .event = last_event}, place, mapping.command.shape, {});
  release(on.event, "Event");
}

}  // namespace clr::repro
