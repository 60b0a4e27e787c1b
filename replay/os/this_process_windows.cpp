#include <fcntl.h>
#include <io.h>

#include <cstdio>

#include "replay/os/handle_windows.hpp"
#include "replay/os/this_process.hpp"
#include "trace/os/path.hpp"
// It needs windows.h before it.
#include <psapi.h>

namespace clr::os {

const char list_separator = ';';
const char* const opencl_loader = nullptr;
// Under Wine the driver is the host's, whose working folder stays the one that the process started in.
const bool drivers_follow_working_folder = false;

// Text is UTF-8 with line feeds, as on other systems.
void prepare_process() {
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  for (std::FILE* stream : {stdout, stderr}) _setmode(_fileno(stream), _O_BINARY);
  // A driver prints for its kernels through this other C library, which nothing of ours would flush.
  if (HMODULE universal = LoadLibraryExW(L"ucrtbase.dll", nullptr, LOAD_LIBRARY_SEARCH_SYSTEM32)) {
    void* output = function_in<void*(unsigned)>(universal, "__acrt_iob_func")(1);
    function_in<int(void*, char*, int, size_t)>(universal, "setvbuf")(output, nullptr, _IONBF, 0);
  }
}

std::vector<std::string> environment_names() {
  std::vector<std::string> names;
  const std::unique_ptr<wchar_t, decltype(&FreeEnvironmentStringsW)> all(GetEnvironmentStringsW(),
                                                                         FreeEnvironmentStringsW);
  for (std::wstring_view entry = all.get(); !entry.empty(); entry = entry.data() + entry.size() + 1)
    names.push_back(narrow(entry.substr(0, entry.find('=', 1))));
  return names;
}

void set_environment_variable(const std::string& name, const std::string& value) {
  _wputenv_s(wide(name).c_str(), wide(value).c_str());
}

void redirect_standard_streams(const std::string& input, const std::string& output, const std::string& errors) {
  for (const auto& [stream, path] : {std::pair(stdin, input), {stdout, output}, {stderr, errors}})
    _dup2(_open_osfhandle(duplicate(handle_of(open_log(path)), false).release(), _O_APPEND), _fileno(stream));
}

bool has_file_size_limit() { return false; }
uint64_t resident_memory_limit() { return UINT64_MAX; }

uint64_t physical_memory() {
  MEMORYSTATUSEX status{sizeof status};
  GlobalMemoryStatusEx(&status);
  return status.ullTotalPhys;
}

uint64_t resident_memory() {
  PROCESS_MEMORY_COUNTERS counters{};
  K32GetProcessMemoryInfo(GetCurrentProcess(), &counters, sizeof counters);
  return counters.WorkingSetSize;
}

std::shared_ptr<void> zeroed_memory(uint64_t size, Density) {
  constexpr size_t page_size = 4096;
  constexpr uint64_t large = 1U << 20;
  if (size < large) {
    void* bytes = _aligned_malloc(size + 1, page_size);
    if (bytes == nullptr) throw std::bad_alloc();
    return {std::memset(bytes, 0, size + 1), _aligned_free};
  }
  void* bytes = VirtualAlloc(nullptr, size, MEM_COMMIT | MEM_RESERVE, PAGE_READWRITE);
  if (bytes == nullptr) throw std::bad_alloc();
  return {bytes, [](void* view) { VirtualFree(view, 0, MEM_RELEASE); }};
}

// Never from the working folder, which may hold what a stranger has sent.
void* open_library(const std::string& name) {
  if (!path_of(name).has_parent_path())
    return LoadLibraryExW(wide(name).c_str(), nullptr, LOAD_LIBRARY_SEARCH_DEFAULT_DIRS);
  return LoadLibraryExW(long_path(name).c_str(), nullptr, LOAD_WITH_ALTERED_SEARCH_PATH);
}

std::string library_error() { return "it cannot be loaded: " + error_text(); }
void close_library(void* library) { FreeLibrary(static_cast<HMODULE>(library)); }
void* find_symbol(void* library, const char* name) { return function_in<void>(static_cast<HMODULE>(library), name); }
std::string library_path(void* library) {
  return library != nullptr ? path_text(module_path(static_cast<HMODULE>(library))) : "";
}

// Only a sandbox needs them.
std::vector<std::string> loaded_libraries() { return {}; }

}  // namespace clr::os
