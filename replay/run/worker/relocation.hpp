#pragma once

#include <cstring>
#include <map>

#include "trace/host_region.hpp"

namespace clr::worker {

/// Pointers into SVM and USM allocations that are stored in data. Nothing marks them, so any aligned 64-bit word that
/// points into an allocation is taken for one: moved to this run's address on the way in, and back on the way out.
class Relocation {
 public:
  void add(uint64_t recorded, const void* actual, uint64_t size) {
    const auto base = reinterpret_cast<uintptr_t>(actual);
    std::erase_if(to_recorded_, [&](const auto& entry) {
      return Range{entry.first, entry.first + entry.second.size}.overlaps({base, base + size});
    });
    to_actual_[recorded] = {base, size};
    to_recorded_[base] = {recorded, size};
  }
  void remove(uint64_t recorded) { to_actual_.erase(recorded); }
  bool active() const { return !to_recorded_.empty(); }

  /// `offset` is that of the first byte in its memory object. Returns whether anything changed.
  bool to_actual(std::span<uint8_t> bytes, uint64_t offset) const { return translate(to_actual_, bytes, offset); }
  bool to_recorded(std::span<uint8_t> bytes, uint64_t offset) const { return translate(to_recorded_, bytes, offset); }

 private:
  struct Counterpart {
    uint64_t base;
    uint64_t size;
  };
  using Table = std::map<uint64_t, Counterpart>;

  static bool translate(const Table& table, std::span<uint8_t> bytes, uint64_t offset) {
    if (table.empty()) return false;
    const uint64_t lowest = table.begin()->first;
    const uint64_t highest = table.rbegin()->first + table.rbegin()->second.size;
    bool changed = false;
    uint64_t word = 0;
    for (uint64_t at = (0 - offset) % sizeof word; at + sizeof word <= bytes.size(); at += sizeof word) {
      std::memcpy(&word, &bytes[at], sizeof word);
      if (word < lowest || word > highest) continue;
      const auto& [base, counterpart] = *std::prev(table.upper_bound(word));
      // One past the end is a valid pointer too.
      if (word - base > counterpart.size) continue;
      word = word - base + counterpart.base;
      std::memcpy(&bytes[at], &word, sizeof word);
      changed = true;
    }
    return changed;
  }

  Table to_actual_;
  /// Keeps freed allocations until their addresses are reused, since data can outlive what it points to.
  Table to_recorded_;
};

}  // namespace clr::worker
