#pragma once

#include "replay/compare/verdict.hpp"

namespace clr {

std::string report_text(const Report& report);
std::string info_text(const OpenTrace& trace);
std::string devices_text(const std::vector<Target>& targets, const std::vector<std::string>& problems);
/// "3 builds, 60 launches, 2 read-backs".
std::string work_text(const Survey& survey);
/// How many values differ and by how much, with the first few side by side.
std::string values_text(const ValueComparison& values);
std::string device_kind(const Target& target);

}  // namespace clr
