// Whether two logged accesses to one cell race.
#pragma once

#include "replay/trials/trial.hpp"

namespace clr {

/// By their kinds, work-items and barriers alone.
bool may_race(const ClrRecord& first, const ClrRecord& second, AddressSpace space);
bool store_same_value(const ClrRecord& first, const ClrRecord& second);

struct RacingPairs {
  struct Pair {
    ClrRecord first;
    ClrRecord second;
    uint64_t count = 0;
  };
  std::vector<Pair> pairs;  ///< One for each two sites, and another if they also store the same value.
  bool is_complete = true;  ///< False if the search took too long.
};

/// Those in a history that no chain of releases and acquires orders. A load is taken to have seen every release of its
/// address that was logged before it. Cells from `first_local_cell` on are of local memory.
RacingPairs racing_pairs(const std::vector<ClrRecord>& history, uint64_t first_local_cell);

}  // namespace clr
