#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "layer/per_process.hpp"
#include "trace/types.hpp"

namespace clr::layer {

/// Where some CL_MEM_USE_HOST_PTR memory lies. Applications also use such memory as the destination of reads from other
/// objects, and what those put there is no result of a kernel that was given it.
class HostPointerPlace {
 public:
  explicit HostPointerPlace(Range addresses) : addresses_(addresses) {
    const std::lock_guard lock(all_.mutex);
    entry_ = all_.by_start.emplace(addresses.begin, this);
    all_.largest = std::max(all_.largest, addresses.size());
  }
  HostPointerPlace(const HostPointerPlace&) = delete;
  HostPointerPlace& operator=(const HostPointerPlace&) = delete;
  ~HostPointerPlace() {
    const std::lock_guard lock(all_.mutex);
    all_.by_start.erase(entry_);
  }

  bool has_been_read_into() const { return has_been_read_into_; }

  static void note_read_into(Range addresses) {
    All& all = per_process<All>();
    const std::lock_guard lock(all.mutex);
    for (auto each = all.by_start.lower_bound(addresses.begin - std::min(addresses.begin, all.largest));
         each != all.by_start.end() && each->first < addresses.end; ++each) {
      if (each->second->addresses_.overlaps(addresses)) each->second->has_been_read_into_ = true;
    }
  }

 private:
  using Map = std::multimap<uint64_t, HostPointerPlace*>;
  struct All {
    std::mutex mutex;
    Map by_start;
    uint64_t largest = 0;
  };

  All& all_ = per_process<All>();
  Range addresses_;
  Map::iterator entry_;
  std::atomic<bool> has_been_read_into_{false};
};

}  // namespace clr::layer
