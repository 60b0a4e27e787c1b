#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace clr::layer {

struct Includes {
  std::string directory;
  std::map<std::string, std::string> files;  ///< Contents, by absolute path.
  std::set<std::string> unresolved;          ///< Directives whose macros were beyond us.
  std::string limit_met;                     ///< At which the search stopped; empty if it did not.
};

/// The files that a build of these sources could include, on any device: through every branch of every condition, and
/// from each place that some driver searches (beside the includer, the working directory, -I).
Includes find_includes(const std::vector<std::string_view>& sources, std::string_view options);

}  // namespace clr::layer
