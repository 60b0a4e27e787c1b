#pragma once

#include "replay/run/driver.hpp"

namespace clr {

/// A driver that the sandbox keeps from working would be blamed for a refusal, a crash or a hang. So before a stop
/// counts, a harmless kernel of our own is tried, once for each device. Throws Error if it runs only outside the
/// sandbox.
void require_driver_works_confined(const Driver& driver, size_t device);

}  // namespace clr
