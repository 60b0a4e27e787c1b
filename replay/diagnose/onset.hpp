#pragma once

#include "replay/diagnose/opponents.hpp"

namespace clr {

/// A sample has shown a kernel to go wrong. This looks among its `earlier` launches for the first that does, by
/// bisection, and so takes it that one which goes wrong is followed by no right one. Nothing if the last of them is
/// right.
std::optional<Work> first_wrong_launch(Testbed& testbed, Opponents& opponents, const KernelRef& kernel,
                                       NumberRange earlier);

}  // namespace clr
