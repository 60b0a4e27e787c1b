// Reads, writes, copies, fills and maps, and the comparison of what they show the host.

#include <utility>

#include "replay/export/translator.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr::repro {
namespace {

constexpr Constants map_flags{"MAP_", "map_flags", 0, "READ WRITE WRITE_INVALIDATE_REGION"};

std::string pitches(uint64_t row, uint64_t slice) { return number(row) + ", " + number(slice); }

const Phrase& pointer_copy(const MemoryInfo& allocation) {
  return allocation.allocation == AllocationKind::svm ? phrase::copy_svm : phrase::copy_usm;
}

std::vector<std::pair<std::string, std::string>> settings_of(const Span& span, CommandNumber command) {
  std::vector<std::pair<std::string, std::string>> settings{{"count", number(span.count)}};
  for (const auto& [name, value] :
       {std::pair{"offset", span.offset}, {"stride", span.stride}, {"index", span.index}, {"command", command}}) {
    if (value != 0) settings.emplace_back(name, number(value));
  }
  for (const auto& [name, value] : span.bounds)
    settings.emplace_back(name, varying("double", formatted("{:.7g}", value)));
  return settings;
}

}  // namespace

std::function<void()> Translator::comparison_of(const Region& actual, uint64_t offset) {
  std::optional<Expected> known = expected_();
  if (!known) return [] {};
  const Access& access = item_->effects.accesses[0];
  std::vector<Span> spans = spans_of(*known, access, types_, tolerance_);
  if (spans.empty()) return [] {};
  const std::string subject = hint(access.memory->id);
  const std::string label = subject.empty() ? name(access.memory->id) : harmless(subject);
  const CommandNumber command = trace_.survey.readbacks > 1 ? item_->step.number : 0;
  return [=, this, expected = std::move(*known), spans = std::move(spans)] {
    ++inventory_.compared;
    const std::string size = number(actual.size);
    const HostData right =
        relocated(expected.data, offset, subject, "expected", spans.back().scalar, Targets::freed_too);
    HostData seen{actual.pointer};
    if (!actual.rows.empty()) seen = script_.host(phrase::gather, {actual.pointer, actual.rows, size});
    if (!expected.written.empty()) {
      const HostData mask = script_.data(expected.written, subject, "written", Scalar());
      const HostData all = std::exchange(
          seen, script_.host(phrase::only_written, {seen.expression, right.expression, mask.expression, size}));
      script_.free(all);
      script_.free(mask);
    }
    for (const Span& span : spans) {
      const std::string shown = span.flattened ? formatted("(({} *){})", span.scalar.name(), label) : label;
      script_.add(script_.language().compare({span.scalar, script_.text(shown), script_.text(harmless(span.member)),
                                              seen.expression, right.expression, settings_of(span, command)}));
    }
    script_.free(seen);
    script_.free(right);
  };
}

void Translator::transfer(Direction direction, const Ordering& on, const Place& place, const Shape& shape,
                          const HostPitch& pitch, const std::string& host) {
  const MemoryInfo& memory = *memories_.at(place.memory).info;
  const bool writes = direction == Direction::to_device;
  const std::string& object = name(place.memory);
  const std::string size = number(shape.extent[0]);
  if (memory.allocation) {
    const std::string pointer = script_.from_byte(object, place.origin[0]);
    return enqueue(pointer_copy(memory), {writes ? pointer : host, writes ? host : pointer, size}, on);
  }
  if (!memory.image && !shape.rectangular)
    return enqueue(writes ? phrase::write_buffer : phrase::read_buffer, {object, host, number(place.origin[0]), size},
                   on);
  enqueue(memory.image ? (writes ? phrase::write_image : phrase::read_image)
                       : (writes ? phrase::write_rectangle : phrase::read_rectangle),
          {object, host, script_.sizes(place.origin), script_.sizes(shape.extent),
           pitches(place.row_pitch, place.slice_pitch), pitches(pitch.row, pitch.slice)},
          on);
}

void Translator::enqueue_upload(const Ordering& on, const Place& to, const Shape& shape, const HostPitch& pitch) {
  const MemoryInfo& memory = *memories_.at(to.memory).info;
  const Rows rows = host_rows(memory.as_image(), shape, pitch);
  HostData source = upload(memory, to.origin[0]);
  if (!rows.contiguous()) {
    const HostData packed = std::exchange(source, staging(rows));
    store(region(source.expression, rows), packed.expression, {0, rows.packed_size()});
    script_.free(packed);
  }
  transfer(Direction::to_device, on, to, shape, pitch, source.expression);
  when_complete([this, source] { script_.free(source); });
}

