#pragma once

#include <vector>

namespace clr::os {

/// The values of errno that mean that a disk or a quota is full.
std::vector<int> errors_of_full_disk();

}  // namespace clr::os
