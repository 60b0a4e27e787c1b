#pragma once

#include "trace/opencl.hpp"
#include "trace/os/api_windows.hpp"

/// The functions of the system's own OpenCL.dll.
inline cl_icd_dispatch system_opencl() {
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), MAX_PATH));
  HMODULE library = LoadLibraryW((folder + L"\\OpenCL.dll").c_str());
  cl_icd_dispatch table{};
#define CLR_ENTRY(name, ...) \
  table.name = clr::os::function_in<std::remove_pointer_t<decltype(table.name)>>(library, #name);
#define CLR_WINDOWS_ENTRY(name)
#include "trace/entry_points.def"
#undef CLR_ENTRY
  return table;
}
