// What a program's code uses, from its syntax tree: comments, and the names that its author chose, play no part.
#pragma once

#include "replay/state/objects.hpp"

namespace clr {

/// Whether the program, as `device` would see it, fails to compile for want of the extensions, which have spaces
/// between them. Sources often have a fallback under #ifdef, so only a compiler can tell; without libclang the answer
/// is no.
bool needs_extensions(const ProgramInfo& program, const ChunkSource& chunks, const std::string& extensions,
                      const Device& device);
/// Whether any token of the program is the scalar type or a vector of it. It spares most programs the parsing above.
bool may_use_type(const ProgramInfo& program, const ChunkSource& chunks, std::string_view scalar);
/// Whether the program, as `device` would see it, calls a sub-group function that it does not define itself.
bool needs_sub_groups(const ProgramInfo& program, const ChunkSource& chunks, const Device& device);

struct KernelFeatures {
  bool atomics = false;
  bool floats = false;
  bool approximations = false;  ///< The native_ functions, whose error has no bound.
  bool linear_filter = false;   ///< In a sampler that the source makes.
  bool local_memory = false;
  bool integer_division = false;  ///< Or a remainder, by anything but a constant other than zero.
  bool sub_groups = false;
  bool shows_atomic_order = false;  ///< It exchanges, or uses what an atomic function returns.
  bool observes_grid = false;       ///< It asks for something that depends on the size or the offset of the launch.
  bool observes_groups = false;     ///< The size of its work-groups may matter.
  bool collectives = false;         ///< Functions of a work-group or a sub-group, which know its work-items by place.
  bool device_dependent = false;    ///< Its program tests a macro that compilers define.
};

/// The built-in functions that have a native_ form, and an exact one under the bare name.
inline constexpr std::array approximated_functions{"cos", "sin",  "tan",   "exp",  "exp2",  "exp10",
                                                   "log", "log2", "log10", "powr", "rsqrt", "sqrt"};

/// What the kernel uses, with the functions that it calls. Where libclang cannot tell, whatever the tokens of its
/// whole program name counts; and with no source at all, floats do.
KernelFeatures features_of(const KernelInfo& kernel, const ChunkSource& chunks);

/// How a program calls printf, in any branch of any #if. One without source may do anything but print pointers.
struct Printing {
  bool prints = false;
  bool in_pieces = false;  ///< Some format is no literal, or does not end its line.
  bool has_addresses = false;
};
Printing printing_of(const ProgramRef& program, const ChunkSource& chunks);

/// Whether a macro of this name may be a compiler's own.
inline bool is_compilers_name(std::string_view name) {
  return name.starts_with("__") || name.starts_with("cl_") || name.starts_with("CL_");
}

/// A built source program's prelude, its own text, and its included files and headers.
std::vector<std::string> texts_of(const ProgramInfo& program, const ChunkSource& chunks);

}  // namespace clr
