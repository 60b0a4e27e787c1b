#pragma once

#include <stdexcept>
#include <string>

namespace clr {

/// States an invariant of our own code, in every kind of build. A broken one is a bug in clreplay, never bad input.
inline void expect(bool holds, const char* invariant) {
  if (!holds) throw std::logic_error(std::string("internal error: expected that ") + invariant);
}

}  // namespace clr
