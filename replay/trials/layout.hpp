#pragma once

#include "replay/instrument/instrumented.hpp"
#include "replay/state/work.hpp"

namespace clr {

/// What one launch gives a checked kernel's objects: their sizes, and their cells in the shadow. The cells of global
/// memory come first, and then those of each group's local memory.
struct Layout {
  struct Entry {
    MemoryRef memory;                 ///< Null for a variable, for local memory and for a null pointer.
    std::array<uint64_t, 4> sizes{};  ///< As clr_argument(), clr_image() or clr_sampler() takes them.
    uint64_t cell = 0;
    uint32_t shift = clr_unshadowed;
  };

  /// The objects in `unrestricted` may be read and written whatever their flags say.
  Layout(const Instrumented& kernel, const Work& launch, const std::set<uint32_t>& unrestricted = {});

  /// One for each object, but that the last gives way to one for each allocation that a lookup may find.
  std::vector<Entry> entries;
  uint32_t allocation_shift = clr_unshadowed;
  uint64_t global_cells = 0;
  uint64_t group_cells = 0;
  uint64_t local_bytes = 0;  ///< Of one group.
  std::map<Id, MemoryRef> written_roots;
  uint64_t writable_bytes = 0;  ///< Of global memory.
};

}  // namespace clr
