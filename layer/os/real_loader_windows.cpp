#include "layer/os/injected_windows.hpp"
#include "layer/os/real_loader.hpp"
#include "trace/os/system.hpp"
#include "trace/recording_contract.hpp"

namespace clr::os {
namespace {

HMODULE module_of(const void* address, DWORD flags = GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | flags, static_cast<const wchar_t*>(address), &module);
  return module;
}

HMODULE find_loader() {
  if (HMODULE loaded = GetModuleHandleW(loader_name); loaded != nullptr && !is_recorder(loaded)) return loaded;
  if (const auto named = variable(contract::loader_variable)) return LoadLibraryW(long_path(*named).c_str());
  // By its whole path, since the bare name is that of the stand-in.
  std::wstring folder(MAX_PATH, L'\0');
  folder.resize(GetSystemDirectoryW(folder.data(), MAX_PATH));
  return LoadLibraryW((folder + L"\\" + loader_name).c_str());
}

}  // namespace

const char* RealLoader::file_name() { return "OpenCL.dll"; }

std::optional<RealLoader> RealLoader::find() {
  HMODULE loader = find_loader();
  if (loader == nullptr || is_recorder(loader)) return std::nullopt;
  return RealLoader(module_of(loader, GET_MODULE_HANDLE_EX_FLAG_PIN));
}

void* RealLoader::function(const char* name) const {
  return undiverted_function(static_cast<HMODULE>(native_handle_), name);
}

void* function_in_preloaded_copy(const char* name) {
  const std::string injected = variable(contract::injected_variable).value_or("");
  for (HMODULE copy :
       {GetModuleHandleW(loader_name), injected.empty() ? nullptr : GetModuleHandleW(wide(injected).c_str())}) {
    if (is_recorder(copy))
      return copy != module_of(reinterpret_cast<const void*>(&module_of)) ? function_in<void>(copy, name) : nullptr;
  }
  return nullptr;
}

void keep_loaded(const void* address) { module_of(address, GET_MODULE_HANDLE_EX_FLAG_PIN); }

// No loader here changes the variable.
void stay_among_layers() {}

// The registry names layers too.
bool is_named_as_last_layer() { return false; }

bool are_in_one_library(const void* first, const void* second) { return module_of(first) == module_of(second); }

bool is_in_recorder(const void* address) { return address != nullptr && is_recorder(module_of(address)); }

}  // namespace clr::os
