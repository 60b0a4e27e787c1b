#pragma once

// A check's report, for each of its readers.

#include "replay/archive/results.hpp"

namespace clr {

void print_check(const CheckReport& report);
std::string check_junit(const CheckReport& report);
std::string check_page(const CheckReport& report);
std::string check_json(const CheckReport& report);
/// Reads what check_json() wrote. Throws Error, which calls the text `name`.
CheckReport parse_check(const std::string& text, const std::string& name);

}  // namespace clr
