#include "replay/text/terminal.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "replay/os/console.hpp"
#include "replay/os/interrupt.hpp"
#include "replay/os/this_process.hpp"
#include "replay/text/look_up.hpp"
#include "trace/error.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// The length of the UTF-8 sequence that starts the text, and its code point. The length is zero if it is not valid.
std::pair<size_t, uint32_t> first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {1, lead};
  const size_t length = lead >= 0xf8 ? 0 : lead >= 0xf0 ? 4 : lead >= 0xe0 ? 3 : lead >= 0xc0 ? 2 : 0;
  if (length == 0 || length > text.size()) return {};
  uint32_t code = lead & (0x7fU >> length);
  for (const char letter : text.substr(1, length - 1)) {
    if ((letter & 0xc0) != 0x80) return {};
    code = code << 6 | (letter & 0x3f);
  }
  constexpr std::array<uint32_t, 5> lowest{0, 0, 0x80, 0x800, 0x10000};
  if (code < lowest[length] || code > 0x10ffff || (code >= 0xd800 && code < 0xe000)) return {};
  return {length, code};
}

void append_printable(std::string& result, std::string_view text) {
  while (!text.empty()) {
    const auto is_special = [](char c) { return (c < ' ' || c > '~') && c != '\n' && c != '\t'; };
    const auto plain = static_cast<size_t>(std::ranges::find_if(text, is_special) - text.begin());
    result += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) return;
    const auto [length, code] = first_code_point(text);
    if (length <= 1) {
      if (!text.starts_with("\r\n")) result += formatted("\\x{:02x}", static_cast<unsigned char>(text[0]));
    } else if (code < 0xa0 || (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069)) {
      result += formatted("\\u{:04x}", code);
    } else {
      result += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
}

Tone tone_of_heading(std::string_view word) {
  const auto is_among = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::count(words, word) > 0;
  };
  if (is_among({"identical", "close", "rounding", "order", "passed", "agreed"})) return Tone::good;
  if (is_among({"unverified", "warning", "undetermined", "skipped"})) return Tone::doubtful;
  if (is_among({"different", "failed", "crashed", "hung", "compiler", "runtime", "nan", "race", "barrier-divergence",
                "uninitialized", "out-of-bounds", "host-sync", "fast-math", "undefined"}))
    return Tone::bad;
  return word == "clreplay" ? Tone::strong : Tone::plain;
}

void print_lines(Printer printer, std::string_view text) {
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const size_t end = line.find_first_of(": ");
    const size_t heading = end != std::string_view::npos && line[end] == ':' ? end : 0;
    if (heading > 0) printer.add(line.substr(0, heading), tone_of_heading(line.substr(0, heading)));
    printer.add(line.substr(heading));
    text.remove_prefix(line.size());
  }
  printer.flush();
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  append_printable(result, text);
  return result;
}

std::string one_line(std::string_view text) {
  std::string result;
  for (const char& letter : text)
    result += letter == '\n' ? "\\n" : letter == '\t' ? "\\t" : std::string_view(&letter, 1);
  return printable(result);
}

Printer::Printer(std::FILE* stream)
    : stream_(stream),
      colours_(os::is_terminal(stream) && environment_variable("NO_COLOR").empty() &&
               environment_variable("TERM") != "dumb") {}

void Printer::add(std::string_view text, Tone tone) {
  using enum Tone;
  if (!colours_ || tone == plain) return append_printable(text_, text);
  text_ += look_up(
      tone,
      {{strong, "\033[1m"}, {faint, "\033[2m"}, {good, "\033[1;32m"}, {doubtful, "\033[1;33m"}, {bad, "\033[1;31m"}});
  append_printable(text_, text);
  text_ += "\033[0m";
}

void Printer::flush() {
  const bool written = os::write_text(stream_, text_);
  const int error = errno;
  text_.clear();
  if (written || stream_ == stderr) return;
  throw_if_interrupted();
  if (error == EPIPE) throw Interrupted::by_closed_output();
  throw Error(formatted("cannot write to standard output: {}", std::strerror(error)));
}

void print(std::string_view text) { print_lines(Printer(), text); }
void print_to_stderr(std::string_view text) { print_lines(Printer(stderr), text); }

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
    size_t margin = prefix.size();
    for (size_t column = 0; column < row.size(); margin += widths[column++] + 2) {
      // A cell's further lines stay in its column.
      for (const char letter : row[column]) result.append(1, letter).append(letter == '\n' ? margin : 0, ' ');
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
