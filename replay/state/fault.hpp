// A way in which a program is not well defined, as data.
#pragma once

#include <optional>

#include "trace/types.hpp"

namespace clr {

enum class FaultKind : uint8_t {
  race,
  barrier_divergence,
  out_of_bounds,
  uninitialized,
  division_by_zero,
  signed_overflow,
  unordered_use,  ///< Of the memory in `detail`, by two commands. The next two name their memory likewise.
  unordered_host_use,
  use_while_mapped,
  compiler_diagnostic,  ///< `detail` is an error, or the option that names a warning.
  other,                ///< Oclgrind reports something that is none of these.
};

enum class AccessKind : uint8_t { unknown, read, write, atomic };
enum class AddressSpace : uint8_t { unknown, global, constant, local, private_memory };

struct SourcePlace {
  std::optional<std::string> file;  ///< Nothing for the program's own text.
  uint32_t line = 0;                ///< Zero if it is not known.
  uint32_t column = 0;
  std::string text;  ///< Of the whole line.
};

struct WorkItem {
  Size3 global{};
  Size3 group{};
};

/// One work-item's part in a fault.
struct Incident {
  AccessKind access = AccessKind::unknown;
  std::optional<WorkItem> item;
  SourcePlace place;
};

struct Fault {
  FaultKind kind = FaultKind::other;
  std::string detail;  ///< For a report of Oclgrind's: its headline, without the address.
  AddressSpace space = AddressSpace::unknown;
  std::vector<Incident> incidents;  ///< A race has two.
  uint32_t site = 0;                ///< For arithmetic: which of the checked operations it is.
};

}  // namespace clr
