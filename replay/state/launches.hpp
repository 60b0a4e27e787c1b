#pragma once

#include <cstdint>
#include <string>

namespace clr {

/// The launches of a trace. Those of a window keep the numbers that they have in the whole run.
struct Launches {
  uint64_t first = 1;
  uint64_t count = 0;

  /// One before the first, if there are none.
  uint64_t last() const { return first + count - 1; }
  bool holds(uint64_t number) const { return first <= number && number <= last(); }
  /// "3 launches", or for a window "3 launches (31 to 33)".
  std::string text() const;
  /// The end of a message about a launch that is not among them.
  std::string what_there_is() const;
};

}  // namespace clr
