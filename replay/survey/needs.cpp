#include "replay/survey/needs.hpp"

#include <bit>
#include <set>

#include "replay/source/language_features.hpp"
#include "replay/state/describe.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/references.hpp"
#include "trace/text.hpp"

namespace clr {

/// The running total of memory is noted in steps of this size, to keep the list of needs short.
constexpr uint64_t memory_step = uint64_t{1} << 20;

void Needs::add(std::string_view topic, Test test) {
  needs_.push_back({std::string(topic), describe(*step_, *effects_), std::move(test)});
}

template <class Lacks>
void Needs::add_rising(std::string_view topic, uint64_t amount, const Lacks& test) {
  auto found = highest_.find(topic);
  if (found == highest_.end()) found = highest_.emplace(topic, 0).first;
  if (amount <= found->second) return;
  found->second = amount;
  add(topic, test);
}

void Needs::at_most(std::string_view topic, uint32_t limit, uint64_t amount) {
  add_rising(topic, amount, [topic, limit, amount](const Candidate& candidate) {
    const uint64_t has = limit_of(candidate.device, limit);
    return amount <= has ? "" : formatted("{}: {} is needed, and its limit is {}", topic, amount, has);
  });
}

void Needs::capability(std::string_view topic, uint32_t limit, uint64_t bits) {
  add_rising(topic, 1, [topic, limit, bits](const Candidate& candidate) {
    return std::string((limit_of(candidate.device, limit) & bits) != 0 ? "" : topic);
  });
}

void Needs::observe_image(const CreateImage& image) {
  has_images_ = true;
  capability("images", CL_DEVICE_IMAGE_SUPPORT, ~uint64_t{0});
  const std::string topic =
      formatted("the image format {} (for images of type {:#x})", format_name(image.format), image.type);
  add_rising(topic, 1, [image](const Candidate& candidate) {
    for (const SupportedFormat& each : candidate.device.formats) {
      if (each.image_type == image.type && each.format == image.format) return std::string();
    }
    constexpr std::array kinds{"2D", "3D", "2D array", "1D", "1D array", "1D buffer"};
    const size_t kind = std::min<size_t>(image.type - CL_MEM_OBJECT_IMAGE2D, kinds.size() - 1);
    return formatted("{} images of format {}", kinds[kind], format_name(image.format));
  });
  const auto [width, height, depth] = image.extent;
  if (image.type == CL_MEM_OBJECT_IMAGE3D) {
    at_most("3D image width", CL_DEVICE_IMAGE3D_MAX_WIDTH, width);
    at_most("3D image height", CL_DEVICE_IMAGE3D_MAX_HEIGHT, height);
    at_most("3D image depth", CL_DEVICE_IMAGE3D_MAX_DEPTH, depth);
  } else if (image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER) {
    at_most("buffer image width", CL_DEVICE_IMAGE_MAX_BUFFER_SIZE, width);
  } else {
    at_most("image width", CL_DEVICE_IMAGE2D_MAX_WIDTH, width);
    const bool layers_second = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
    if (!layers_second) at_most("image height", CL_DEVICE_IMAGE2D_MAX_HEIGHT, height);
    if (layers_second || depth > 1)
      at_most("image array layers", CL_DEVICE_IMAGE_MAX_ARRAY_SIZE, layers_second ? height : depth);
  }
  const uint64_t pitch = image_rows(image).row_pitch / image.pixel_size;
  if (image.parent == 0 || image.type != CL_MEM_OBJECT_IMAGE2D) return;
  add_rising("pitch", 65 - std::countr_zero(pitch), [pitch](const Candidate& candidate) {
    const uint64_t alignment = limit_of(candidate.device, CL_DEVICE_IMAGE_PITCH_ALIGNMENT);
    if (alignment == 0) return std::string("2D images made from buffers");
    if (pitch % alignment == 0) return std::string();
    return formatted("images made from buffers with a pitch of {} pixels: it needs a multiple of {}", pitch, alignment);
  });
}

void Needs::observe_memory(const MemoryInfo& memory) {
  if (memory.image) observe_image(*memory.image);
  if (memory.is_pipe) capability("pipes", CL_DEVICE_MAX_PIPE_ARGS, ~uint64_t{0});
  if (memory.allocation == AllocationKind::svm) {
    capability("shared virtual memory (SVM)", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_COARSE_GRAIN_BUFFER);
    if ((memory.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER) != 0)
      capability("fine-grained SVM", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_FINE_GRAIN_BUFFER);
    if ((memory.flags & CL_MEM_SVM_ATOMICS) != 0)
      capability("SVM atomics", CL_DEVICE_SVM_CAPABILITIES, CL_DEVICE_SVM_ATOMICS);
  } else if (memory.allocation) {
    add_rising("USM", 1, [](const Candidate& candidate) {
      const std::string name = "cl_intel_unified_shared_memory";
      return has_extension(candidate.device, name) ? "" : name;
    });
  }
  if (memory.root != memory.id) return;
  at_most("bytes in one allocation", CL_DEVICE_MAX_MEM_ALLOC_SIZE, memory.size);
  live_total_ += live_sizes_[memory.id] = memory.size;
  peak_total_ = std::max(peak_total_, live_total_);
  at_most("bytes of global memory", CL_DEVICE_GLOBAL_MEM_SIZE, live_total_ / memory_step * memory_step);
}

void Needs::observe_program(const CreateProgram& program) {
  if (program.form == ProgramForm::il) {
    add_rising("IL", 1, [](const Candidate& candidate) {
      return std::string(candidate.device.il_version.empty() ? "SPIR-V programs" : "");
    });
  }
  if (program.form != ProgramForm::binary && program.form != ProgramForm::built_in) return;
  const std::string topic = formatted("binary {}", program.device);
  add_rising(topic, 1, [id = program.device, form = program.form](const Candidate& candidate) {
    const auto owner = std::ranges::find(candidate.recorded, id, &Device::id);
    const bool is_known = owner != candidate.recorded.end();
    if (is_known && same_driver_and_device(*owner, candidate.device)) return std::string();
    const std::string label = is_known ? device_label(*owner) : "another device";
    if (form == ProgramForm::built_in) return "the built-in kernels of " + label;
    return "the source of a program that the trace holds only as a binary for " + label +
           "; record again with --prefer-source";
  });
}

void Needs::observe_build(const ProgramRef& program) {
  for (const std::string extension : {"cl_khr_fp64", "cl_khr_fp16"}) {
    add(extension, [program, extension](const Candidate& candidate) {
      const auto has = [&](const Device& device) { return has_extension(device, extension); };
      if (has(candidate.device) || std::ranges::none_of(candidate.recorded, has) ||
          !may_use_type(*program, candidate.chunks, extension == "cl_khr_fp64" ? "double" : "half") ||
          !needs_extensions(*program, candidate.chunks, extension, candidate.device)) {
        return std::string();
      }
      return formatted("{} precision ({})", extension.ends_with("64") ? "double" : "half", extension);
    });
  }
}

void Needs::observe_launch(const Launch& launch, const KernelState& kernel) {
  uint64_t local_memory = 0;
  for (const auto& [index, argument] : kernel.arguments)
    local_memory += argument.kind == ArgKind::no_data ? argument.amount : 0;
  at_most("bytes of local memory", CL_DEVICE_LOCAL_MEM_SIZE, local_memory);
  if (launch.local[0] == 0) return;
  constexpr std::array<std::string_view, 3> axes{"work-group width", "work-group height", "work-group depth"};
  uint64_t group = 1;
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) {
    const uint64_t size = std::max<uint64_t>(launch.local[axis], 1);
    group *= size;
    if (launch.global[axis] % size != 0) {
      add_rising("non-uniform", 1, [](const Candidate& candidate) {
        const int version = api_version(candidate.device);
        const bool has =
            version / 100 == 2 || limit_of(candidate.device, CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) != 0;
        return std::string(has ? "" : "work-groups that do not divide the global size");
      });
    }
    if (axis == 0) continue;
    add_rising(axes[axis], size, [axis, size, topic = axes[axis]](const Candidate& candidate) {
      const uint64_t has = candidate.device.max_item_sizes[axis];
      return size <= has ? "" : formatted("{}: {} is needed, and its limit is {}", topic, size, has);
    });
  }
  at_most("work-items in a work-group", CL_DEVICE_MAX_WORK_GROUP_SIZE, group);
}

