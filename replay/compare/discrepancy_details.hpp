#pragma once

// Says what differs between two commands, by reading both traces up to them.

#include "replay/compare/discrepancy.hpp"
#include "replay/compare/line_up.hpp"

namespace clr {

/// A launch or read-back, with its sizes.
Discrepancy::Place call_at(const Lined& side, CommandNumber command);
Discrepancy source_discrepancy(const LineUp& lined, const ProgramRef& expected, const ProgramRef& actual);
Discrepancy options_discrepancy(const LineUp& lined, const ProgramRef& expected, const ProgramRef& actual);
/// Nothing if the bytes prove to be the same, and were only uploaded in another way.
std::optional<Discrepancy> inputs_discrepancy(const LineUp& lined, CommandNumber expected, CommandNumber actual);

}  // namespace clr
