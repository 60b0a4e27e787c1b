#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace clr {

/// Nothing unless all of the text is a decimal number.
std::optional<uint64_t> whole_number(std::string_view text);

/// Numbers of commands or launches, with both ends included.
struct NumberRange {
  uint64_t first = 1;
  uint64_t last = UINT64_MAX;

  /// "7", "7-12" or "7-". Throws Error, naming the option.
  static NumberRange parse(std::string_view option, std::string_view text);
  bool holds(uint64_t number) const { return first <= number && number <= last; }
};

}  // namespace clr
