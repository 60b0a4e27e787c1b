#pragma once

#include "replay/state/objects.hpp"

namespace clr {

/// A built source program as files, for a compiler that runs in some other folder.
struct StagedProgram {
  std::string path;
  /// Its -D, -U, -I and -include options.
  std::vector<std::string> arguments;
};

StagedProgram stage_program(const ProgramInfo& program, const ChunkSource& chunks, const std::string& scratch);

}  // namespace clr
