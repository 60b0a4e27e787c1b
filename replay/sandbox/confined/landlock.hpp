#pragma once

#include "replay/sandbox/confined/grants.hpp"

namespace clr {

/// Why this kernel cannot limit access to files; empty if it can.
std::string why_no_landlock();

/// For good, for the calling thread and whatever it starts: no file but the granted ones, and on newer kernels no TCP
/// and no signal to another process. Throws Error. The result holds descriptors that have to stay open for as long as a
/// grant in procfs is used.
std::vector<int> restrict_files(const Grants& grants);

}  // namespace clr
