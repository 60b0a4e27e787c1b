// An OpenCL layer that makes a sound driver faulty, so that tests of faults hold on any machine. It acts only on the
// platform whose name contains FAULT_PLATFORM, as these variables say:
//   FAULT_MISCOMPILE=OLD=>NEW   compiles NEW wherever the source says OLD, unless -cl-opt-disable is given
//   FAULT_UNOPTIMISED_TOO=1     ... even then
//   FAULT_EVERY_OTHER=FILE      ... in every other such build only, which all processes count in that file
//   FAULT_ONCE=FILE             ... in the first such build only, counted likewise
//   FAULT_ABORT_BUILD=A|B...    aborts with an assertion while building a source that contains A, or else B
//   FAULT_NEEDS_FILE=FILE       fails every build unless it can read that file
//   FAULT_REFUSE_LAUNCH=N       refuses the Nth launch
//   FAULT_OVERTAKE=KERNEL       runs that kernel after the launch that follows it, unless the host waits in between
//   FAULT_INTRUDE=LIST          at the first launch, does what intrusions.cpp calls by those names
//   FAULT_MISTAKE=KIND          at each launch, makes a use-after-free or a signed-overflow for a sanitizer to report
//   FAULT_REFUSE_ARGUMENTS=1    on every platform, refuses each kernel argument
//   FAULT_QUIRKS=1              on every platform, behaves as the GPUs' drivers in quirks.cpp do
// On every platform it also offers the functions of cl_khr_semaphore, which none of the drivers here has.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>

#include "tests/faults/intrusions.hpp"
#include "tests/faults/quirks.hpp"
#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"
#include "trace/os/file.hpp"
#include "trace/text.hpp"

namespace {

using namespace clr;

cl_icd_dispatch next;

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_faulty(cl_context context) {
  auto* device = query_value<cl_device_id>(query_of(next.clGetContextInfo, context), CL_CONTEXT_DEVICES);
  auto* platform = query_value<cl_platform_id>(query_of(next.clGetDeviceInfo, device), CL_DEVICE_PLATFORM);
  return contains(query_text(query_of(next.clGetPlatformInfo, platform), CL_PLATFORM_NAME), setting("FAULT_PLATFORM"));
}

/// Adds one to the count in the file that a variable names. Zero if there is no such file.
long count_in(const char* variable) {
  std::FILE* counter = std::fopen(setting(variable).c_str(), "a");
  if (counter == nullptr) return 0;
  std::fputc('.', counter);
  const long count = std::ftell(counter);
  std::fclose(counter);
  return count;
}

bool strikes_now() { return count_in("FAULT_EVERY_OTHER") % 2 == 0 && count_in("FAULT_ONCE") <= 1; }

/// The miscompiled twins of programs, from which their kernels are made.
std::map<cl_program, cl_program> twins;

cl_int build_program(cl_program program, cl_uint count, const cl_device_id* devices, const char* options,
                     void(CL_CALLBACK* notify)(cl_program, void*), void* data) {
  const InfoQuery query = query_of(next.clGetProgramInfo, program);
  auto* context = query_value<cl_context>(query, CL_PROGRAM_CONTEXT);
  twins.erase(program);
  if (!is_faulty(context)) return next.clBuildProgram(program, count, devices, options, notify, data);
  if (const std::string needed = setting("FAULT_NEEDS_FILE"); !needed.empty() && !read_whole_file(needed))
    return CL_BUILD_PROGRAM_FAILURE;
  size_t size = 0;
  query(CL_PROGRAM_SOURCE, 0, nullptr, &size);
  std::string source(size, '\0');
  query(CL_PROGRAM_SOURCE, size, source.data(), nullptr);
  for (const std::string& trigger : split(setting("FAULT_ABORT_BUILD"), '|')) {
    if (!contains(source, trigger)) continue;
    std::fprintf(stderr, "Assertion `no %s' failed.\n", trigger.c_str());
    std::abort();
  }

  const std::string rule = setting("FAULT_MISCOMPILE");
  const std::string old_text = rule.substr(0, rule.find("=>"));
  const bool optimising =
      options == nullptr || !contains(options, "-cl-opt-disable") || !setting("FAULT_UNOPTIMISED_TOO").empty();
  if (!rule.empty() && optimising && contains(source, old_text) && strikes_now()) {
    const std::string new_text = rule.substr(old_text.size() + 2);
    for (size_t at = source.find(old_text); at != std::string::npos; at = source.find(old_text, at + new_text.size())) {
      source.replace(at, old_text.size(), new_text);
    }
    const char* text = source.c_str();
    twins[program] = next.clCreateProgramWithSource(context, 1, &text, nullptr, nullptr);
    // No other program may get its handle.
    next.clRetainProgram(program);
    // A real faulty driver compiles once, so the times of a benchmark must not include a second build.
    if (next.clBuildProgram(twins[program], count, devices, options, nullptr, nullptr) == CL_SUCCESS &&
        notify == nullptr)
      return CL_SUCCESS;
  }
  return next.clBuildProgram(program, count, devices, options, notify, data);
}

cl_program built_for(cl_program program) { return twins.contains(program) ? twins.at(program) : program; }

template <auto slot, class Result, class... Args>
void ask_twin(Result (*&entry)(cl_program, Args...)) {
  entry = [](cl_program program, Args... args) { return (next.*slot)(built_for(program), args...); };
}

cl_int program_info(cl_program program, cl_program_info name, size_t size, void* value, size_t* needed) {
  const bool is_own = name == CL_PROGRAM_SOURCE || name == CL_PROGRAM_REFERENCE_COUNT;
  return next.clGetProgramInfo(is_own ? program : built_for(program), name, size, value, needed);
}

/// The user event behind which an overtaken launch waits, on a queue of its own.
cl_event held_back = nullptr;
cl_command_queue side_queue = nullptr;

void let_go() {
  if (held_back == nullptr) return;
  next.clSetUserEventStatus(held_back, CL_COMPLETE);
  next.clFinish(side_queue);
  next.clReleaseEvent(held_back);
  held_back = nullptr;
}

void make_mistake(const std::string& kind) {
  volatile int number = std::numeric_limits<int>::max();
  if (kind == "signed-overflow") number = number + 1;
  if (kind == "use-after-free") {
    int* volatile freed = new int(0);
    delete freed;
    number = *freed;  // NOLINT(clang-analyzer-cplusplus.NewDelete)
  }
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
              const size_t* local, cl_uint count, const cl_event* list, cl_event* event) {
  static int launches = 0;
  const InfoQuery about_queue = query_of(next.clGetCommandQueueInfo, queue);
  auto* context = query_value<cl_context>(about_queue, CL_QUEUE_CONTEXT);
  const bool faulty = is_faulty(context);
  if (faulty && std::to_string(++launches) == setting("FAULT_REFUSE_LAUNCH")) return CL_OUT_OF_RESOURCES;
  if (faulty && launches == 1) intrude(setting("FAULT_INTRUDE"));
  if (faulty) make_mistake(setting("FAULT_MISTAKE"));
  if (faulty && held_back == nullptr &&
      query_text(query_of(next.clGetKernelInfo, kernel), CL_KERNEL_FUNCTION_NAME) == setting("FAULT_OVERTAKE")) {
    next.clFinish(queue);
    held_back = next.clCreateUserEvent(context, nullptr);
    side_queue =
        next.clCreateCommandQueue(context, query_value<cl_device_id>(about_queue, CL_QUEUE_DEVICE), 0, nullptr);
    return next.clEnqueueNDRangeKernel(side_queue, kernel, dimensions, offset, global, local, 1, &held_back, event);
  }
  const cl_int status =
      next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, count, list, event);
  if (held_back != nullptr) next.clFinish(queue);
  let_go();
  return status;
}

