// A driver as a vendor's DLL is one: it exports a single function, and its platform leads to all others. The system's
// OpenCL.dll does the work.

#include <cstring>

#include "tests/windows/programs/system_opencl_windows.hpp"

namespace {

cl_icd_dispatch real;
cl_icd_dispatch own;
const cl_icd_dispatch* own_platform = &own;
cl_platform_id real_platform;

cl_int list_platforms(cl_uint, cl_platform_id* platforms, cl_uint* count) {
  own = real = system_opencl();
  own.clGetPlatformInfo = [](cl_platform_id, auto... rest) { return real.clGetPlatformInfo(real_platform, rest...); };
  own.clGetDeviceIDs = [](cl_platform_id, auto... rest) { return real.clGetDeviceIDs(real_platform, rest...); };
  own.clCreateContext = [](const cl_context_properties*, auto... rest) {
    return real.clCreateContext(nullptr, rest...);
  };
  if (platforms != nullptr) platforms[0] = reinterpret_cast<cl_platform_id>(&own_platform);
  if (count != nullptr) *count = 1;
  return real.clGetPlatformIDs(1, &real_platform, nullptr);
}

}  // namespace

extern "C" void* clGetExtensionFunctionAddress(const char* name) {
  return std::strcmp(name, "clIcdGetPlatformIDsKHR") == 0 ? reinterpret_cast<void*>(list_platforms) : nullptr;
}
