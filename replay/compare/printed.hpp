#pragma once

// What kernels printed on two sides. Work-items print in any order, so a launch's text is a multiset of lines.

#include <map>

#include "replay/compare/tolerance.hpp"
#include "trace/records.hpp"

namespace clr {

struct PrintedDifference {
  CommandNumber command = 0;
  /// The lines that the other side has nothing like, sorted.
  std::vector<std::string> expected;
  std::vector<std::string> actual;
};

/// The counts are of launches that printed on either side.
struct PrintedComparison {
  uint64_t compared = 0;
  uint64_t different = 0;
  uint64_t close = 0;
  uint64_t unverified = 0;
  std::string why_unverified;  ///< Of the first that is.
  std::optional<PrintedDifference> first;
};

/// By the command of each launch.
using PrintedText = std::map<CommandNumber, const LaunchOutput*>;

PrintedComparison compare_printed(const PrintedText& expected, const PrintedText& actual, const Tolerance& tolerance);

}  // namespace clr
