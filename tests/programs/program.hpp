#pragma once

// Small OpenCL programs, one for each behaviour that recording has to get right. They share an executable, which runs
// the one that is named. Each prints digests of its results, so that a recorded run can be held against a plain one.

#include "kernels/host.hpp"

namespace sample {

inline constexpr size_t count = 256;
inline constexpr size_t bytes = count * sizeof(cl_uint);

/// A host with two kernels whose results depend on the macro SALT, so that a replay with -DSALT=2 must differ.
struct Fixture : Host {
  /// out[i] = in[i] * 3 + i + SALT
  cl_kernel mix(cl_mem out, cl_mem in);
  /// data[i] = data[i] * 5 + SALT
  cl_kernel bump(cl_mem data);
  cl_kernel unbound(const char* name);
  void show(cl_mem buffer, size_t words = count) const;
  void write(cl_mem to, const Words& words, cl_bool blocking = CL_TRUE) const;
  cl_uint* map(cl_mem buffer, cl_map_flags flags, size_t offset = 0, size_t size = bytes) const;
  void unmap(cl_mem buffer, void* pointer) const;
  /// Ends the program as skipped unless the condition holds.
  static void require(bool available);
  void require_extension(const std::string& name) const;
  cl_ulong device_value(cl_device_info name) const;
  template <class Function>
  Function extension(const char* name) const {
    void* address = clGetExtensionFunctionAddressForPlatform(platform, name);
    require(address != nullptr);
    return reinterpret_cast<Function>(address);
  }

  std::vector<std::string> arguments;

 private:
  cl_program program_ = nullptr;
};

/// Defines SALT, to put before a program's own kernels.
extern const std::string salted;
extern const std::string common_source;

void show(const Words& words);
void show(const cl_uint* words, size_t length = count);
/// Returns the buffer.
cl_mem bump_and_show(Fixture& host);
bool add_program(const char* name, void (*body)(Fixture&));

}  // namespace sample

#define PROGRAM(name)                                                \
  static void name(sample::Fixture&);                                \
  static const bool name##_added = sample::add_program(#name, name); \
  static void name([[maybe_unused]] sample::Fixture& host)
