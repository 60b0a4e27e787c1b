#pragma once

#include "replay/verdict/verdict.hpp"

namespace clr {

struct Installation;

/// What a report calls its two sides.
struct SideNames {
  std::string expected = "expected";
  std::string actual = "actual";
};
SideNames side_names(const Report& report);

std::string report_text(const Report& report);
/// What follows the verdict's name on the first line.
std::string headline(const Report& report);
/// The sides, the work and so on, each as a name and a value.
std::vector<std::vector<std::string>> summary_rows(const Report& report);
/// The first few lines that only one side has printed, likewise.
std::vector<std::vector<std::string>> printed_rows(const PrintedDifference& difference);
/// "last written by launch 3 (command 14), kernel blur, argument 0 (out)".
std::string writer_text(const LastWriter& writer);
/// "2 of 64 values differ; the largest error is 10, at [9]".
std::string count_text(const ValueComparison& values);
/// What probing has shown about the first value that differs, as sentences.
std::vector<std::string> probe_notes(const ValueComparison& values);
/// "They part in the inputs: ..." for the first of a correspondence's discrepancies, and likewise for the others.
std::string discrepancy_sentence(const Discrepancy& discrepancy, bool is_first);
/// "60 launches and 2 read-backs correspond".
std::string lined_up_text(const Correspondence& lined);
/// The suspect, the symptom and whatever else the trace says of why it was sent.
std::vector<std::vector<std::string>> story_rows(const Facts& facts);
std::string info_text(const OpenTrace& trace);
std::string devices_text(const Installation& installation);
/// "3 builds, 60 launches, 2 read-backs".
std::string work_text(const Survey& survey);
/// How many values differ and by how much, with the first few side by side.
std::string values_text(const ValueComparison& values, const SideNames& sides = {});
std::string device_kind(const Target& target);

}  // namespace clr
