// The reports of sanitize.
#pragma once

#include "replay/sanitize/sanitize.hpp"

namespace clr {

std::string sanitization_text(const Sanitization& result);
std::string sanitization_json(const Sanitization& result);
/// SARIF 2.1.0, which tools for code review read.
std::string sanitization_sarif(const Sanitization& result);
/// A file for --suppress that covers every finding, the suppressed ones too.
std::string suppressions_text(const Sanitization& result);

/// What to say first if there is no finding.
std::string no_finding_text(const Sanitization& result);
/// The device and how much was checked, each as a name and a value.
std::vector<std::vector<std::string>> sanitization_rows(const Sanitization& result);
/// Its own, why launches were not checked in full, and the stores of one value.
Remarks sanitization_warnings(const Sanitization& result);

}  // namespace clr
