#pragma once

#include "layer/intercept.hpp"
#include "layer/registry.hpp"

namespace clr::layer {

template <ObjectKind kind, class Handle>
cl_int record_retain(cl_int (*real)(Handle), Handle handle) {
  const cl_int status = real(handle);
  if (status == CL_SUCCESS) retain(handle, kind);
  return status;
}

/// The handle is retired first: once the driver has it back, another thread may be given the same address.
template <ObjectKind kind, class Handle>
cl_int record_release(cl_int (*real)(Handle), Handle handle) {
  release(handle, kind);
  return real(handle);
}

}  // namespace clr::layer
