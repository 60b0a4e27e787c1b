#include <windows.h>

#include <cstdio>

#include "tests/programs/opener.hpp"

// It is loaded twice, as by a program that first looks whether there is any OpenCL.
void* open_library(const char* name, bool) {
  FreeLibrary(LoadLibraryA(name));
  void* library = LoadLibraryA(name);
  if (library == nullptr) std::fprintf(stderr, "%s cannot be loaded: error %lu\n", name, GetLastError());
  return library;
}

void* find_function(void* library, const char* name) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(library), name));
}
