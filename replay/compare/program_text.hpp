#pragma once

#include "replay/state/objects.hpp"

namespace clr {

/// What a program is built from, without the paths that change from one run or machine to the next.
struct ProgramText {
  struct Piece {
    std::string name;  ///< An included file's, without its folder. Empty for the program's own text.
    std::string text;  ///< For a module or a binary, a line that describes it.
  };

  std::vector<Piece> pieces;
  std::vector<std::string> options;
};

ProgramText portable_text(const ProgramRef& program, const ChunkSource& chunks);

}  // namespace clr
