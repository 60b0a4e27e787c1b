#pragma once

#include <memory>

#include "trace/descriptions.hpp"
#include "trace/opencl.hpp"

namespace clr::worker {

/// The ICD loader's functions, once find_devices() has run.
extern cl_icd_dispatch api;
/// The library of the one driver. Null if it cannot be loaded.
void* open_driver();

struct Found {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  Device description;
  int api_version = 0;  ///< Of the functions that can be called for it.
};

/// `problem` says why, if there are none.
std::vector<Found> find_devices(std::string& problem);
std::vector<SupportedFormat> supported_formats(const Found& found);

/// The driver refused a call that it should accept.
struct Refusal {
  std::string reason;
  std::string log;
  CommandNumber command = 0;  ///< Zero for the one being issued.
};

/// Throws Refusal.
void require_success(cl_int status, std::string_view function);

#define CLR_CALL(function, ...) require_success(api.function(__VA_ARGS__), #function)
/// For the functions that return a handle, and take an error code last.
#define CLR_CREATE(function, ...) create(#function, api.function, __VA_ARGS__)

template <class Function, class... Args>
auto create(std::string_view name, Function function, Args... args) {
  cl_int status = CL_SUCCESS;
  auto result = function(args..., &status);
  require_success(status, name);
  return result;
}

/// One reference to an OpenCL object, shared.
template <class Handle>
using Owned = std::shared_ptr<std::remove_pointer_t<Handle>>;

template <class Handle>
Owned<Handle> own(Handle handle, cl_int (*release)(Handle)) {
  return handle == nullptr ? nullptr : Owned<Handle>(handle, release);
}

}  // namespace clr::worker
