// Gives the findings about a launch the statement that they are about.
#pragma once

#include "replay/diagnose/experiments.hpp"
#include "replay/diagnose/parting.hpp"

namespace clr {

/// Where none is found, the finding's evidence says why. It never throws OutOfTime, which would lose the finding.
void name_statement(Testbed& testbed, const KernelFeatures& features, const Divergence& divergence,
                    const Configuration& suspect, PartingOptions options, Finding& finding);

/// For a concluded investigation. A harmless finding becomes `nan` if only one side has a NaN.
void name_statement(Investigation& investigation);
bool has_nan_on_one_side(const Investigation& investigation);

}  // namespace clr
