#pragma once

#include <string>
#include <vector>

namespace clr {

/// " (did you mean "dump"?)", to put after a word that is not known; empty if no candidate is near enough.
std::string suggestion(std::string_view word, const std::vector<std::string>& candidates);
/// "a, b, c and 9 more".
std::string some_of(const std::vector<std::string>& names, size_t most = 12);

}  // namespace clr
