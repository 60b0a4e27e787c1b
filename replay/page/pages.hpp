#pragma once

// Each returns one self-contained page of under 5 MB, however long the trace is.

#include "replay/diagnose/finding.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

struct Sanitization;

/// What CompareOptions::map_budget has to be for each. A diagnosis may have several maps.
inline constexpr uint64_t report_map_budget = 2'200'000;
inline constexpr uint64_t diagnosis_map_budget = report_map_budget / 2;

std::string report_page(const Report& report, const Side& expected, const Side& actual);
std::string diagnosis_page(const Diagnosis& diagnosis, const OpenTrace& trace);
std::string stepping_page(const Stepping& stepping, const OpenTrace& trace);
std::string sanitization_page(const Sanitization& result, const OpenTrace& trace);

}  // namespace clr
