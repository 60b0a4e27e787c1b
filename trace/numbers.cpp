#include "trace/numbers.hpp"

#include <charconv>

#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {

std::optional<uint64_t> whole_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, problem] = std::from_chars(text.data(), text.data() + text.size(), number);
  return problem == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

NumberRange NumberRange::parse(std::string_view option, std::string_view text) {
  const size_t dash = text.find('-');
  const std::optional<uint64_t> first = whole_number(text.substr(0, dash));
  std::optional<uint64_t> last = first;
  if (dash != std::string_view::npos) last = dash + 1 == text.size() ? UINT64_MAX : whole_number(text.substr(dash + 1));
  if (!first || !last || *first == 0 || *first > *last)
    throw Error(formatted("{} {}: give a number from 1 up, or a range such as 7-12 or 7-", option, text));
  return {*first, *last};
}

}  // namespace clr
