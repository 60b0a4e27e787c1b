#pragma once

#include "replay/run/bench.hpp"
#include "replay/source/syntax.hpp"

namespace clr {

/// A place that a compiler has named while it built these units, with the file's recorded path and the line's text.
/// Where several units could hold it, the one that names the kernel is preferred.
SourcePlace in_users_files(const SourcePlace& reported, const std::vector<ProgramRef>& units, const std::string& kernel,
                           const ChunkSource& chunks);

/// A program with its sources preprocessed as one compiler would, and parsed, from which versions of it are made.
class PreprocessedProgram {
 public:
  struct Unit {
    ProgramRef program;
    std::string text;  ///< With its line markers.
    Syntax syntax;
  };
  /// The new source of the unit with that index, or nothing to leave it alone.
  using Rewriting = std::function<std::optional<std::string>(size_t)>;

  /// Throws Error if that cannot be done, for want of libclang or a C preprocessor.
  PreprocessedProgram(ProgramRef program, const BenchContext& benches, const Configuration& compiler);

  const std::vector<Unit>& units() const { return units_; }
  /// The program itself if no unit changes.
  ProgramRef version(const Rewriting& rewriting) const { return version_of(program_, rewriting); }
  /// Of a byte in a unit's text, in the user's own files.
  SourcePlace place_of(size_t index, size_t offset) const;

 private:
  ProgramRef version_of(const ProgramRef& program, const Rewriting& rewriting) const;

  ProgramRef program_;
  const ChunkSource& chunks_;
  std::vector<Unit> units_;
};

}  // namespace clr
