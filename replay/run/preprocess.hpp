#pragma once

#include "replay/run/bench.hpp"
#include "replay/source/tokens.hpp"
#include "trace/build_options.hpp"

namespace clr {

/// A program's text with its includes and macros resolved, as the compiler of `device` would resolve them. The macros
/// of OpenCL C itself stay, since they read better. Line markers say where each part came from. Throws Error with the
/// reason if that cannot be done.
std::string preprocessed(const ProgramInfo& program, const BenchContext& benches, const Configuration& device);

/// The build, for a text that has been preprocessed.
Build without_preprocessing(const Build& build);

/// A directive such as: # 12 "mix.h"
bool is_line_marker(const Token& token);

}  // namespace clr
