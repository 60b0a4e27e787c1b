#include "trace/status.hpp"

#include <array>

#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// From zero downwards.
constexpr std::array run_time_errors{"SUCCESS",
                                     "DEVICE_NOT_FOUND",
                                     "DEVICE_NOT_AVAILABLE",
                                     "COMPILER_NOT_AVAILABLE",
                                     "MEM_OBJECT_ALLOCATION_FAILURE",
                                     "OUT_OF_RESOURCES",
                                     "OUT_OF_HOST_MEMORY",
                                     "PROFILING_INFO_NOT_AVAILABLE",
                                     "MEM_COPY_OVERLAP",
                                     "IMAGE_FORMAT_MISMATCH",
                                     "IMAGE_FORMAT_NOT_SUPPORTED",
                                     "BUILD_PROGRAM_FAILURE",
                                     "MAP_FAILURE",
                                     "MISALIGNED_SUB_BUFFER_OFFSET",
                                     "EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
                                     "COMPILE_PROGRAM_FAILURE",
                                     "LINKER_NOT_AVAILABLE",
                                     "LINK_PROGRAM_FAILURE",
                                     "DEVICE_PARTITION_FAILED",
                                     "KERNEL_ARG_INFO_NOT_AVAILABLE"};

/// From CL_INVALID_VALUE downwards.
constexpr std::array usage_errors{"INVALID_VALUE",
                                  "INVALID_DEVICE_TYPE",
                                  "INVALID_PLATFORM",
                                  "INVALID_DEVICE",
                                  "INVALID_CONTEXT",
                                  "INVALID_QUEUE_PROPERTIES",
                                  "INVALID_COMMAND_QUEUE",
                                  "INVALID_HOST_PTR",
                                  "INVALID_MEM_OBJECT",
                                  "INVALID_IMAGE_FORMAT_DESCRIPTOR",
                                  "INVALID_IMAGE_SIZE",
                                  "INVALID_SAMPLER",
                                  "INVALID_BINARY",
                                  "INVALID_BUILD_OPTIONS",
                                  "INVALID_PROGRAM",
                                  "INVALID_PROGRAM_EXECUTABLE",
                                  "INVALID_KERNEL_NAME",
                                  "INVALID_KERNEL_DEFINITION",
                                  "INVALID_KERNEL",
                                  "INVALID_ARG_INDEX",
                                  "INVALID_ARG_VALUE",
                                  "INVALID_ARG_SIZE",
                                  "INVALID_KERNEL_ARGS",
                                  "INVALID_WORK_DIMENSION",
                                  "INVALID_WORK_GROUP_SIZE",
                                  "INVALID_WORK_ITEM_SIZE",
                                  "INVALID_GLOBAL_OFFSET",
                                  "INVALID_EVENT_WAIT_LIST",
                                  "INVALID_EVENT",
                                  "INVALID_OPERATION",
                                  "INVALID_GL_OBJECT",
                                  "INVALID_BUFFER_SIZE",
                                  "INVALID_MIP_LEVEL",
                                  "INVALID_GLOBAL_WORK_SIZE",
                                  "INVALID_PROPERTY",
                                  "INVALID_IMAGE_DESCRIPTOR",
                                  "INVALID_COMPILER_OPTIONS",
                                  "INVALID_LINKER_OPTIONS",
                                  "INVALID_DEVICE_PARTITION_COUNT",
                                  "INVALID_PIPE_SIZE",
                                  "INVALID_DEVICE_QUEUE",
                                  "INVALID_SPEC_ID",
                                  "MAX_SIZE_RESTRICTION_EXCEEDED"};

}  // namespace

std::string status_name(int32_t status) {
  const auto run_time = static_cast<uint64_t>(-int64_t{status});
  const auto usage = static_cast<uint64_t>(CL_INVALID_VALUE - int64_t{status});
  if (run_time < run_time_errors.size()) return formatted("CL_{} ({})", run_time_errors[run_time], status);
  if (usage < usage_errors.size()) return formatted("CL_{} ({})", usage_errors[usage], status);
  return formatted("error {}", status);
}

bool is_compiler_failure(int32_t status) {
  return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
         status == CL_LINK_PROGRAM_FAILURE;
}

}  // namespace clr