void* create_semaphore(cl_context context, const void*, cl_int* status) {
  *status = CL_SUCCESS;
  return context;
}

/// A semaphore that is signalled at once never has to be waited for.
cl_int use_semaphore(cl_command_queue queue, cl_uint, const void*, const void*, cl_uint, const cl_event*, cl_event*) {
  return next.clFinish(queue);
}

void* extension_function(cl_platform_id platform, const char* name) {
  const std::string_view wanted = name;
  if (wanted == "clCreateSemaphoreWithPropertiesKHR") return reinterpret_cast<void*>(create_semaphore);
  if (wanted == "clEnqueueSignalSemaphoresKHR" || wanted == "clEnqueueWaitSemaphoresKHR")
    return reinterpret_cast<void*>(use_semaphore);
  return next.clGetExtensionFunctionAddressForPlatform(platform, name);
}

/// For every call that could show the host the held launch's result.
template <auto slot, class Result, class... Args>
void let_go_before(Result (*&entry)(Args...)) {
  entry = [](Args... args) {
    let_go();
    return (next.*slot)(args...);
  };
}

}  // namespace

#define EXPORTED extern "C" __attribute__((visibility("default")))

EXPORTED cl_int clGetLayerInfo(cl_uint name, size_t, void* value, size_t* needed) {
  constexpr cl_uint version_query = 0x4240;
  constexpr cl_uint version = 100;
  if (name != version_query) return CL_INVALID_VALUE;
  if (value != nullptr) std::memcpy(value, &version, sizeof version);
  if (needed != nullptr) *needed = sizeof version;
  return CL_SUCCESS;
}

EXPORTED cl_int clInitLayer(cl_uint count, const cl_icd_dispatch* target, cl_uint* count_out,
                            const cl_icd_dispatch** table_out) {
  static cl_icd_dispatch table;
  *count_out = std::min<cl_uint>(count, sizeof table / sizeof(void*));
  std::memcpy(&next, target, *count_out * sizeof(void*));
  table = next;
  table.clBuildProgram = build_program;
  table.clGetProgramInfo = program_info;
  ask_twin<&cl_icd_dispatch::clGetProgramBuildInfo>(table.clGetProgramBuildInfo);
  ask_twin<&cl_icd_dispatch::clCreateKernel>(table.clCreateKernel);
  ask_twin<&cl_icd_dispatch::clCreateKernelsInProgram>(table.clCreateKernelsInProgram);
  table.clEnqueueNDRangeKernel = launch;
  table.clGetExtensionFunctionAddressForPlatform = extension_function;
  let_go_before<&cl_icd_dispatch::clFinish>(table.clFinish);
  let_go_before<&cl_icd_dispatch::clWaitForEvents>(table.clWaitForEvents);
  let_go_before<&cl_icd_dispatch::clEnqueueReadBuffer>(table.clEnqueueReadBuffer);
  if (!setting("FAULT_REFUSE_ARGUMENTS").empty())
    table.clSetKernelArg = [](cl_kernel, cl_uint, size_t, const void*) -> cl_int { return CL_INVALID_ARG_VALUE; };
  if (!setting("FAULT_QUIRKS").empty()) add_quirks(table);
  *table_out = &table;
  return CL_SUCCESS;
}
