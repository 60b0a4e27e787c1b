#pragma once

#include "replay/run/run_trace.hpp"

namespace clr {

/// Throws MissingFeature, with a line for each thing that the device lacks.
[[noreturn]] void refuse_to_run(const Target& target, const std::vector<std::string>& missing);

/// For a build that a device has refused. Throws MissingFeature if that is for want of something which the recorded
/// device has. The program decides that, and not the log, which quotes whatever line the compiler stumbled over.
void require_features_of(const ProgramRef& program, const Stop& stop, const OpenTrace& trace,
                         const Configuration& configuration);

}  // namespace clr
