#include "replay/run/worker/api.hpp"

#include "replay/os/this_process.hpp"
#include "replay/run/protocol.hpp"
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

namespace {

std::vector<cl_platform_id> platforms_from(decltype(api.clGetPlatformIDs) list) {
  cl_uint count = 0;
  list(0, nullptr, &count);
  std::vector<cl_platform_id> platforms(count);
  if (count > 0) list(count, platforms.data(), nullptr);
  return platforms;
}

/// Fills in `api`, from a loader or from a driver itself.
std::vector<cl_platform_id> connect() {
  // Opened privately: in the global scope, Oclgrind's own entry points would bind back to it, and recurse.
  void* library = os::opencl_loader != nullptr ? os::open_library(os::opencl_loader) : open_driver();
  if (library == nullptr && os::opencl_loader != nullptr)
    throw Error(
        formatted("the OpenCL loader, {}, is not installed (Debian's ocl-icd-libopencl1 has it)", os::opencl_loader));
  if (library == nullptr) return {};
#define CLR_ENTRY(name, ...) api.name = reinterpret_cast<decltype(api.name)>(os::find_symbol(library, #name));
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"
#undef CLR_ENTRY
  void* of_driver = os::opencl_loader == nullptr && api.clGetExtensionFunctionAddress != nullptr
                        ? api.clGetExtensionFunctionAddress("clIcdGetPlatformIDsKHR")
                        : nullptr;
  if (of_driver == nullptr)
    return api.clGetPlatformIDs != nullptr ? platforms_from(api.clGetPlatformIDs) : std::vector<cl_platform_id>();
  std::vector<cl_platform_id> platforms = platforms_from(reinterpret_cast<decltype(api.clGetPlatformIDs)>(of_driver));
  // Each of a driver's objects starts with a pointer to its functions.
  if (!platforms.empty()) api = **reinterpret_cast<const cl_icd_dispatch* const*>(platforms[0]);
  return platforms;
}

template <class Name, class Result, class... Args>
void refuse_if_absent(Result (*&function)(Args...), Name) {
  if (function == nullptr)
    function = [](Args...) -> Result {
      throw MissingFeature(formatted("{}, which its OpenCL loader does not have", Name()()));
    };
}

/// A loader may be older than its devices. Returns the last version whose functions it can be expected to have.
int fill_absent_functions() {
  const int version = api.clCreateCommandQueueWithProperties == nullptr ? 120
                      : api.clCreateProgramWithIL == nullptr            ? 200
                                                                        : 300;
#define CLR_ENTRY(name, ...) refuse_if_absent(api.name, [] { return #name; });
#include "trace/entry_points.def"
  return version;
}

}  // namespace

std::vector<Found> find_devices(std::string& problem) {
  const std::vector<cl_platform_id> platforms = connect();
  const int loaders_version = fill_absent_functions();
  cl_uint count = 0;
  problem = "it has no devices";
  // The loader passes over a driver that it cannot load without a word.
  if (platforms.empty()) problem = open_driver() == nullptr ? os::library_error() : "it offers no OpenCL platform";
  std::vector<Found> found;
  for (cl_platform_id platform : platforms) {
    if (api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count) != CL_SUCCESS) continue;
    std::vector<cl_device_id> devices(count);
    api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr);
    const InfoQuery of_platform = query_of(api.clGetPlatformInfo, platform);
    for (cl_device_id device : devices) {
      const Device description = describe_device(of_platform, query_of(api.clGetDeviceInfo, device));
      found.push_back({platform, device, description, std::min(api_version(description), loaders_version)});
    }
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
