#include "layer/os/written_pages.hpp"

namespace clr::os {

// Windows tells only of memory that was allocated for the purpose.
std::unique_ptr<WrittenPages> WrittenPages::follow(ByteSpan) { return nullptr; }

}  // namespace clr::os
