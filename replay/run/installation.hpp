#pragma once

// What this machine has and lacks, for a user who wonders why something does not work.

#include "replay/os/installed.hpp"
#include "replay/run/catalog.hpp"

namespace clr {

struct OptionalPart {
  std::string name;
  bool present = false;
  os::Software software{};
  std::string cost;  ///< Of doing without it.
};

struct Installation {
  std::vector<Target> targets;
  std::vector<std::string> problems;
  /// Why there is no real device, as sentences. Empty if there is one.
  std::vector<std::string> explanation;
  std::vector<OptionalPart> parts;
};

/// Without the optional parts.
Installation inspect_devices();
Installation inspect_installation();

}  // namespace clr
