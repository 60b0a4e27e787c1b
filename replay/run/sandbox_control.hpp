#pragma once

// A refusal, a crash or a hang is a verdict on the driver, so it must not be this machine's doing, or the sandbox's.
// Each of these throws Error if it is.

#include "replay/icd/driver.hpp"

namespace clr {

/// `folders` are those that the driver writes to.
void refuse_stop_for_want_of_room(const Stop& stop, const Exit& worker, const std::string& diagnostics,
                                  const std::vector<std::string>& folders);
void refuse_stop_at_closed_file(const Stop& stop);
/// Tries a harmless kernel of our own, once for each device, and minds if it runs only outside the sandbox.
void require_driver_works_confined(const Driver& driver, size_t device);

}  // namespace clr
