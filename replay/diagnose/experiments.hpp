#pragma once

#include "replay/diagnose/kernel_checks.hpp"

namespace clr {

/// A launch whose results on the suspect differ from the reference's, from identical inputs.
struct Divergence {
  const Work& work;
  const State& before;
  Configuration reference;
  Results expected;
  Results actual;            ///< It may be a stop.
  bool is_narrowed = false;  ///< Part of a launch that has a fault of its own elsewhere.
};

/// Runs experiments until one names the cause, and reports that. Returns false if the reference was the one at fault.
bool explain(Lab& lab, Checker& checker, const Divergence& divergence);

/// For a launch that was built with fast-math options and is equally wrong everywhere: does it survive without them?
void check_fast_math(Lab& lab, const Configuration& device, const Work& work, const State& before,
                     const Results& results);

/// A build that crashed, hung or failed on the suspect.
void explain_build(Lab& lab, const ProgramRef& program, const Stop& stop, const Work* first_launch);

}  // namespace clr
