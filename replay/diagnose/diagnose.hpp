#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

/// Finds the launches and commands that go wrong, and whose fault that is. The most important finding comes first.
Diagnosis diagnose(const OpenTrace& trace, const DiagnoseOptions& options);

}  // namespace clr