void Translator::add(const Write& command) { enqueue_upload(ordering(), command.to, command.shape, command.host); }

void Translator::add(const Read& command) {
  const Rows rows = host_rows(memories_.at(command.from.memory).info->as_image(), command.shape, command.host);
  const HostData host = staging(rows);
  transfer(Direction::to_host, ordering(), command.from, command.shape, command.host, host.expression);
  when_complete([this, host, compare = comparison_of(region(host.expression, rows), command.from.origin[0])] {
    compare();
    script_.free(host);
  });
}

void Translator::add(const Copy& command) {
  const MemoryInfo& source = *memories_.at(command.from.memory).info;
  const MemoryInfo& target = *memories_.at(command.to.memory).info;
  const std::string size = number(command.shape.extent[0]);
  const auto pointer = [&](const Place& place) {
    return script_.spell(phrase::first_bytes, {script_.from_byte(name(place.memory), place.origin[0]), size});
  };
  if (source.allocation && target.allocation != AllocationKind::svm)
    return transfer(Direction::to_device, ordering(), command.to, command.shape, {}, pointer(command.from));
  if (target.allocation)
    return transfer(Direction::to_host, ordering(), command.from, command.shape, {}, pointer(command.to));
  const bool linear = !source.image && !target.image && !command.shape.rectangular;
  const auto corner = [&](const MemoryInfo& memory, const Place& place) {
    const bool has_rows = memory.image || (command.shape.rectangular && !source.image && !target.image);
    return has_rows ? script_.sizes(place.origin) : number(place.origin[0]);
  };
  enqueue(
      source.image   ? (target.image ? phrase::copy_image : phrase::copy_from_image)
      : target.image ? phrase::copy_to_image
      : linear       ? phrase::copy_buffer
                     : phrase::copy_rectangle,
      {name(source.id), name(target.id), corner(source, command.from), corner(target, command.to),
       linear ? size : script_.sizes(command.shape.extent), pitches(command.from.row_pitch, command.from.slice_pitch),
       pitches(command.to.row_pitch, command.to.slice_pitch)});
}

void Translator::add(const Fill& command) {
  const MemoryInfo& memory = *memories_.at(command.to.memory).info;
  Bytes bytes = command.pattern;
  if (memory.image) bytes.resize(sizeof(cl_float4));
  const HostData pattern = relocated(bytes, 0, hint(memory.id), "pattern",
                                     memory.image ? Scalar{ScalarKind::unsigned_integer, 4} : scalar_in(memory));
  const std::string& object = name(memory.id);
  const std::string size = number(command.shape.extent[0]);
  if (memory.image) {
    enqueue(phrase::fill_image,
            {object, pattern.expression, script_.sizes(command.to.origin), script_.sizes(command.shape.extent)});
  } else if (memory.allocation) {
    enqueue(memory.allocation == AllocationKind::svm ? phrase::fill_svm : phrase::fill_usm,
            {script_.from_byte(object, command.to.origin[0]), pattern.expression, number(bytes.size()), size});
  } else {
    enqueue(phrase::fill_buffer,
            {object, pattern.expression, number(bytes.size()), number(command.to.origin[0]), size});
  }
  script_.free(pattern);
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
  shown = {
      memory.allocation ? script_.from_byte(name(memory.id), command.from.origin[0]) : variable("mapped", host_pointer),
      rows.packed_size()};
  if (memory.allocation) {
    enqueue(phrase::map_svm, {shown.pointer, flags, size});
  } else if (memory.image) {
    const std::string row = variable("row_pitch", "size_t");
    const std::string slice = variable("slice_pitch", "size_t");
    enqueue(phrase::map_image, {shown.pointer, name(memory.id), flags, script_.sizes(command.from.origin),
                                script_.sizes(command.shape.extent), row, slice});
    const bool layered_1d = memory.image->type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    shown.rows =
        script_.spell(phrase::rows, {number(rows.extent[0]), number(rows.extent[1]),
                                     layered_1d ? script_.spell(phrase::either, {slice, slice, row}) : row, slice});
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
    script_.free(data);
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
