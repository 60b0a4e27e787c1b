#pragma once

// What an export says in words: REPORT.md, and the program's own account of itself.

#include "replay/export/translator.hpp"

namespace clr::repro {

/// The script's, with the program's first comment and its constants.
Listing listing_of(const Expectations& expectations, const Script& script);
std::string report_of(const Expectations& expectations, const Inventory& inventory, const Script& script,
                      const Words& warnings);

}  // namespace clr::repro
