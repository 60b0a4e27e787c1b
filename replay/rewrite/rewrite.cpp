#include "replay/rewrite/rewrite.hpp"

#include <atomic>

namespace clr {

CommandNumber added_number() {
  static std::atomic<CommandNumber> next{first_added_number};
  return next++;
}

Emit chain(std::vector<Rewrite> rewrites, Emit sink) {
  for (auto each = rewrites.rbegin(); each != rewrites.rend(); ++each) {
    sink = [rewrite = std::move(*each), later = std::move(sink)](Step&& step) { rewrite(std::move(step), later); };
  }
  return sink;
}

}  // namespace clr
