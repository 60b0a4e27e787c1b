#pragma once

// What a trace may ask of a reader. A few compressed bytes can describe far more than any machine holds, so these are
// checked before the memory or the time is spent. docs/safety.md lists them.

#include <cstdint>
#include <string_view>

namespace clr {

struct Ceiling {
  uint64_t most;
  std::string_view what;

  /// Throws Error.
  void check(uint64_t amount) const {
    if (amount > most) refuse(amount);
  }
  [[noreturn]] void refuse(uint64_t amount) const;
};

namespace limits {

inline constexpr Ceiling list_bytes{uint64_t{256} << 20, "bytes of memory for one list in a record"};
inline constexpr Ceiling waiting_bytes{uint64_t{1} << 30, "bytes of results that arrive long after their commands"};
inline constexpr Ceiling devices{4096, "devices"};
inline constexpr Ceiling notes{65536, "notes"};
inline constexpr Ceiling fact_bytes{uint64_t{256} << 20, "bytes of memory for notes and descriptions"};

inline constexpr Ceiling memory_bytes{uint64_t{1} << 40, "bytes in one memory object"};
inline constexpr Ceiling memory_depth{16, "memory objects inside one another"};
inline constexpr Ceiling rows{uint64_t{1} << 24, "separate rows in one command"};

inline constexpr Ceiling stores{uint64_t{1} << 20, "separate stores of the host in one command"};

inline constexpr Ceiling source_bytes{uint64_t{128} << 20, "bytes in one source"};
inline constexpr Ceiling binary_bytes{uint64_t{1} << 30, "bytes in one binary"};
inline constexpr Ceiling included_bytes{uint64_t{256} << 20, "bytes of included files in one build"};
inline constexpr Ceiling included_files{16384, "included files in one build"};
inline constexpr Ceiling include_depth{200, "includes inside one another"};
inline constexpr Ceiling option_bytes{uint64_t{1} << 20, "bytes of build options"};
inline constexpr Ceiling path_bytes{4096, "bytes in a path"};
inline constexpr Ceiling name_bytes{65536, "bytes in a kernel's name"};
inline constexpr Ceiling value_bytes{65536, "bytes in one argument or setting"};
inline constexpr Ceiling program_parts{4096, "programs behind one program"};
inline constexpr Ceiling settings{4096, "arguments or settings of one kernel or program"};

}  // namespace limits

}  // namespace clr
