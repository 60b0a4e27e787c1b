#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

struct SourceLine;

/// The line, with a caret and its label below it.
std::string source_text(const SourceLine& place);
std::string diagnosis_text(const Diagnosis& diagnosis);
std::string finding_text(const Finding& finding, const Diagnosis& diagnosis);
/// Its own, and what was left unexamined.
Remarks diagnosis_warnings(const Diagnosis& diagnosis);
/// What to say first if no finding is a fault.
std::string no_fault_text(const Diagnosis& diagnosis);
/// The devices and how much was examined, each as a name and a value.
std::vector<std::vector<std::string>> diagnosis_rows(const Diagnosis& diagnosis);

}  // namespace clr
