#include "trace/descriptions.hpp"

#include <cstdlib>
#include <cstring>
#include <optional>

#include "trace/opencl.hpp"
#include "trace/os/system.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::array<uint32_t, 29> described_limits{CL_DEVICE_TYPE,
                                                    CL_DEVICE_VENDOR_ID,
                                                    CL_DEVICE_MAX_COMPUTE_UNITS,
                                                    CL_DEVICE_MAX_WORK_GROUP_SIZE,
                                                    CL_DEVICE_ADDRESS_BITS,
                                                    CL_DEVICE_ENDIAN_LITTLE,
                                                    CL_DEVICE_MAX_MEM_ALLOC_SIZE,
                                                    CL_DEVICE_GLOBAL_MEM_SIZE,
                                                    CL_DEVICE_LOCAL_MEM_SIZE,
                                                    CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE,
                                                    CL_DEVICE_MEM_BASE_ADDR_ALIGN,
                                                    CL_DEVICE_SINGLE_FP_CONFIG,
                                                    CL_DEVICE_QUEUE_ON_HOST_PROPERTIES,
                                                    CL_DEVICE_IMAGE_SUPPORT,
                                                    CL_DEVICE_IMAGE2D_MAX_WIDTH,
                                                    CL_DEVICE_IMAGE2D_MAX_HEIGHT,
                                                    CL_DEVICE_IMAGE3D_MAX_WIDTH,
                                                    CL_DEVICE_IMAGE3D_MAX_HEIGHT,
                                                    CL_DEVICE_IMAGE3D_MAX_DEPTH,
                                                    CL_DEVICE_IMAGE_MAX_BUFFER_SIZE,
                                                    CL_DEVICE_IMAGE_MAX_ARRAY_SIZE,
                                                    CL_DEVICE_IMAGE_PITCH_ALIGNMENT,
                                                    CL_DEVICE_SVM_CAPABILITIES,
                                                    CL_DEVICE_MAX_PIPE_ARGS,
                                                    CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE,
                                                    CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT,
                                                    CL_DEVICE_MAX_NUM_SUB_GROUPS,
                                                    CL_DEVICE_HOST_UNIFIED_MEMORY,
                                                    CL_DEVICE_MAX_PARAMETER_SIZE};

/// Limits come in several widths, and some drivers insist on the exact one.
std::optional<uint64_t> query_limit(const InfoQuery& query, uint32_t name) {
  size_t size = 0;
  uint64_t value = 0;
  if (query(name, 0, nullptr, &size) != CL_SUCCESS || size > sizeof value) return std::nullopt;
  if (query(name, size, &value, nullptr) != CL_SUCCESS) return std::nullopt;
  return value;
}

}  // namespace

std::string query_text(const InfoQuery& query, uint32_t name) {
  size_t size = 0;
  if (query(name, 0, nullptr, &size) != CL_SUCCESS || size == 0) return {};
  std::string text(size, '\0');
  if (query(name, size, text.data(), nullptr) != CL_SUCCESS) return {};
  return std::string(trimmed({text.data(), strnlen(text.data(), size)}));
}

Device describe_device(const InfoQuery& platform, const InfoQuery& device) {
  Device result;
  result.platform = query_text(platform, CL_PLATFORM_NAME);
  result.platform_vendor = query_text(platform, CL_PLATFORM_VENDOR);
  result.platform_version = query_text(platform, CL_PLATFORM_VERSION);
  result.name = query_text(device, CL_DEVICE_NAME);
  result.vendor = query_text(device, CL_DEVICE_VENDOR);
  result.version = query_text(device, CL_DEVICE_VERSION);
  result.driver_version = query_text(device, CL_DRIVER_VERSION);
  result.language_version = query_text(device, CL_DEVICE_OPENCL_C_VERSION);
  result.il_version = query_text(device, CL_DEVICE_IL_VERSION);
  result.extensions = query_text(device, CL_DEVICE_EXTENSIONS);
  device(CL_DEVICE_MAX_WORK_ITEM_SIZES, sizeof result.max_item_sizes, result.max_item_sizes.data(), nullptr);
  for (const uint32_t name : described_limits) {
    if (const auto value = query_limit(device, name)) result.limits.push_back({name, *value});
  }
  return result;
}

