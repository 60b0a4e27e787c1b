#include "replay/report/terminal.hpp"

#include <algorithm>
#include <cstdio>

#include "trace/text.hpp"

namespace clr {
namespace {

void write_to(std::FILE* stream, std::string_view text) {
  const std::string safe = printable(text);
  std::fwrite(safe.data(), 1, safe.size(), stream);
  std::fflush(stream);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const auto following = static_cast<unsigned char>(at + 1 < text.size() ? text[at + 1] : 0);
    if (byte == '\r' && following == '\n') continue;
    if (byte == 0xc2 && following >= 0x80 && following < 0xa0) {
      result += formatted("\\u{:04x}", following);
      ++at;
    } else if ((byte < ' ' && byte != '\n' && byte != '\t') || byte == 0x7f) {
      result += formatted("\\x{:02x}", byte);
    } else {
      result += text[at];
    }
  }
  return result;
}

void print(std::string_view text) { write_to(stdout, text); }
void print_to_stderr(std::string_view text) { write_to(stderr, text); }

void print_warnings(const std::vector<std::string>& warnings) {
  for (const std::string& warning : warnings) print_to_stderr("warning: " + indented(warning).substr(2));
}

std::string indented(std::string_view text, std::string_view prefix) {
  std::string result;
  do {
    const size_t length = std::min(text.find('\n'), text.size());
    result.append(prefix).append(text.substr(0, length)) += '\n';
    text.remove_prefix(std::min(length + 1, text.size()));
  } while (!text.empty());
  return result;
}

std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view prefix) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  std::string result;
  for (const auto& row : rows) {
    result += prefix;
    for (size_t column = 0; column < row.size(); ++column) {
      result += row[column];
      if (column + 1 < row.size()) result.append(widths[column] + 2 - row[column].size(), ' ');
    }
    result += '\n';
  }
  return result;
}

std::string shell_word(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\n'\"\\$`!*?&|;<>()[]{}#~") == std::string::npos) return word;
  std::string result = "'";
  for (const char letter : word) result += letter == '\'' ? "'\\''" : std::string(1, letter);
  return result + "'";
}

}  // namespace clr
