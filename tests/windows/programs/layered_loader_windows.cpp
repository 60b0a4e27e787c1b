// An OpenCL.dll that loads the layers of OPENCL_LAYERS, as the Khronos loader does and Wine's does not. It also does
// two things that only a driver for Windows would:
// - It offers clCreateFromD3D11BufferKHR, which makes a plain buffer.
// - If LOADER_SOURCE is set, it builds that in place of a source whose includes the host's compiler could not find.

#include <cstdlib>
#include <cstring>
#include <sstream>

#include "tests/windows/programs/system_opencl_windows.hpp"

namespace {

cl_icd_dispatch real;

cl_mem create_shared_buffer(cl_context context, cl_mem_flags flags, void*, cl_int* status) {
  return real.clCreateBuffer(context, flags, 1024, nullptr, status);
}

cl_icd_dispatch driver() {
  cl_icd_dispatch table = real = system_opencl();
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id, const char* name) {
    return std::strcmp(name, "clCreateFromD3D11BufferKHR") == 0 ? reinterpret_cast<void*>(create_shared_buffer)
                                                                : nullptr;
  };
  if (std::getenv("LOADER_SOURCE") == nullptr) return table;
  table.clCreateProgramWithSource = [](cl_context context, cl_uint, const char**, const size_t*, cl_int* status) {
    const char* source = std::getenv("LOADER_SOURCE");
    return real.clCreateProgramWithSource(context, 1, &source, nullptr, status);
  };
  table.clBuildProgram = [](cl_program program, cl_uint count, const cl_device_id* devices, const char*, auto notify,
                            void* data) { return real.clBuildProgram(program, count, devices, "", notify, data); };
  return table;
}

const cl_icd_dispatch* load_layers() {
  constexpr cl_uint version_query = 0x4240;
  static const cl_icd_dispatch bottom = driver();
  const cl_icd_dispatch* top = &bottom;
  const char* list = std::getenv("OPENCL_LAYERS");
  std::istringstream paths(list != nullptr ? list : "");
  for (std::string path; std::getline(paths, path, ';');) {
    HMODULE layer = LoadLibraryA(path.c_str());
    auto* describe = clr::os::function_in<cl_int(cl_uint, size_t, void*, size_t*)>(layer, "clGetLayerInfo");
    auto* start = clr::os::function_in<cl_int(cl_uint, const cl_icd_dispatch*, cl_uint*, const cl_icd_dispatch**)>(
        layer, "clInitLayer");
    cl_uint version = 0;
    cl_uint count = sizeof bottom / sizeof(void*);
    if (describe(version_query, sizeof version, &version, nullptr) != CL_SUCCESS || version != 100 ||
        start(count, top, &count, &top) != CL_SUCCESS)
      std::abort();
  }
  return top;
}

const cl_icd_dispatch& first() {
  static const cl_icd_dispatch* const table = load_layers();
  return *table;
}

using Word = uintptr_t;

}  // namespace

// The caller cleans up, so each function can be passed on as one of fourteen words.
#define CLR_WORDS \
  Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, Word l, Word m, Word n
#define CLR_ENTRY(name, ...)                                                                                          \
  extern "C" Word forward_##name(CLR_WORDS) {                                                                         \
    return reinterpret_cast<Word (*)(CLR_WORDS)>(reinterpret_cast<void*>(first().name))(a, b, c, d, e, f, g, h, i, j, \
                                                                                        k, l, m, n);                  \
  }
#include "trace/entry_points.def"
