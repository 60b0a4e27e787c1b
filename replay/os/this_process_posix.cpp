#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstring>
#include <fstream>

#include "replay/os/handle.hpp"
#include "replay/os/this_process.hpp"

namespace clr::os {
namespace {

uint64_t limit_on(int resource) {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(resource, &limit);
  return limit.rlim_cur;
}

const link_map* link_map_of(void* library) {
  const link_map* map = nullptr;
  return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map : nullptr;
}

}  // namespace

const char list_separator = ':';
const char* const opencl_loader = "libOpenCL.so.1";
const bool drivers_follow_working_folder = true;

void prepare_process() {}

std::vector<std::string> environment_names() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) names.emplace_back(*entry, std::strcspn(*entry, "="));
  return names;
}

void set_environment_variable(const std::string& name, const std::string& value) {
  value.empty() ? unsetenv(name.c_str()) : setenv(name.c_str(), value.c_str(), 1);
}

void redirect_standard_streams(const std::string& input, const std::string& output, const std::string& errors) {
  for (const auto& [stream, path] : {std::pair(STDIN_FILENO, input), {STDOUT_FILENO, output}, {STDERR_FILENO, errors}})
    dup2(Handle(open(path.c_str(), O_RDWR | O_APPEND)).native(), stream);
}

bool has_file_size_limit() { return limit_on(RLIMIT_FSIZE) != RLIM_INFINITY; }
uint64_t resident_memory_limit() { return limit_on(RLIMIT_RSS); }

uint64_t physical_memory() {
  static const auto bytes = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

uint64_t resident_memory() {
  uint64_t mapped_pages = 0;
  uint64_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

std::shared_ptr<void> zeroed_memory(uint64_t size, Density density) {
  constexpr uint64_t page_size = 4096;
  constexpr uint64_t large = 16U << 20;
  if (size < large) {
    const uint64_t rounded = (size / page_size + 1) * page_size;
    void* bytes = std::aligned_alloc(page_size, rounded);
    if (bytes == nullptr) throw std::bad_alloc();
    return {std::memset(bytes, 0, rounded), std::free};
  }
  // Only the pages that are touched cost anything, which matters for a small rectangle with a huge pitch.
  void* bytes = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (bytes == MAP_FAILED) throw std::bad_alloc();
  // Faulting small pages in takes longer than the transfer itself.
  if (size <= 8 * large || density == Density::full) madvise(bytes, size, MADV_HUGEPAGE);
  return {bytes, [size](void* view) { munmap(view, size); }};
}

void* open_library(const std::string& name) { return dlopen(name.c_str(), RTLD_LAZY | RTLD_LOCAL); }
std::string library_error() { return dlerror(); }
void close_library(void* library) { dlclose(library); }
void* find_symbol(void* library, const char* name) { return dlsym(library, name); }
std::string library_path(void* library) { return link_map_of(library) != nullptr ? link_map_of(library)->l_name : ""; }

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  for (const link_map* each = link_map_of(dlopen(nullptr, RTLD_LAZY)); each != nullptr; each = each->l_next)
    paths.emplace_back(each->l_name);
  return paths;
}

}  // namespace clr::os