void Needs::observe(const Step& step, const Effects& effects, const Tracker& tracker) {
  if (step.failed() || !effects.obstacle.empty()) return;
  step_ = &step;
  effects_ = &effects;
  if (const auto* release = step.as<Release>()) {
    if (const auto node = live_sizes_.extract(release->id)) live_total_ -= node.mapped();
  } else if (const Id made = object_made(step.command)) {
    if (const auto* memory = tracker.find<MemoryRef>(made)) observe_memory(**memory);
  }
  if (const auto* launch = step.as<Launch>()) observe_launch(*launch, *tracker.find<KernelState>(launch->kernel));
  if (const auto* program = step.as<CreateProgram>()) observe_program(*program);
  if (const auto* build = step.as<Build>()) observe_build(*tracker.find<ProgramRef>(build->program));
  if (const auto* queue = step.as<CreateQueue>(); queue != nullptr && (queue->properties & CL_QUEUE_ON_DEVICE) != 0)
    capability("device-side queues", CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE, ~uint64_t{0});
  // Otherwise an in-order queue will do; but there, what follows a held command would be held too.
  if (const Enqueue* on = enqueue_of(step.command)) {
    for (const Id id : on->wait) {
      const auto* event = tracker.find<Tracker::Event>(id);
      if (event == nullptr || !event->is_user_event ||
          (tracker.find<CreateQueue>(on->queue)->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0)
        continue;
      capability("out-of-order queues, in which to pass a command that waits for a user event",
                 CL_DEVICE_QUEUE_ON_HOST_PROPERTIES, CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    }
  }
  const auto* part = step.as<CreateSubBuffer>();
  if (part == nullptr || part->origin == 0) return;
  add_rising("alignment", 65 - std::countr_zero(part->origin), [origin = part->origin](const Candidate& candidate) {
    const uint64_t alignment = std::max<uint64_t>(limit_of(candidate.device, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 1);
    if (origin % alignment == 0) return std::string();
    return formatted("a sub-buffer at offset {}: it needs a multiple of {}", origin, alignment);
  });
}

std::vector<std::string> Needs::lacking(const Device& device, const std::vector<Device>& recorded,
                                        const ChunkSource& chunks) const {
  std::vector<std::string> lines;
  // The recording itself shows that this device can do it, whatever limits it declares.
  const auto is_this = [&](const Device& each) { return same_driver_and_device(each, device); };
  if (!recorded.empty() && std::ranges::all_of(recorded, is_this)) return lines;
  const auto differs = [&](uint32_t property) { return limit_of(recorded[0], property) != limit_of(device, property); };
  if (!recorded.empty() && differs(CL_DEVICE_ADDRESS_BITS))
    lines.emplace_back("the recorded device's address width, on which layouts depend");
  if (!recorded.empty() && differs(CL_DEVICE_ENDIAN_LITTLE)) lines.emplace_back("the recorded device's byte order");
  std::set<std::string> reported;
  for (const Need& need : needs_) {
    if (reported.contains(need.topic)) continue;
    const std::string missing = need.test({device, recorded, chunks});
    if (missing.empty()) continue;
    reported.insert(need.topic);
    lines.push_back(formatted("{}, first needed by {}", missing, need.command));
  }
  return lines;
}

}  // namespace clr
