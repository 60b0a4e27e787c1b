#pragma once

// The OpenCL boilerplate of the sample and test programs. Any failure ends the program with a message.

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <cstdint>
#include <string>
#include <vector>

namespace sample {

using Words = std::vector<cl_uint>;

/// The exit status of a program whose device lacks what it needs.
inline constexpr int skipped = 77;

void check(cl_int status, const char* file = __builtin_FILE(), int line = __builtin_LINE());

/// Stands for the error-code argument of a call, and checks it at the end of the statement.
class Checked {
 public:
  explicit Checked(const char* file = __builtin_FILE(), int line = __builtin_LINE()) : file_(file), line_(line) {}
  ~Checked() { check(status_, file_, line_); }
  operator cl_int*() { return &status_; }

 private:
  cl_int status_ = CL_SUCCESS;
  const char* file_;
  int line_;
};

/// A context and an in-order queue on the first device; or the first whose platform's name has SAMPLE_PLATFORM in it.
struct Host {
  Host();

  cl_command_queue new_queue(cl_command_queue_properties properties = 0) const;
  cl_program program(const std::string& source) const;
  cl_program build(const std::string& source, const std::string& options = "") const;
  cl_mem buffer(size_t bytes, cl_mem_flags flags = CL_MEM_READ_WRITE, void* host = nullptr) const;
  /// A `local` of zero leaves the choice to the driver.
  void launch(cl_kernel kernel, size_t global, size_t local = 0) const;
  void finish() const { check(clFinish(queue)); }

  template <class T>
  cl_mem buffer_of(std::vector<T> values) const {
    return buffer(values.size() * sizeof(T), CL_MEM_COPY_HOST_PTR, values.data());
  }
  template <class T = cl_uint>
  std::vector<T> read(cl_mem from, size_t count) const {
    std::vector<T> values(count);
    check(clEnqueueReadBuffer(queue, from, CL_TRUE, 0, count * sizeof(T), values.data(), 0, nullptr, nullptr));
    return values;
  }

  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
};

template <class... Args>
cl_kernel with_arguments(cl_kernel kernel, const Args&... arguments) {
  cl_uint index = 0;
  (check(clSetKernelArg(kernel, index++, sizeof(Args[1]), &arguments)), ...);
  return kernel;
}

template <class... Args>
cl_kernel kernel_of(cl_program program, const char* name, const Args&... arguments) {
  cl_kernel kernel = clCreateKernel(program, name, Checked());
  if constexpr (sizeof...(Args) > 0) with_arguments(kernel, arguments...);
  return kernel;
}

/// The folder that this executable is in, where the build puts the samples' kernels.
std::string own_folder();
/// A relative path is looked for in own_folder().
std::string load(const std::string& path);
Words noise(size_t count, cl_uint seed = 12345);
cl_uint digest(const Words& words);

}  // namespace sample
