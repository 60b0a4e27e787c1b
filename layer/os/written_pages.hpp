#pragma once

#include <memory>

#include "trace/types.hpp"

namespace clr::os {

/// Tells which pages of some memory this process has stored to, without a signal handler. It does not see what a device
/// writes there directly.
class WrittenPages {
 public:
  /// Null if the system cannot tell, if other processes may share the memory, or if some of it is followed already.
  static std::unique_ptr<WrittenPages> follow(ByteSpan memory);
  virtual ~WrittenPages() = default;

  /// The parts of the memory in or near `range` that may have been written since they were last returned.
  virtual std::vector<Range> take(Range range) = 0;
};

}  // namespace clr::os
