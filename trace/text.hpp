#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clr {

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with the library's implementation compiled once and linked statically.
template <class... Args>
std::string formatted(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  return formatted_from(pattern, fmt::make_format_args(arguments...));
}

/// "1 launch", "2 launches". The plural defaults to the singular with an "s".
std::string counted(uint64_t count, std::string_view singular, std::string_view plural = {});
std::string byte_size(uint64_t bytes);
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// The pieces between separators, without the empty ones.
std::vector<std::string> split(std::string_view text, char separator);
std::string joined(const std::vector<std::string>& pieces, std::string_view separator);
/// A text as compilers read it: without a byte-order mark, and with a line feed for each carriage return that has none.
std::string plain_text(std::string_view text);
inline constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
bool contains(std::string_view text, std::string_view part);

}  // namespace clr