uint64_t limit_of(const Device& device, uint32_t name) {
  for (const Limit& limit : device.limits) {
    if (limit.name == name) return limit.value;
  }
  return 0;
}

bool has_extension(const Device& device, std::string_view name) {
  return contains(" " + device.extensions + " ", formatted(" {} ", name));
}

int api_version(const Device& device) {
  const std::string_view prefix = "OpenCL ";
  const std::string& text = device.version;
  if (!text.starts_with(prefix) || text.size() < prefix.size() + 3) return 0;
  return (text[prefix.size()] - '0') * 100 + (text[prefix.size() + 2] - '0') * 10;
}

bool same_platform(const Device& first, const Device& second) {
  return first.platform == second.platform && first.platform_vendor == second.platform_vendor;
}

bool same_driver_and_device(const Device& first, const Device& second) {
  return same_platform(first, second) && first.platform_version == second.platform_version &&
         first.driver_version == second.driver_version && first.name == second.name;
}

std::string device_label(const Device& device) {
  if (contains(device.driver_version, device.platform)) return formatted("{} ({})", device.name, device.driver_version);
  return formatted("{} ({} {})", device.name, device.platform, device.driver_version);
}

std::vector<Parameter> describe_parameters(uint32_t count, const std::function<InfoQuery(uint32_t)>& query_for) {
  std::vector<Parameter> parameters;
  for (uint32_t index = 0; index < count; ++index) {
    const InfoQuery query = query_for(index);
    const auto space = query_value<cl_kernel_arg_address_qualifier>(query, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    if (space == 0) return {};
    parameters.push_back({query_text(query, CL_KERNEL_ARG_NAME), query_text(query, CL_KERNEL_ARG_TYPE_NAME), space,
                          query_value<cl_kernel_arg_access_qualifier>(query, CL_KERNEL_ARG_ACCESS_QUALIFIER),
                          query_value<cl_kernel_arg_type_qualifier>(query, CL_KERNEL_ARG_TYPE_QUALIFIER)});
  }
  return parameters;
}

bool takes_memory(const Parameter& parameter) {
  return parameter.address_space == CL_KERNEL_ARG_ADDRESS_GLOBAL ||
         parameter.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
         (parameter.qualifiers & CL_KERNEL_ARG_TYPE_PIPE) != 0 ||
         (parameter.type.starts_with("image") && parameter.type.ends_with("_t"));
}

bool takes_object(const Parameter& parameter) {
  return takes_memory(parameter) || parameter.type == "sampler_t" || parameter.type == "queue_t";
}

bool is_read_only(const Parameter& parameter) {
  return parameter.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
         parameter.access == CL_KERNEL_ARG_ACCESS_READ_ONLY || (parameter.qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0;
}

const std::vector<std::string>& driver_variables() {
  static const auto* const names =
      new std::vector<std::string>{"AMD_OCL_BUILD_OPTIONS",          "AMD_OCL_BUILD_OPTIONS_APPEND",
                                   "CL_CONFIG_CPU_TARGET_ARCH",      "CL_CONFIG_CPU_VECTORIZER_MODE",
                                   "CL_CONFIG_USE_VECTORIZER",       "CUDA_FORCE_PTX_JIT",
                                   "HSA_OVERRIDE_GFX_VERSION",       "LP_NATIVE_VECTOR_WIDTH",
                                   "OCLGRIND_BUILD_OPTIONS",         "POCL_DEVICES",
                                   "POCL_EXTRA_BUILD_FLAGS",         "POCL_KERNELLIB_NAME",
                                   "POCL_MAX_WORK_GROUP_SIZE",       "POCL_WORK_GROUP_METHOD",
                                   "POCL_WORK_GROUP_SPECIALIZATION", "RUSTICL_FEATURES"};
  return *names;
}

Origin describe_origin(std::string application) {
  Origin origin{.tool_version = CLR_VERSION, .application = std::move(application), .system = os::system_name()};
  for (const std::string& name : driver_variables()) {
    if (const auto value = os::variable(name.c_str())) origin.environment.push_back({name, *value});
  }
  origin.note = os::variable(contract::note_variable).value_or("");
  return origin;
}

}  // namespace clr
