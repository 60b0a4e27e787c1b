#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

#include "trace/error.hpp"
#include "trace/os/descriptor_posix.hpp"
#include "trace/os/shared_page.hpp"
#include "trace/text.hpp"

namespace clr::os {
namespace {

std::string page_name(int process) { return formatted("clrecord-{}", process); }

void* map_page(int descriptor) {
  if (lseek(descriptor, 0, SEEK_END) != shared_page_size) return nullptr;
  void* page = mmap(nullptr, shared_page_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  return page == MAP_FAILED ? nullptr : page;
}

}  // namespace

// The descriptor stays open, since that is how others find the page.
void* publish_page() {
  const int made = memfd_create(page_name(getpid()).c_str(), MFD_CLOEXEC);
  if (made < 0) return nullptr;
  const int descriptor = move_aside(made);
  rlimit limit{};
  // Growing a file past that limit raises a signal.
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < shared_page_size ||
      ftruncate(descriptor, shared_page_size) != 0) {
    return nullptr;
  }
  return map_page(descriptor);
}

void* published_page_of(int process) {
  namespace fs = std::filesystem;
  const fs::path wanted = formatted("/memfd:{} (deleted)", page_name(process));
  std::error_code error;
  for (fs::directory_iterator each(formatted("/proc/{}/fd", process), error), end; each != end; each.increment(error)) {
    if (std::error_code closed; fs::read_symlink(each->path(), closed) != wanted) continue;
    const int descriptor = open(each->path().c_str(), O_RDWR | O_CLOEXEC);
    void* page = map_page(descriptor);
    close(descriptor);
    return page;
  }
  if (error == std::errc::permission_denied) throw Error(formatted("process {} belongs to another user", process));
  return nullptr;
}

}  // namespace clr::os
