#include "kernels/host.hpp"

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace sample {
namespace {

[[noreturn]] void fail(const std::string& message) {
  std::fprintf(stderr, "%s\n", message.c_str());
  std::exit(1);
}

}  // namespace

void check(cl_int status, const char* file, int line) {
  if (status != CL_SUCCESS)
    fail(std::string(file) + ":" + std::to_string(line) + ": OpenCL error " + std::to_string(status));
}

Host::Host() {
  std::array<cl_platform_id, 16> platforms{};
  clGetPlatformIDs(platforms.size(), platforms.data(), nullptr);
  const char* wanted = std::getenv("SAMPLE_PLATFORM");
  for (cl_platform_id each : platforms) {
    std::array<char, 256> name{};
    if (each == nullptr || clGetPlatformInfo(each, CL_PLATFORM_NAME, name.size(), name.data(), nullptr) != CL_SUCCESS)
      continue;
    if (wanted != nullptr && std::strstr(name.data(), wanted) == nullptr) continue;
    if (clGetDeviceIDs(each, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) != CL_SUCCESS) continue;
    platform = each;
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, Checked());
    queue = new_queue();
    return;
  }
  fail("no OpenCL device");
}

cl_command_queue Host::new_queue(cl_command_queue_properties properties) const {
  return clCreateCommandQueue(context, device, properties, Checked());
}

cl_program Host::program(const std::string& source) const {
  const char* text = source.c_str();
  return clCreateProgramWithSource(context, 1, &text, nullptr, Checked());
}

cl_program Host::build(const std::string& source, const std::string& options) const {
  cl_program result = program(source);
  if (clBuildProgram(result, 1, &device, options.c_str(), nullptr, nullptr) == CL_SUCCESS) return result;
  std::vector<char> log(1 << 16);
  clGetProgramBuildInfo(result, device, CL_PROGRAM_BUILD_LOG, log.size() - 1, log.data(), nullptr);
  fail(std::string("the build failed:\n") + log.data());
}

cl_mem Host::buffer(size_t bytes, cl_mem_flags flags, void* host) const {
  return clCreateBuffer(context, flags, bytes, host, Checked());
}

void Host::launch(cl_kernel kernel, size_t global, size_t local) const {
  check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &global, local != 0 ? &local : nullptr, 0, nullptr, nullptr));
}

std::string load(const std::string& path) {
  const std::string full = path.starts_with('/') || path.find(':') == 1 ? path : own_folder() + "/" + path;
  std::FILE* file = std::fopen(full.c_str(), "rb");
  if (file == nullptr) fail("cannot open " + full);
  std::string content;
  for (int letter = std::fgetc(file); letter != EOF; letter = std::fgetc(file)) content += static_cast<char>(letter);
  std::fclose(file);
  return content;
}

Words noise(size_t count, cl_uint seed) {
  Words words(count);
  for (cl_uint& word : words) word = seed = seed * 1664525 + 1013904223;
  return words;
}

cl_uint digest(const Words& words) {
  cl_uint hash = 0;
  for (const cl_uint word : words) hash = hash * 31 + word;
  return hash;
}

}  // namespace sample
