#include <dlfcn.h>

#include <cstdio>

#include "tests/programs/opener.hpp"

void* open_library(const char* name, bool is_deep) {
  void* library = dlopen(name, RTLD_NOW | RTLD_LOCAL | (is_deep ? RTLD_DEEPBIND : 0));
  if (library == nullptr) std::fprintf(stderr, "%s\n", dlerror());
  return library;
}

void* find_function(void* library, const char* name) { return dlsym(library, name); }
