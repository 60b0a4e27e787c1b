#include "replay/text/suggestion.hpp"

#include <algorithm>
#include <numeric>

#include "trace/text.hpp"

namespace clr {
namespace {

/// Letters added, dropped, changed, or swapped with their neighbour.
size_t slips_between(std::string_view first, std::string_view second) {
  std::vector<size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  std::vector<size_t> above;
  for (size_t i = 1; i <= first.size(); ++i) {
    const std::vector<size_t> two_above = std::move(above);
    above = row;
    row[0] = i;
    for (size_t j = 1; j <= second.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (first[i - 1] == second[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && first[i - 1] == second[j - 2] && first[i - 2] == second[j - 1])
        row[j] = std::min(row[j], two_above[j - 2] + 1);
    }
  }
  return row.back();
}

std::string without_dashes(std::string_view word) {
  return lower_case(word.substr(std::min(word.find_first_not_of('-'), word.size())));
}

}  // namespace

std::string suggestion(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string typed = without_dashes(word);
  const std::string* best = nullptr;
  size_t fewest = (typed.size() < 3 ? 0 : typed.size() < 6 ? 1 : typed.size() < 10 ? 2 : 3) + 1;
  for (const std::string& candidate : candidates) {
    const std::string known = without_dashes(candidate);
    size_t slips = slips_between(typed, known);
    if (typed.size() >= 3 && known.starts_with(typed)) slips = std::min<size_t>(slips, 1);
    if (slips >= fewest) continue;
    fewest = slips;
    best = &candidate;
  }
  return best != nullptr ? formatted(" (did you mean \"{}\"?)", *best) : "";
}

std::string some_of(const std::vector<std::string>& names, size_t most) {
  if (names.size() <= most) return joined(names, ", ");
  return formatted("{} and {} more", joined({names.begin(), names.begin() + static_cast<ptrdiff_t>(most)}, ", "),
                   names.size() - most);
}

}  // namespace clr
