#pragma once

#include "replay/verdict/verdict.hpp"

namespace clr {

struct ExportOptions {
  std::string folder;
  bool python = false;
  std::optional<Target> reference;
  JudgeOptions judging;
};

struct Exported {
  std::string program;  ///< Its name in the folder.
  std::string command;  ///< What builds and runs it there.
  uint64_t launches = 0;
  uint64_t compared = 0;   ///< Read-backs.
  bool confirmed = false;  ///< The expected values are a reference's.
  std::string expected_origin;
  std::vector<std::string> warnings;
};

/// Writes a folder that holds the trace as a program that stands alone, with a report. The folder appears whole or not
/// at all, and has to be new or empty. Throws Error, which names whatever cannot be expressed.
Exported export_trace(const OpenTrace& trace, const ExportOptions& options, Catalog& catalog);

}  // namespace clr
