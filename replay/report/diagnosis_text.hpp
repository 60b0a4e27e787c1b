#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

std::string diagnosis_text(const Diagnosis& diagnosis);

}  // namespace clr
