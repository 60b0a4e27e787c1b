#include "replay/run/worker/api.hpp"

#include "replay/os/this_process.hpp"
#include "trace/error.hpp"
#include "trace/os/file.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::worker {

void* open_driver() {
  const std::string name = read_whole_file(environment_variable("OCL_ICD_VENDORS") + "driver.icd").value_or("");
  return os::open_library(std::string(trimmed(name)));
}

cl_icd_dispatch api;

void require_success(cl_int status, std::string_view function) {
  if (status != CL_SUCCESS) throw Refusal{formatted("{} returned {}", function, status_name(status))};
}

std::vector<Found> find_devices(std::string& problem) {
  // Opened privately: in the global scope, Oclgrind's own entry points would bind back to it, and recurse.
  void* loader = os::open_library("libOpenCL.so.1");
  if (loader == nullptr)
    throw Error("the OpenCL loader, libOpenCL.so.1, is not installed (Debian's ocl-icd-libopencl1 has it)");
#define CLR_ENTRY(name, ...) api.name = reinterpret_cast<decltype(api.name)>(os::find_symbol(loader, #name));
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"

  cl_uint count = 0;
  api.clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) api.clGetPlatformIDs(count, platforms.data(), nullptr);
  problem = "it has no devices";
  // The loader passes over a driver that it cannot load without a word.
  if (platforms.empty()) problem = open_driver() == nullptr ? os::library_error() : "it offers no OpenCL platform";
  std::vector<Found> found;
  for (cl_platform_id platform : platforms) {
    if (api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    const InfoQuery of_platform = query_of(api.clGetPlatformInfo, platform);
    for (cl_device_id device : devices)
      found.push_back({platform, device, describe_device(of_platform, query_of(api.clGetDeviceInfo, device))});
  }
  return found;
}

std::vector<SupportedFormat> supported_formats(const Found& found) {
  std::vector<SupportedFormat> all;
  if (limit_of(found.description, CL_DEVICE_IMAGE_SUPPORT) == 0) return all;
  cl_context context = api.clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, nullptr);
  if (context == nullptr) return all;
  for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D; type <= CL_MEM_OBJECT_IMAGE1D_BUFFER; ++type) {
    cl_uint count = 0;
    if (api.clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, type, 0, nullptr, &count) != CL_SUCCESS || count == 0)
      continue;
    std::vector<cl_image_format> formats(count);
    api.clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, type, count, formats.data(), nullptr);
    for (const cl_image_format& format : formats)
      all.push_back({type, {format.image_channel_order, format.image_channel_data_type}});
  }
  return all;
}

}  // namespace clr::worker
