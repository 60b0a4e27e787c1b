#pragma once

#include "trace/numbers.hpp"

namespace clr {

/// Which part of a run is recorded. `record` checks them, and the layer acts on them.
struct WindowOptions {
  std::optional<NumberRange> launches;
  bool paused = false;
  uint64_t keep_last = 0;  ///< In bytes. Zero is no limit.

  bool any() const { return launches || paused || keep_last != 0; }
  /// Bytes, or a number that ends in K, M or G. Throws Error, naming the option.
  static uint64_t parse_size(std::string_view option, std::string_view text);
};

}  // namespace clr
