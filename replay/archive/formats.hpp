#pragma once

// A check's report, for each of its readers.

#include "replay/archive/results.hpp"

namespace clr {

void print_archive_report(const ArchiveReport& report);
std::string archive_junit(const ArchiveReport& report);
std::string archive_page(const ArchiveReport& report);
std::string archive_json(const ArchiveReport& report);
/// Reads what archive_json() wrote. Throws Error, which calls the text `name`.
ArchiveReport parse_archive_json(const std::string& text, const std::string& name);

}  // namespace clr
