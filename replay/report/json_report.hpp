#pragma once

// Each returns one JSON object and a newline. The keys are a promise to scripts: add to them, and change none.

#include "replay/diagnose/finding.hpp"
#include "replay/text/json.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

struct Installation;

std::string report_json(const Report& report);
std::string diagnosis_json(const Diagnosis& diagnosis);
std::string info_json(const OpenTrace& trace);
std::string devices_json(const Installation& installation);

/// A part of several of those.
Json mismatch_json(const Mismatch& mismatch);

}  // namespace clr
