#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

/// Fills in the names between braces, such as {device}, {command} and {kernel}.
std::string with_particulars(std::string_view pattern, const Particulars& about, std::string_view kernel = {});
std::vector<std::string> evidence_of(const Finding& finding);
std::string omission_text(const Omission& omission);

}  // namespace clr
