// Fewer work-items, smaller memory and plainer values. An argument only ever gets another value: written into the
// source, it would let the compiler fold away the code that it gets wrong.

#include <cstring>

#include "replay/reduce/pass.hpp"
#include "replay/source/kernel_types.hpp"
#include "trace/build_options.hpp"
#include "trace/opencl.hpp"
#include "trace/references.hpp"

namespace clr {
namespace {

using CaseChanges = std::vector<std::function<void(TestCase&)>>;

/// An input is zeroed in parts down to this fraction of it.
constexpr uint64_t finest_part = 8;

/// A pass whose changes each concern one step. `propose` is given the step's index.
Pass pass_over_steps(std::string activity, const std::function<void(const TestCase&, size_t, CaseChanges&)>& propose,
                     Batching batching = Batching::singly) {
  const auto plan = [propose](const TestCase& test) {
    CaseChanges changes;
    for (size_t index = 0; index < test.steps.size(); ++index) propose(test, index, changes);
    const size_t count = changes.size();
    return Plan{count, [&test, all = std::move(changes)](size_t first, size_t last) {
                  TestCase changed = test;
                  for (size_t index = first; index < last; ++index) all[index](changed);
                  return changed;
                }};
  };
  return {std::move(activity), plan, batching};
}

std::vector<Launch> smaller_launches(const Launch& launch, Groups groups) {
  std::vector<Launch> all;
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) {
    const uint64_t group = std::max<uint64_t>(launch.local[axis], 1);
    const uint64_t half = launch.global[axis] / group / 2 * group;
    const auto add = [&](uint64_t skipped, uint64_t global, uint64_t local) {
      Launch& smaller = all.emplace_back(launch);
      smaller.offset[axis] += skipped;
      smaller.global[axis] = global;
      if (launch.local != Size3{}) smaller.local[axis] = local;
    };
    if (half > 0) {
      add(0, group, group);
      add(0, half, group);
      add(half, launch.global[axis] - half, group);
    }
    if (groups == Groups::may_shrink && group > 1 && half == 0) {
      add(0, 1, 1);
      add(0, group / 2, group / 2);
      add(group / 2, group / 2, group / 2);
    }
    if (launch.offset[axis] != 0) all.emplace_back(launch).offset[axis] = 0;
  }
  return all;
}

/// The transfer of a step that reads or writes the memory, if it is the whole of it.
Shape* whole_transfer(Step& step, Id memory, const Size3& extent) {
  auto* read = step.as<Read>();
  auto* write = step.as<Write>();
  if (read == nullptr && write == nullptr) return nullptr;
  const Place& place = read != nullptr ? read->from : write->to;
  Shape& shape = read != nullptr ? read->shape : write->shape;
  return place.memory == memory && place.origin == Size3{} && shape.extent == extent ? &shape : nullptr;
}

/// Keeps the corner of a buffer or image that starts at the origin. Any other command that names a part of it that has
/// gone is dropped.
void crop_memory(TestCase& test, Id memory, const Size3& from, const Size3& to, uint64_t unit, ChunkPool& pool) {
  for (Step& step : test.steps) {
    const bool makes_it = object_made(step.command) == memory;
    Shape* shape = whole_transfer(step, memory, from);
    if (shape != nullptr) shape->extent = to;
    if (auto* buffer = step.as<CreateBuffer>(); makes_it && buffer != nullptr) buffer->size = to[0];
    if (auto* image = step.as<CreateImage>(); makes_it && image != nullptr) image->extent = to;
    if (!step.upload || (!makes_it && shape == nullptr)) continue;
    const Bytes whole = read_blob(*step.upload, pool);
    const HostRegion corner(whole.data(), Rows{{to[0] * unit, to[1], to[2]}, from[0] * unit, from[0] * from[1] * unit});
    Bytes kept(corner.size());
    corner.copy_out(0, kept);
    step.upload = pool.store(kept);
  }
  remove_steps(test, {});
}

Bytes scalar_bytes(Scalar scalar, uint64_t value) {
  if (scalar.kind == ScalarKind::floating) {
    constexpr uint64_t half_one = 0x3c00;
    value = scalar.size == 8   ? std::bit_cast<uint64_t>(static_cast<double>(value))
            : scalar.size == 4 ? std::bit_cast<uint32_t>(static_cast<float>(value))
                               : std::min<uint64_t>(value, 1) * half_one;
  }
  return copy_bytes(&value, scalar.size);
}

/// Elements whose every scalar is `value(index of the scalar)`.
Bytes elements_of(const ValueType& type, uint64_t size, const std::function<uint64_t(uint64_t)>& value) {
  Bytes bytes(size);
  for (uint64_t start = 0, index = 0; start + type.size <= size; start += type.size) {
    for (const Component& part : type.components)
      std::memcpy(&bytes[start + part.offset], scalar_bytes(part.scalar, value(index++)).data(), part.scalar.size);
  }
  return bytes;
}

bool is_all_zero(ByteSpan bytes) { return std::ranges::none_of(bytes, std::identity()); }

}  // namespace

