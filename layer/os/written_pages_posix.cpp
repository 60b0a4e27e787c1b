// Asynchronous write protection, which Linux has had since 6.7. The kernel lifts it from a page at the first store, and
// PAGEMAP_SCAN lists those pages and protects them again in one step.

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <fstream>
#include <mutex>

#include "layer/os/written_pages.hpp"
#include "layer/per_process.hpp"
#include "trace/os/descriptor_posix.hpp"

namespace clr::os {
namespace {

// The system's headers may be older than the kernel.
constexpr uint64_t protects_unpopulated_pages = 1U << 13;
constexpr uint64_t protects_asynchronously = 1U << 15;
constexpr uint64_t scan_protects_again = 1U << 0;
constexpr uint64_t scan_needs_protection = 1U << 1;
constexpr uint64_t page_is_written = 1U << 1;

struct PageRun {
  uint64_t start, end, categories;
};

struct PageScan {
  uint64_t size, flags, start, end, walk_end, runs, run_count, most_pages, inverted, required, any_of, returned;
};

constexpr unsigned long scan_request = _IOWR('f', 16, PageScan);

struct PageTables {
  PageTables() {
    uffdio_api wanted{.api = UFFD_API, .features = protects_unpopulated_pages | protects_asynchronously};
    faults = move_aside(static_cast<int>(syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY)));
    if (faults >= 0 && ioctl(faults, UFFDIO_API, &wanted) == 0)
      map = move_aside(open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC));
  }

  int faults = -1;
  int map = -1;
  std::mutex mutex;
  std::vector<Range> followed;
};

/// A store through another mapping of the same file leaves no mark in this one.
bool is_private_and_nameless(Range addresses) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; addresses.size() > 0 && std::getline(maps, line);) {
    Range mapped;
    char sharing = 0;
    uint64_t inode = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*3c%c %*s %*s %" SCNu64, &mapped.begin, &mapped.end,
                    &sharing, &inode) != 4 ||
        !mapped.overlaps(addresses)) {
      continue;
    }
    if (sharing != 'p' || inode != 0 || mapped.begin > addresses.begin) return false;
    addresses.begin = std::min(mapped.end, addresses.end);
  }
  return addresses.size() == 0;
}

uint64_t page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<uint64_t>(usage.ru_minflt + usage.ru_majflt);
}

/// A scan takes as long as its range is, however little was written. But each written page has cost the process a
/// fault, so the search starts where the last one found something, and ends once every fault is accounted for.
class ProtectedPages final : public WrittenPages {
 public:
  ProtectedPages(PageTables& tables, Range memory, Range pages) : tables_(tables), memory_(memory), pages_(pages) {}
  ProtectedPages(const ProtectedPages&) = delete;
  ProtectedPages& operator=(const ProtectedPages&) = delete;

  ~ProtectedPages() override {
    // The descriptor of a parent process would act on the parent's memory.
    if (&tables_ != &layer::per_process<PageTables>()) return;
    uffdio_range range{pages_.begin, pages_.size()};
    const std::lock_guard lock(tables_.mutex);
    ioctl(tables_.faults, UFFDIO_UNREGISTER, &range);
    std::erase(tables_.followed, pages_);
  }

  std::vector<Range> take(Range range) override {
    // The memory shares its first and last page with whatever lies beside it.
    std::vector<Range> written{{0, pages_.begin - memory_.begin}, {pages_.end - memory_.begin, memory_.size()}};
    const Range wanted{std::max(pages_.begin, (memory_.begin + range.begin) / page_size * page_size),
                       std::min(pages_.end, (memory_.begin + range.end + page_size - 1) / page_size * page_size)};
    const uint64_t faults = page_faults();
    const uint64_t start = std::clamp(last_found_, wanted.begin, std::max(wanted.begin, wanted.end));
    Range scanned{start, start};
    for (uint64_t step = first_step; !scanned.covers(wanted); step *= 4) {
      if (explained_faults_ == page_faults()) return written;
      const Range wider{start - std::min(step, start - wanted.begin),
                        std::max(start, std::min(start + step, wanted.end))};
      if (!scan({wider.begin, scanned.begin}, written) || !scan({scanned.end, wider.end}, written)) {
        explained_faults_.reset();
        return {{0, memory_.size()}};
      }
      scanned = wider;
    }
    if (wanted == pages_) explained_faults_ = faults;
    return written;
  }

  static inline const auto page_size = static_cast<uint64_t>(sysconf(_SC_PAGESIZE));

 private:
  static constexpr uint64_t first_step = 1U << 20;

  bool scan(Range addresses, std::vector<Range>& written) {
    std::array<PageRun, 64> runs{};
    for (uint64_t at = addresses.begin; at < addresses.end;) {
      PageScan request{.size = sizeof request,
                       .flags = scan_protects_again | scan_needs_protection,
                       .start = at,
                       .end = addresses.end,
                       .runs = reinterpret_cast<uintptr_t>(runs.data()),
                       .run_count = runs.size(),
                       .required = page_is_written,
                       .returned = page_is_written};
      const int count = ioctl(tables_.map, scan_request, &request);
      if (count < 0 || request.walk_end <= at) return false;
      for (const PageRun& run : std::span(runs).first(static_cast<size_t>(count))) {
        written.push_back({run.start - memory_.begin, run.end - memory_.begin});
        if (explained_faults_) *explained_faults_ += (run.end - run.start) / page_size;
        last_found_ = run.end;
      }
      at = request.walk_end;
    }
    return true;
  }

  PageTables& tables_;
  Range memory_;  ///< In addresses, like the next.
  Range pages_;
  /// The count of faults before the last whole scan, and one for each page that has been found since.
  std::optional<uint64_t> explained_faults_;
  uint64_t last_found_ = 0;
};

}  // namespace

std::unique_ptr<WrittenPages> WrittenPages::follow(ByteSpan memory) {
  const uint64_t page_size = ProtectedPages::page_size;
  const auto address = reinterpret_cast<uintptr_t>(memory.data());
  const Range pages{(address + page_size - 1) / page_size * page_size,
                    (address + memory.size()) / page_size * page_size};
  auto& tables = layer::per_process<PageTables>();
  if (tables.map < 0 || pages.end <= pages.begin || !is_private_and_nameless(pages)) return nullptr;
  const std::lock_guard lock(tables.mutex);
  // One scan would hide a store from the other.
  if (std::ranges::any_of(tables.followed, [&](const Range& other) { return other.overlaps(pages); })) return nullptr;
  uffdio_register request{.range = {pages.begin, pages.size()}, .mode = UFFDIO_REGISTER_MODE_WP};
  if (ioctl(tables.faults, UFFDIO_REGISTER, &request) != 0) return nullptr;
  tables.followed.push_back(pages);
  return std::make_unique<ProtectedPages>(tables, Range{address, address + memory.size()}, pages);
}

}  // namespace clr::os
