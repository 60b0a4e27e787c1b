// A program that does not link the loader: opener plugin|deep-plugin LIBRARY, or opener loader NAME.

#define CL_TARGET_OPENCL_VERSION 120
#include "tests/programs/opener.hpp"

#include <CL/cl.h>

#include <cstdio>
#include <string_view>

#define FROM_LIBRARY(function) reinterpret_cast<decltype(&(function))>(find_function(library, #function))

namespace {

int use_loader(void* library) {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  FROM_LIBRARY(clGetPlatformIDs)(1, &platform, nullptr);
  FROM_LIBRARY(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
  cl_context context = FROM_LIBRARY(clCreateContext)(nullptr, 1, &device, nullptr, nullptr, nullptr);
  cl_command_queue queue = FROM_LIBRARY(clCreateCommandQueue)(context, device, 0, nullptr);
  cl_uint value = 41;
  cl_mem data = FROM_LIBRARY(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, nullptr);
  const char* source = "kernel void k(global uint* d) { d[0]++; }";
  cl_program program = FROM_LIBRARY(clCreateProgramWithSource)(context, 1, &source, nullptr, nullptr);
  FROM_LIBRARY(clBuildProgram)(program, 0, nullptr, "", nullptr, nullptr);
  cl_kernel kernel = FROM_LIBRARY(clCreateKernel)(program, "k", nullptr);
  FROM_LIBRARY(clSetKernelArg)(kernel, 0, sizeof(void*), &data);
  const size_t one = 1;
  FROM_LIBRARY(clEnqueueNDRangeKernel)(queue, kernel, 1, nullptr, &one, nullptr, 0, nullptr, nullptr);
  FROM_LIBRARY(clEnqueueReadBuffer)(queue, data, CL_TRUE, 0, sizeof value, &value, 0, nullptr, nullptr);
  std::printf("%u\n", value);
  return value == 42 ? 0 : 1;
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string_view mode = arguments[1];
  void* library = open_library(arguments[2], mode == "deep-plugin");
  if (library == nullptr) return 1;
  if (mode == "loader") return use_loader(library);
  reinterpret_cast<void (*)()>(find_function(library, "run_plugin"))();
}
