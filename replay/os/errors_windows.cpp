#include <cerrno>

#include "replay/os/errors.hpp"

namespace clr::os {

std::vector<int> errors_of_full_disk() { return {ENOSPC}; }

}  // namespace clr::os
