#pragma once

#include "replay/icd/driver.hpp"

namespace clr {

/// Those that the ICD loader would load, in its order, and then Oclgrind.
std::vector<Driver> installed_drivers();
/// By its extension, in any letter case.
bool is_icd_file(const std::string& path);
/// From a library, an .icd file or a folder of them.
std::vector<Driver> drivers_at(const std::string& path);

}  // namespace clr
