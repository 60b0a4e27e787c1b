#pragma once

#include <map>

#include "trace/host_region.hpp"

namespace clr::worker {

/// Pointers into SVM and USM allocations that are stored in data. Nothing marks them, so any aligned 64-bit word that
/// points into an allocation is taken for one: moved to this run's address on the way in, and back on the way out.
class Relocation {
 public:
  void add(uint64_t recorded, const void* actual, uint64_t size);
  void remove(uint64_t recorded);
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

  static bool translate(const Table& table, std::span<uint8_t> bytes, uint64_t offset);

  Table to_actual_;
  /// Keeps freed allocations until their addresses are reused, since data can outlive what it points to.
  Table to_recorded_;
};

}  // namespace clr::worker
