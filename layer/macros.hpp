#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace clr::layer {

/// Just enough of a preprocessor to find the file of `#include MACRO`. Conditions are not evaluated, since each device
/// predefines other macros: every definition counts, and an expansion has one result for each choice among them.
class Macros {
 public:
  /// Takes what follows "#define".
  void define(std::string_view text);
  /// Nothing if there are too many choices to follow.
  std::optional<std::set<std::string>> expand(std::string_view text) const;

  using Definitions = std::map<std::string, std::set<std::string>, std::less<>>;

 private:
  Definitions definitions_;
};

}  // namespace clr::layer
