#include "replay/run/worker/api.hpp"

#include <filesystem>

#include "replay/os/this_process.hpp"
#include "trace/error.hpp"
#include "trace/os/file.hpp"
#include "trace/status.hpp"
#include "trace/text.hpp"

namespace clr::worker {
namespace {

void* open_driver() {
  const std::string name = read_whole_file(environment_variable("OCL_ICD_VENDORS") + "driver.icd").value_or("");
  return os::open_library(std::string(trimmed(name)));
}

/// The loader passes over a driver that it cannot load without a word.
std::string why_no_platform() {
  return open_driver() == nullptr ? os::library_error() : "it offers no OpenCL platform";
}

}  // namespace

cl_icd_dispatch api;

void load_api() {
  void* loader = os::open_library("libOpenCL.so.1");
  if (loader == nullptr)
    throw Error("the OpenCL loader, libOpenCL.so.1, is not installed (Debian's ocl-icd-libopencl1 has it)");
#define CLR_ENTRY(name, ...) api.name = reinterpret_cast<decltype(api.name)>(os::find_symbol(loader, #name));
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"
}

void require_success(cl_int status, std::string_view function) {
  if (status != CL_SUCCESS) throw Refusal{formatted("{} returned {}", function, status_name(status))};
}

std::vector<Found> find_devices(std::string& problem) {
  cl_uint count = 0;
  api.clGetPlatformIDs(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) api.clGetPlatformIDs(count, platforms.data(), nullptr);
  problem = platforms.empty() ? why_no_platform() : "it has no devices";
  std::vector<Found> found;
  for (cl_platform_id platform : platforms) {
    if (api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    for (cl_device_id device : devices) {
      found.push_back(
          {platform, device,
           describe_device(query_of(api.clGetPlatformInfo, platform), query_of(api.clGetDeviceInfo, device))});
    }
  }
  return found;
}

std::vector<SupportedFormat> supported_formats(const Found& found) {
  std::vector<SupportedFormat> all;
  if (limit_of(found.description, CL_DEVICE_IMAGE_SUPPORT) == 0) return all;
  cl_context context = api.clCreateContext(nullptr, 1, &found.device, nullptr, nullptr, nullptr);
  for (cl_mem_object_type type = CL_MEM_OBJECT_IMAGE2D; context != nullptr && type <= CL_MEM_OBJECT_IMAGE1D_BUFFER;
       ++type) {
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

void for_each_library(const std::function<void(const std::string&, bool)>& visit) {
  const std::string driver = os::library_path(open_driver());
  for (const std::string& each : os::loaded_libraries()) {
    std::error_code not_a_file;
    const std::filesystem::path path = std::filesystem::canonical(each, not_a_file);
    if (!not_a_file) visit(path, each == driver);
  }
}

}  // namespace clr::worker
