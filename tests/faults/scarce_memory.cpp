// Preloaded, it makes the recorder's allocations fail, from the one that FAULT_NO_MEMORY_FROM numbers on. Those of the
// application and the driver succeed.

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

extern "C" void* __libc_malloc(size_t size);  // NOLINT(bugprone-reserved-identifier): glibc's name.

extern "C" [[gnu::visibility("default")]] void* malloc(size_t size) noexcept {
  static std::atomic<long> made{0};
  dl_find_object caller{};
  if (_dl_find_object(__builtin_return_address(0), &caller) != 0) return __libc_malloc(size);
  const char* first = std::getenv("FAULT_NO_MEMORY_FROM");
  const bool fails = first != nullptr && std::strstr(caller.dlfo_link_map->l_name, "libclrecord") != nullptr &&
                     ++made >= std::atol(first);
  return fails ? nullptr : __libc_malloc(size);
}
