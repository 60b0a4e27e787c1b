#pragma once

// What a confined process is given: which files, and which variables.

#include "replay/icd/driver.hpp"
#include "replay/sandbox/confined/confine.hpp"

namespace clr {

/// Programs and libraries of the system, without the user's home, and what the user has opened.
Grants system_grants();
/// Those, and the driver's own folders, the machine's description and its accelerators.
Grants driver_grants(const Driver& driver);
/// A program or a library, with what its installation keeps beside it.
void grant_installation_of(const std::string& file, Grants& grants);

/// Takes out the variables that look like secrets, and the parts of PATH that would be refused.
void fit_environment(const Grants& grants, Environment& environment);
void remove_secrets(Environment& environment);
bool is_granted(const Grants& grants, Right right, const std::string& path);

}  // namespace clr