ValueType element_type(const TestCase& test, Id memory, const ChunkSource& chunks) {
  Tracker tracker;
  KernelTypes types(chunks);
  for (const Step& step : test.steps) {
    const Effects& effects = tracker.apply(step);
    for (const Access& access : effects.accesses) {
      if (access.memory->id != memory || !access.argument) continue;
      if (const CreateImage* image = access.memory->as_image()) return pixel_type(image->format, image->pixel_size);
      if (const ValueType* type = types.pointee(effects.kernel, *access.argument)) return *type;
    }
  }
  return ValueType::bytes();
}

Pass allocations_as_buffers() {
  const auto propose = [](const TestCase& test, size_t index, CaseChanges& changes) {
    if (test.steps[index].as<Allocate>() == nullptr) return;
    changes.emplace_back([index](TestCase& each) {
      const Allocate allocation = *each.steps[index].as<Allocate>();
      each.steps[index].command =
          CreateBuffer{allocation.id, allocation.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, allocation.size};
      each.steps[index].upload = Blob::holding(Bytes(allocation.size));
      for (Step& step : each.steps) {
        auto* argument = step.as<SetArg>();
        if (argument != nullptr && argument->object == allocation.id && argument->amount == 0)
          argument->kind = ArgKind::object;
      }
    });
  };
  return pass_over_steps("turning shared memory into buffers", propose, Batching::in_bulk);
}

Pass fewer_work_items(Groups groups) {
  return pass_over_steps("dropping work-items", [=](const TestCase& test, size_t index, CaseChanges& changes) {
    const auto* launch = test.steps[index].as<Launch>();
    if (launch == nullptr) return;
    for (const Launch& smaller : smaller_launches(*launch, groups))
      changes.emplace_back([index, smaller](TestCase& each) { each.steps[index].command = smaller; });
  });
}

Pass smaller_memory(ChunkPool& pool) {
  return pass_over_steps("shrinking memory", [&pool](const TestCase& test, size_t index, CaseChanges& changes) {
    const Step& step = test.steps[index];
    const auto* buffer = step.as<CreateBuffer>();
    const auto* image = step.as<CreateImage>();
    if (!step.upload || (buffer == nullptr && image == nullptr)) return;
    const Id memory = object_made(step.command);
    const Size3 from = image != nullptr ? image->extent : Size3{buffer->size, 1, 1};
    const uint64_t unit = image != nullptr ? image->pixel_size : 1;
    const uint64_t grain = image != nullptr ? 1 : element_type(test, memory, pool).size;
    for (size_t axis = 0; axis < from.size(); ++axis) {
      const uint64_t count = from[axis] / grain;
      for (const uint64_t kept : std::set<uint64_t>{1, std::bit_ceil(count) / 16, std::bit_ceil(count) / 2}) {
        if (kept == 0 || kept >= count) continue;
        Size3 to = from;
        to[axis] = kept * grain;
        changes.emplace_back([=, &pool](TestCase& each) { crop_memory(each, memory, from, to, unit, pool); });
      }
    }
  });
}

