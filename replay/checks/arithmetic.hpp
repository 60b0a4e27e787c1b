#pragma once

// Ways for a test case to be an undefined program. Each kind that is found is a "complaint": a few fixed words, so that
// the complaints about a candidate can be held against those about the case that it came from.

#include "replay/reduce/test_case.hpp"
#include "replay/source/syntax.hpp"

namespace clr {

using Complaints = std::set<std::string>;

/// The source with checks for integer division by zero and for signed overflow, which Oclgrind does not look for.
/// Kinds that are `known` already get no check, since they would print a line for each time that they happen.
std::string with_arithmetic_checks(const Syntax& syntax, const Complaints& known);
bool is_about_arithmetic(const std::string& complaint);
/// What Oclgrind reported, and what those checks printed.
Complaints simulator_complaints(const Observation& simulated);
/// Memory that commands use with nothing to order them, or while it is mapped.
Complaints ordering_complaints(const TestCase& test, const ChunkSource& chunks);

inline constexpr const char* cut_short_complaint = "more reports than Oclgrind prints";
inline constexpr const char* uninitialised_complaint = "uninitialized";

}  // namespace clr
