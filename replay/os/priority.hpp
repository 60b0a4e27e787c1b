#pragma once

namespace clr::os {

/// Makes the calling thread, and the processes that it starts, give way to others without starving on a busy machine.
void lower_thread_priority();

}  // namespace clr::os
