#pragma once

// Each case puts one faulty step in the middle of a longer pipeline, and has a correct twin: the same program with
// FIXED defined. A case whose fault is the driver's is correct either way, and goes wrong under the tests' faulty
// driver.

#include "kernels/host.hpp"

namespace sample {

inline constexpr size_t items = 1024;
inline constexpr size_t group = 64;
inline constexpr size_t data_bytes = items * sizeof(cl_uint);

struct Pipeline : Host {
  explicit Pipeline(bool is_fixed);

  /// Builds cases/NAME.cl.
  cl_program build_case(const std::string& name, const std::string& options = "") const;
  /// Harmless launches over `data`.
  void stir(int launches) const;

  bool fixed;
  cl_mem data;

 private:
  cl_kernel stir_;
};

/// The step runs between launch 29 and the last 30.
bool add_case(const char* name, void (*step)(Pipeline&));

}  // namespace sample

#define CASE(name)                                                \
  static void name(sample::Pipeline&);                            \
  static const bool name##_added = sample::add_case(#name, name); \
  static void name(sample::Pipeline& host)
