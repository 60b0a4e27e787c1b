#define FMT_HEADER_ONLY
#include "trace/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

namespace clr {

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string counted(uint64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return formatted("1 {}", singular);
  return plural.empty() ? formatted("{} {}s", count, singular) : formatted("{} {}", count, plural);
}

std::string byte_size(uint64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  auto amount = static_cast<double>(bytes) / 1024;
  for (const char* unit : {"KiB", "MiB", "GiB"}) {
    if (amount < 1024) return formatted("{:.1f} {}", amount, unit);
    amount /= 1024;
  }
  return formatted("{:.1f} TiB", amount);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return result;
}

std::string_view trimmed(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  while (!text.empty()) {
    const size_t length = std::min(text.find(separator), text.size());
    if (length > 0) pieces.emplace_back(text.substr(0, length));
    text.remove_prefix(std::min(length + 1, text.size()));
  }
  return pieces;
}

std::string joined(const std::vector<std::string>& pieces, std::string_view separator) {
  return fmt::format("{}", fmt::join(pieces, separator));
}

bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

std::string plain_text(std::string_view text) {
  std::string plain(text.substr(text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0));
  for (size_t at = plain.find('\r'); at != std::string::npos; at = plain.find('\r', at + 1)) {
    if (plain.c_str()[at + 1] != '\n') plain[at] = '\n';
  }
  return plain;
}

}  // namespace clr
