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
  conversion_out_of_range,  ///< To the integer type in `detail`.
  operand_out_of_range,     ///< Of the built-in function in `detail`.
  // Where OpenCL leaves a device some latitude. `detail` is the function or the operator.
  inexact_result,
  flushed_denormal,
  undefined_result,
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
  uint32_t dimensions = 3;
};

/// A call on the way to a fault.
struct Frame {
  std::string callee;
  SourcePlace place;
};

/// One work-item's part in a fault.
struct Incident {
  AccessKind access = AccessKind::unknown;
  std::optional<WorkItem> item;
  SourcePlace place;
  std::vector<Frame> calls;  ///< The innermost first.
  bool is_copy = false;      ///< An asynchronous copy makes the access, for the whole group.
};

/// How an access is out of bounds.
struct Overrun {
  enum class Kind : uint8_t {
    beyond_object,  ///< `size` bytes at the offset `place`, where there are `extent`.
    beyond_array,   ///< The index `place`, in an array of `extent` elements.
    beyond_image,   ///< The coordinate `place` along `axis`, where there are `extent` pixels.
    misaligned,     ///< The offset `place` is no multiple of `extent`.
    forbidden,      ///< By the flags that the memory was made with.
    nowhere,        ///< The pointer is null, was never set, or points into nothing that the launch was given.
  };
  Kind kind = Kind::beyond_object;
  int64_t place = 0;
  uint64_t extent = 0;
  uint64_t size = 0;
  uint32_t axis = 0;
};

struct Fault {
  FaultKind kind = FaultKind::other;
  std::string detail;  ///< For a report of Oclgrind's: its headline, without the address.
  AddressSpace space = AddressSpace::unknown;
  std::vector<Incident> incidents;  ///< A race has two. A divergent barrier may have its branch as the second.
  uint32_t site = 0;                ///< For arithmetic: which of the checked operations it is.
  // Only a kernel that checks itself tells the rest.
  std::string variable;  ///< "argument 1 (out)", or "variable tile".
  std::optional<Overrun> overrun;
  uint64_t count = 0;
  std::string seen_on;  ///< The device.
  std::string confirmed_on;
  std::optional<uint32_t> other_site;  ///< Of a race.
};

}  // namespace clr
