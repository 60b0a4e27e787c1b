#pragma once

// The options that say how values are compared, as a trace keeps them and a command line spells them.

#include "replay/compare/traces.hpp"

namespace clr {

/// Such as {"--ulp", "4"}. A flag has an empty value.
std::vector<Variable> settings_of(const CompareOptions& options);
/// " --ulp 4 --type float", for a shell.
std::string settings_text(const std::vector<Variable>& settings);
/// Takes over each kind of setting that `options` leaves open, and returns those. Throws Error if one makes no sense.
std::vector<Variable> inherit_settings(CompareOptions& options, const std::vector<Variable>& settings);

}  // namespace clr
