#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <vector>

#include "layer/os/real_loader.hpp"
#include "trace/recording_contract.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

constexpr const char* loader_name = "libOpenCL.so.1";
constexpr const char* layers_variable = "OPENCL_LAYERS";

const void* library_of(const void* address) {
  Dl_info info{};
  return address != nullptr && dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

const void* this_library() { return library_of(reinterpret_cast<const void*>(&library_of)); }

/// Null unless a copy of this library has been loaded from that path.
const void* recorder_named(const char* path) {
  void* library = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return nullptr;
  const void* recorder = library_of(dlsym(library, "clRecordVersion"));
  dlclose(library);
  return recorder;
}

/// Null for the stand-in that `clreplay record` puts in the loader's place, which leads back here.
void* open_loader(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (handle == nullptr) return nullptr;
  const void* function = dlsym(handle, "clGetPlatformIDs");
  return function != nullptr && library_of(function) != this_library() ? handle : nullptr;
}

/// The executable's own run path and LD_LIBRARY_PATH, without the system's folders, which come after the linker's
/// cache.
std::vector<std::string> search_folders() {
  void* executable = dlopen(nullptr, RTLD_LAZY);
  Dl_serinfo size{};
  if (dlinfo(executable, RTLD_DI_SERINFOSIZE, &size) != 0) return {};
  std::vector<Dl_serinfo> storage(size.dls_size / sizeof size + 1, size);
  if (dlinfo(executable, RTLD_DI_SERINFO, storage.data()) != 0) return {};
  std::vector<std::string> folders;
  const Dl_serpath* paths = storage[0].dls_serpath;
  for (unsigned index = 0; index < size.dls_cnt; ++index) {
    const std::string folder = paths[index].dls_name;
    if (!folder.starts_with("/lib") && folder != "/usr/lib" && !folder.ends_with("-linux-gnu") &&
        folder != "/usr/lib64")
      folders.push_back(folder);
  }
  return folders;
}

/// A handle for dlsym, which may be RTLD_NEXT. Null if there is no loader.
void* find_loader() {
  if (dlsym(RTLD_NEXT, "clGetPlatformIDs") != nullptr) return RTLD_NEXT;
  // A loader that came in with a plug-in is not in the global scope, but is found by its name.
  if (void* handle = open_loader(loader_name)) return handle;
  for (const std::string& folder : search_folders()) {
    if (void* handle = open_loader(folder + "/" + loader_name)) return handle;
  }
  const char* named = std::getenv(contract::loader_variable);
  return named != nullptr ? open_loader(named) : nullptr;
}

}  // namespace

const char* RealLoader::file_name() { return loader_name; }

std::optional<RealLoader> RealLoader::find() {
  void* handle = find_loader();
  return handle != nullptr ? std::optional(RealLoader(handle)) : std::nullopt;
}

// RTLD_NEXT starts after the library that calls dlsym, so this file has to be linked into the layer itself.
void* RealLoader::function(const char* name) const { return dlsym(native_handle_, name); }

void* function_in_preloaded_copy(const char* name) {
  // Not RTLD_DEFAULT, which looks in this library first.
  void* global_scope = dlopen(nullptr, RTLD_LAZY);
  const void* marker = dlsym(global_scope, "clRecordVersion");
  void* function = dlsym(global_scope, name);
  const void* copy = library_of(marker);
  return copy != nullptr && copy != this_library() && library_of(function) == copy ? function : nullptr;
}

// A process has one loader of that name, which initialises its layers anew if it is opened again.
void keep_loaded(const void*) {}

bool is_named_as_last_layer() {
  const char* value = std::getenv(layers_variable);
  const std::vector<std::string> layers = split(value != nullptr ? value : "", ':');
  return !layers.empty() && recorder_named(layers.back().c_str()) == this_library();
}

bool are_in_one_library(const void* first, const void* second) { return library_of(first) == library_of(second); }

bool is_in_recorder(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 && recorder_named(info.dli_fname) == info.dli_fbase;
}

// ocl-icd ends each name of the list in place, which leaves the variable with only the first. The layers between that
// and this one stay lost, as they are when the application is not recorded.
void stay_among_layers() {
  const char* value = std::getenv(layers_variable);
  Dl_info self{};
  if (value == nullptr || dladdr(this_library(), &self) == 0) return;
  std::vector<std::string> layers = split(value, ':');
  if (std::ranges::any_of(layers, [](const std::string& each) { return recorder_named(each.c_str()) != nullptr; }))
    return;
  std::error_code ignored;
  layers.push_back(std::filesystem::absolute(self.dli_fname, ignored));
  // The variable exists, so only its pointer is replaced, and the loader can go on reading the old text.
  setenv(layers_variable, joined(layers, ":").c_str(), 1);
}

}  // namespace clr::os
