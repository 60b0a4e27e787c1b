#pragma once

#include "replay/sandbox/confined/confine.hpp"

namespace clr {

/// Why this kernel cannot limit access to files; empty if it can.
std::string why_no_landlock();

/// For good, for the calling thread and whatever it starts: no file but the granted ones, and on newer kernels no TCP
/// and no signal to another process. Throws Error. A grant in procfs keeps a descriptor open, as it has to.
void restrict_files(const Grants& grants);

}  // namespace clr
