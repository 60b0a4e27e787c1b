#pragma once

#include "replay/state/objects.hpp"

namespace clr {

/// Whether the program, as `device` would see it, fails to compile for want of the extension. Sources often have a
/// fallback under #ifdef, so only a compiler can tell; without libclang the answer is no.
bool needs_extension(const ProgramInfo& program, const ChunkSource& chunks, const std::string& extension,
                     const Device& device);

}  // namespace clr
