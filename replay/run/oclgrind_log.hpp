#pragma once

#include "replay/diagnose/finding.hpp"

namespace clr {

/// One work-item's part in what Oclgrind reports.
struct Incident {
  std::string entity;  ///< "Global(1,0,0) Local(1,0,0) Group(0,0,0)".
  std::string instruction;
  std::string file;
  uint32_t line = 0;
  uint32_t column = 0;
  std::string shown_text;  ///< Taken from the main source even when the line is in another file.

  /// "1" or "3,4": the numbers after `label`, without trailing zeros.
  std::string coordinates(std::string_view label) const;
};

struct SimulatorReport {
  std::string headline;
  std::vector<Incident> incidents;
  /// Nothing for what is undefined but is none of our causes.
  std::optional<Cause> cause;
};

struct SimulatorLog {
  std::vector<SimulatorReport> reports;  ///< Each distinct one once, without the known false alarms.
  std::string fatal;                     ///< Why the simulator itself gave up.
  bool cut_short = false;
};

SimulatorLog parse_simulator_log(std::string_view text);

}  // namespace clr
