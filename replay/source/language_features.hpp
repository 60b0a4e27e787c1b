#pragma once

#include "replay/state/objects.hpp"

namespace clr {

/// Whether the program, as `device` would see it, fails to compile for want of the extension. Sources often have a
/// fallback under #ifdef, so only a compiler can tell; without libclang the answer is no.
bool needs_extension(const ProgramInfo& program, const ChunkSource& chunks, const std::string& extension,
                     const Device& device);

/// Whether the kernel, or a function that it calls, uses an atomic function. Nothing if libclang cannot tell.
std::optional<bool> calls_atomics(const KernelInfo& kernel, const ChunkSource& chunks);

}  // namespace clr