Pass plainer_inputs(ChunkPool& pool) {
  return pass_over_steps("making inputs plainer", [&pool](const TestCase& test, size_t index, CaseChanges& changes) {
    const Step& step = test.steps[index];
    if (!step.upload) return;
    const auto content = std::make_shared<const Bytes>(read_blob(*step.upload, pool));
    const auto add = [&](const std::function<Bytes()>& make) {
      changes.emplace_back([index, make, &pool](TestCase& each) { each.steps[index].upload = pool.store(make()); });
    };
    const uint64_t size = content->size();
    if (is_all_zero(*content)) return;
    add([size] { return Bytes(size); });
    const ValueType type =
        element_type(test, step.as<Write>() != nullptr ? step.as<Write>()->to.memory : object_made(step.command), pool);
    const std::array<std::function<uint64_t(uint64_t)>, 2> patterns{[](uint64_t) { return 1; },
                                                                    [](uint64_t at) { return at; }};
    for (const auto& pattern : patterns) {
      const Bytes plain = elements_of(type, size, pattern);
      // Zeroing a part must not be undone.
      if (std::ranges::equal(plain, *content, [](uint8_t full, uint8_t now) { return now == full || now == 0; }))
        return;
      add([plain] { return plain; });
    }
    const uint64_t elements = size / type.size;
    for (uint64_t parts = 2; parts <= std::min(finest_part, elements); parts *= 2) {
      for (uint64_t part = parts; part-- > 0;) {
        const Range range{elements * part / parts * type.size, elements * (part + 1) / parts * type.size};
        if (is_all_zero(ByteSpan(*content).subspan(range.begin, range.size()))) continue;
        add([content, range] {
          Bytes bytes = *content;
          std::memset(&bytes[range.begin], 0, range.size());
          return bytes;
        });
      }
    }
  });
}

Pass plainer_arguments() {
  return pass_over_steps("making arguments plainer", [](const TestCase& test, size_t index, CaseChanges& changes) {
    const auto* argument = test.steps[index].as<SetArg>();
    if (argument == nullptr || argument->kind != ArgKind::value || is_all_zero(argument->value)) return;
    std::vector<Bytes> values{Bytes(argument->value.size())};
    for (const Step& step : test.steps) {
      if (object_made(step.command) != argument->kernel || argument->index >= step.parameters.size()) continue;
      const std::optional<ValueType> type = built_in_type(step.parameters[argument->index].type);
      if (!type || type->size != argument->value.size()) continue;
      values.push_back(elements_of(*type, type->size, [](uint64_t) { return 1; }));
      const Scalar scalar = type->components[0].scalar;
      const bool is_count = type->components.size() == 1 && scalar.kind != ScalarKind::floating &&
                            scalar.value(argument->value.data()) > 3;
      if (is_count) values.push_back(scalar_bytes(scalar, std::bit_floor(scalar.bits(argument->value.data()) - 1)));
    }
    for (const Bytes& value : values)
      changes.emplace_back([index, value](TestCase& each) { each.steps[index].as<SetArg>()->value = value; });
  });
}

Pass drop_options() {
  const auto propose = [](const TestCase& test, size_t index, CaseChanges& changes) {
    const auto* build = test.steps[index].as<Build>();
    if (build == nullptr || !test.editable.contains(build->program)) return;
    for (const BuildOption& option : parse_build_options(build->options)) {
      // Without it the same difference could stay, and be permitted.
      if (option.flag == "-cl-fp32-correctly-rounded-divide-sqrt") continue;
      changes.emplace_back([index, option](TestCase& each) {
        std::string& text = each.steps[index].as<Build>()->options;
        std::vector<BuildOption> options = parse_build_options(text);
        std::erase_if(options, [&](const BuildOption& other) { return other.text() == option.text(); });
        text = options_text(options);
      });
    }
  };
  return pass_over_steps("dropping build options", propose, Batching::in_bulk);
}

}  // namespace clr
