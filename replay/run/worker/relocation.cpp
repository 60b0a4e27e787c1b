#include "replay/run/worker/relocation.hpp"

#include <cstring>

namespace clr::worker {

void Relocation::add(uint64_t recorded, const void* actual, uint64_t size) {
  const auto base = reinterpret_cast<uintptr_t>(actual);
  std::erase_if(to_recorded_, [&](const auto& entry) {
    return Range{entry.first, entry.first + entry.second.size}.overlaps({base, base + size});
  });
  to_actual_[recorded] = {base, size};
  to_recorded_[base] = {recorded, size};
}

void Relocation::remove(uint64_t recorded) { to_actual_.erase(recorded); }

bool Relocation::translate(const Table& table, std::span<uint8_t> bytes, uint64_t offset) {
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

}  // namespace clr::worker
