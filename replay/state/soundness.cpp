#include "replay/state/soundness.hpp"

#include <bit>

#include "replay/os/this_process.hpp"
#include "trace/error.hpp"
#include "trace/limits.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

void validate_path(const std::string& path) {
  limits::path_bytes.check(path.size());
  // The system would read a shorter path than the one that is checked.
  if (path.find('\0') != std::string::npos) throw Error("a path holds a zero byte");
}

void validate_sizes(const CreateProgram& program) {
  (program.form == ProgramForm::source ? limits::source_bytes : limits::binary_bytes).check(program.content.size);
}

void validate_sizes(const Build& build) {
  limits::option_bytes.check(build.options.size());
  limits::source_bytes.check(build.prelude.size());
  limits::included_files.check(build.files.size());
  limits::included_files.check(build.headers.size());
  validate_path(build.directory);
  if (build.options.find('\0') != std::string::npos) throw Error("its options hold a zero byte");
  for (const EmbeddedHeader& header : build.headers) validate_path(header.name);
  uint64_t total = 0;
  for (const IncludedFile& file : build.files) {
    validate_path(file.path);
    total += file.content.size;
    limits::included_bytes.check(total);
  }
}

void validate_sizes(const Link& link) { limits::option_bytes.check(link.options.size()); }
void validate_sizes(const CreateKernel& kernel) { limits::name_bytes.check(kernel.name.size()); }
void validate_sizes(const auto& command) {
  if constexpr (requires { command.value; }) limits::value_bytes.check(command.value.size());
}

/// Objects are not counted, since applications leak them by the million. What they take is limited instead.
void validate_own_memory(const Step& step, const std::string& path) {
  constexpr CommandNumber steps_between_looks = 1024;
  const bool may_take_much = step.as<Build>() != nullptr || step.as<CreateProgram>() != nullptr ||
                             step.as<CloneKernel>() != nullptr || step.as<Link>() != nullptr ||
                             step.as<SetExecInfo>() != nullptr || step.as<CreateKernel>() != nullptr;
  if (!may_take_much && step.number % steps_between_looks != 1) return;
  const uint64_t most = std::min(os::resident_memory_limit(), os::physical_memory() / 4 * 3);
  if (os::resident_memory() > most)
    throw Error(
        formatted("{} takes more than {} of memory to follow, at command {}", path, byte_size(most), step.number));
}

bool has_several(uint64_t flags, uint64_t exclusive) { return std::popcount(flags & exclusive) > 1; }

/// Bits beyond the standard's belong to vendors, whose drivers know them.
const char* wrong_flags(uint64_t flags) {
  const bool conflict = has_several(flags, CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY) ||
                        has_several(flags, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR) ||
                        has_several(flags, CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
  return conflict ? "its memory flags contradict each other" : nullptr;
}

const char* wrong_value(const CreateBuffer& buffer) {
  return buffer.size == 0 ? "its size is zero" : wrong_flags(buffer.flags);
}

const char* wrong_value(const CreateSubBuffer& buffer) {
  if ((buffer.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)) != 0) return "it is a sub-buffer with host memory";
  return buffer.size == 0 ? "its size is zero" : wrong_flags(buffer.flags);
}

const char* wrong_value(const CreateImage& image) {
  if (image.type < CL_MEM_OBJECT_IMAGE2D || image.type > CL_MEM_OBJECT_IMAGE1D_BUFFER)
    return "its type is not an image's";
  const bool is_line = image.type == CL_MEM_OBJECT_IMAGE1D || image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
  const bool has_slices = image.type == CL_MEM_OBJECT_IMAGE3D || image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY;
  if ((is_line && image.extent[1] != 1) || (!has_slices && image.extent[2] != 1))
    return "its size does not fit its type";
  if (image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER && image.parent == 0) return "it is a buffer image without a buffer";
  return image.pixel_size > largest_pixel ? "its pixels are impossibly large" : wrong_flags(image.flags);
}

const char* wrong_value(const CreatePipe& pipe) {
  return pipe.packet_size == 0 || pipe.packets == 0 ? "its size is zero" : nullptr;
}

const char* wrong_value(const Allocate& allocation) {
  if (allocation.size == 0 || allocation.address + allocation.size < allocation.address)
    return "its size is impossible";
  return std::popcount(allocation.alignment) > 1 ? "its alignment is not a power of two"
                                                 : wrong_flags(allocation.flags);
}

const char* wrong_value(const CreateSampler& sampler) {
  const bool known = sampler.addressing >= CL_ADDRESS_NONE && sampler.addressing <= CL_ADDRESS_MIRRORED_REPEAT &&
                     (sampler.filter == CL_FILTER_NEAREST || sampler.filter == CL_FILTER_LINEAR);
  return known ? nullptr : "its addressing or filter mode is unknown";
}

const char* wrong_value(const CreateQueue& queue) {
  bool is_list = queue.hints.size() % 2 == 0;
  for (size_t key = 0; key < queue.hints.size(); key += 2) is_list &= queue.hints[key] != 0;
  return is_list ? nullptr : "its properties are not a list of keys and values";
}

const char* wrong_value(const Map& map) {
  const bool known = map.flags <= (CL_MAP_READ | CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
  return known ? nullptr : "its flags are unknown";
}

const char* wrong_value(const Migrate& migration) {
  const bool known = migration.flags <= (CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED);
  return known ? nullptr : "its flags are unknown";
}

const char* wrong_value(const Fill& fill) {
  const bool possible = std::has_single_bit(fill.pattern.size()) && fill.pattern.size() <= sizeof(cl_long16);
  return possible ? nullptr : "its pattern has an impossible size";
}

const char* wrong_value(const Prefill& prefill) { return prefill.pattern.empty() ? "its pattern is empty" : nullptr; }

const char* wrong_value(const Launch& launch) {
  if (launch.dimensions < 1 || launch.dimensions > 3) return "it has an impossible number of dimensions";
  uint64_t items = 1;
  uint64_t group = 1;
  for (uint32_t axis = 0; axis < launch.dimensions; ++axis) {
    if (launch.offset[axis] + launch.global[axis] < launch.offset[axis] ||
        __builtin_mul_overflow(items, launch.global[axis], &items) ||
        __builtin_mul_overflow(group, launch.local[axis], &group)) {
      return "its work sizes are impossible";
    }
  }
  return nullptr;
}

const char* wrong_value(const SetExecInfo& info) {
  const bool takes_pointers =
      info.name == CL_KERNEL_EXEC_INFO_SVM_PTRS || info.name == CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL;
  return takes_pointers && !info.value.empty() ? "it passes bare addresses" : nullptr;
}

const char* wrong_value(const SetUserEvent& set) {
  return set.status > CL_COMPLETE ? "its status is impossible" : nullptr;
}
const char* wrong_value(const auto&) { return nullptr; }

}  // namespace

const Effects& apply_validated(Tracker& tracker, const Step& step, const std::string& path) {
  validate_own_memory(step, path);
  try {
    std::visit([](const auto& command) { validate_sizes(command); }, step.command);
    limits::settings.check(step.parameters.size());
    const Effects& effects = tracker.apply(step);
    if (effects.is_corrupt) throw Error(effects.obstacle);
    return effects;
  } catch (const Error& error) {
    throw Error(
        formatted("{} is damaged at command {} ({}): {}", path, step.number, kind_name(step.command), error.what()));
  }
}

const char* invalid_value(const Command& command) {
  return std::visit([](const auto& each) { return wrong_value(each); }, command);
}

}  // namespace clr
