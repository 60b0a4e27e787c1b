// A job object grants nothing by path, so there is nothing to list.

#include "replay/sandbox/policy.hpp"

namespace clr {

Grants system_grants() { return {}; }
Grants driver_grants(const Driver&) { return {}; }
void grant_installation_of(const std::string&, Grants&) {}

// A driver finds its own libraries through the path.
void fit_environment(const Grants&, Environment& environment) { remove_secrets(environment); }

}  // namespace clr
