#include <sys/resource.h>
#include <unistd.h>

#include "replay/os/priority.hpp"

namespace clr::os {

void lower_thread_priority() {
  constexpr int step = 8;
  const auto thread = static_cast<id_t>(gettid());
  setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + step);
}

}  // namespace clr::os
