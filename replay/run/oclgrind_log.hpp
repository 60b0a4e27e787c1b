// The one reader of what Oclgrind writes to standard error.
#pragma once

#include "replay/state/fault.hpp"

namespace clr {

struct OclgrindLog {
  /// Each distinct one once, without the known false alarms. Files are as Oclgrind names them, and the text of a place
  /// is from the main source even when the line is in another file.
  std::vector<Fault> faults;
  std::string first_headline;  ///< Of whatever it reported first, a false alarm too. Empty if it reported nothing.
  std::string fatal;           ///< Why Oclgrind itself gave up.
  bool cut_short = false;      ///< It reached its limit of reports.
};

OclgrindLog read_oclgrind_log(std::string_view text);

}  // namespace clr
