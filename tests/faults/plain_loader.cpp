// An ICD loader that ignores OPENCL_LAYERS, as CUDA's does: it hides the variable, and leaves the rest to the real one.

#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>

namespace {

void* real(const char* name) {
  static void* const loader = [] {
    unsetenv("OPENCL_LAYERS");
    return dlopen(REAL_LOADER, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  }();
  return dlsym(loader, name);
}

}  // namespace

// No OpenCL function has more than fourteen parameters, and all of them are integers or pointers.
using W = uintptr_t;
#define CLR_ENTRY(name, ...)                                                                                           \
  extern "C" __attribute__((visibility("default"))) W name(W a, W b, W c, W d, W e, W f, W g, W h, W i, W j, W k, W l, \
                                                           W m, W n) {                                                 \
    return reinterpret_cast<decltype(&(name))>(real(#name))(a, b, c, d, e, f, g, h, i, j, k, l, m, n);                 \
  }
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"
