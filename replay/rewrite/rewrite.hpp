#pragma once

#include <atomic>
#include <functional>

#include "trace/step.hpp"

namespace clr {

using Emit = std::function<void(Step&&)>;
/// Turns each step into any number of steps, and never calls OpenCL. It may keep state, so one serves one run.
using Rewrite = std::function<void(Step&&, const Emit&)>;
/// A rewrite that changes a step in place and keeps every number, so that its result can be saved as a trace.
using Edit = std::function<void(Step&)>;

/// Steps that a rewrite adds are numbered from here, so that the recorded numbers mean the same in every run.
inline constexpr CommandNumber first_added_number = uint64_t{1} << 48;
/// Unique within the process; also good as an Id.
inline CommandNumber added_number() {
  static std::atomic<CommandNumber> next{first_added_number};
  return next++;
}

/// Feeds each rewrite into the next, and the last into `sink`.
inline Emit chain(std::vector<Rewrite> rewrites, Emit sink) {
  for (auto each = rewrites.rbegin(); each != rewrites.rend(); ++each)
    sink = [rewrite = std::move(*each), later = std::move(sink)](Step&& step) { rewrite(std::move(step), later); };
  return sink;
}

}  // namespace clr
