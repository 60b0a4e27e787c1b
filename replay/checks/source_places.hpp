#pragma once

#include "replay/state/fault.hpp"
#include "replay/state/objects.hpp"

namespace clr {

/// A place that a compiler has named while it built these units, with the file's recorded path and the line's text.
/// Where several units could hold it, the one that names the kernel is preferred.
SourcePlace in_users_files(const SourcePlace& reported, const std::vector<ProgramRef>& units, const std::string& kernel,
                           const ChunkSource& chunks);

}  // namespace clr
