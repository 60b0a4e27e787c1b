// Launches of the same kernel from a changed program, which can run beside the original on one bench.
#pragma once

#include "replay/rewrite/flags.hpp"
#include "replay/state/work.hpp"

namespace clr {

/// A copy in which `edit` has changed the program itself and each that it was made from.
ProgramRef edited_program(const ProgramRef& program, const std::function<void(ProgramInfo&)>& edit);
/// Its effects still name the recorded kernel.
Work with_program(Work launch, ProgramRef program);

/// The same change gives the same program each time, so that a bench builds it once.
class LaunchVersions {
 public:
  /// `prelude` is put before each source.
  Work changed(Work launch, const FlagChange& flags, const std::string& prelude = {});

 private:
  std::map<std::tuple<ProgramRef, std::string, std::string>, ProgramRef> programs_;
};

}  // namespace clr
