#pragma once

#include "replay/checks/arithmetic.hpp"
#include "replay/run/bench.hpp"

namespace clr {

/// A place that a compiler has named while it built these units, with the file's recorded path and the line's text.
/// Where several units could hold it, the one that names the kernel is preferred.
SourcePlace in_users_files(const SourcePlace& reported, const std::vector<ProgramRef>& units, const std::string& kernel,
                           const ChunkSource& chunks);

/// A program with its sources preprocessed and parsed, from which versions that check their arithmetic are made.
class CheckedProgram {
 public:
  /// Throws Error if that cannot be done, for want of libclang or a C preprocessor.
  CheckedProgram(ProgramRef program, const BenchContext& benches, const Configuration& compiler);

  /// The launch, with such a version of its kernel. Nothing if the program has no operation to check.
  std::optional<Work> checking(Work launch, const std::set<FaultKind>& kinds, const Substitution& substitution = {});
  /// In the user's own files.
  SourcePlace place_of(uint32_t site) const;

 private:
  struct Unit {
    ProgramRef program;
    std::string text;  ///< Preprocessed, with its line markers.
    Syntax syntax;
    uint32_t first_site = 0;
  };
  ProgramRef version_of(const ProgramRef& program, ArithmeticChecks checks) const;

  ProgramRef program_;
  const ChunkSource& chunks_;
  std::vector<Unit> units_;
  /// Those without a substitution, so that a bench builds each once.
  std::map<std::set<FaultKind>, ProgramRef> versions_;
};

}  // namespace clr
