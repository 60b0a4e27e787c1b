#pragma once

#include "replay/checks/arithmetic.hpp"
#include "replay/trials/preprocessed_program.hpp"

namespace clr {

/// Makes versions of a program that check their arithmetic under the simulator.
class CheckedProgram {
 public:
  /// Throws Error if libclang has found errors in it.
  explicit CheckedProgram(std::shared_ptr<const PreprocessedProgram> program);

  /// The launch, with such a version of its kernel. Nothing if the program has no operation to check.
  std::optional<Work> checking(Work launch, const std::set<FaultKind>& kinds, const Substitution& substitution = {});
  /// In the user's own files.
  SourcePlace place_of(uint32_t site) const;

 private:
  ProgramRef version_with(ArithmeticChecks checks) const;

  std::shared_ptr<const PreprocessedProgram> program_;
  std::vector<uint32_t> first_sites_;  ///< Of each unit.
  /// Those without a substitution, so that a bench builds each once.
  std::map<std::set<FaultKind>, ProgramRef> versions_;
};

}  // namespace clr
