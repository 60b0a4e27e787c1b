#pragma once

#include <mutex>
#include <unordered_set>

#include "trace/hash.hpp"

namespace clr {

/// The names of the chunks met lately: at least the last 8 GiB of full ones. One that is forgotten is stored again.
class RecentChunks {
 public:
  bool holds(const Hash& name) {
    const std::lock_guard lock(mutex_);
    if (newer_.contains(name)) return true;
    if (!older_.contains(name)) return false;
    remember(name);
    return true;
  }
  void add(const Hash& name) {
    const std::lock_guard lock(mutex_);
    remember(name);
  }

 private:
  static constexpr size_t generation_size = 65536;

  void remember(const Hash& name) {
    if (newer_.size() == generation_size) {
      older_.swap(newer_);
      newer_.clear();
    }
    newer_.insert(name);
  }

  std::mutex mutex_;
  std::unordered_set<Hash, HashHasher> newer_;
  std::unordered_set<Hash, HashHasher> older_;
};

}  // namespace clr
