#include "tests/faults/quirks.hpp"

namespace {

cl_icd_dispatch next;

/// Shared USM moves between host and device, so they cannot use it at once.
cl_int device_info(cl_device_id device, cl_device_info name, size_t size, void* value, size_t* needed) {
  const cl_int status = next.clGetDeviceInfo(device, name, size, value, needed);
  if (status == CL_SUCCESS && value != nullptr && name == CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL)
    *static_cast<cl_bitfield*>(value) = CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
  return status;
}

/// cl_qcom_ion_host_ptr.
cl_mem create_buffer(cl_context context, cl_mem_flags flags, size_t size, void* host, cl_int* status) {
  if ((flags & CL_MEM_EXT_HOST_PTR_QCOM) != 0) host = static_cast<cl_mem_ion_host_ptr*>(host)->ion_hostptr;
  return next.clCreateBuffer(context, flags & ~cl_mem_flags{CL_MEM_EXT_HOST_PTR_QCOM}, size, host, status);
}

/// Enough of cl_intel_planar_yuv for a program that uses one plane, which is an image of its own here.
cl_mem create_image(cl_context context, cl_mem_flags flags, const cl_image_format* format,
                    const cl_image_desc* description, void* host, cl_int* status) {
  const bool is_plane = description->mem_object != nullptr && description->image_depth == 1;
  if (!is_plane && format->image_channel_order != CL_NV12_INTEL)
    return next.clCreateImage(context, flags, format, description, host, status);
  const cl_image_format plain_format{CL_R, is_plane ? cl_channel_type{CL_UNORM_INT16} : cl_channel_type{CL_UNORM_INT8}};
  const cl_image_desc plain{CL_MEM_OBJECT_IMAGE2D, description->image_width, description->image_height};
  return next.clCreateImage(context, flags, &plain_format, &plain, host, status);
}

}  // namespace

void add_quirks(cl_icd_dispatch& table) {
  next = table;
  table.clGetDeviceInfo = device_info;
  table.clCreateBuffer = create_buffer;
  table.clCreateImage = create_image;
}
