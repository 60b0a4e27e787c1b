#include "replay/os/priority.hpp"
#include "trace/os/api_windows.hpp"

namespace clr::os {

// Process passes it on.
void lower_thread_priority() { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL); }

}  // namespace clr::os
