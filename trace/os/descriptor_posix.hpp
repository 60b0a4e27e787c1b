#pragma once

namespace clr::os {

/// Gives a descriptor a number far from those that an application closes and opens again without a thought, the
/// standard streams among them. Negative on a failure.
int move_aside(int descriptor);

}  // namespace clr::os
