#pragma once

#include <cstdio>
#include <string>
#include <vector>

namespace clr {

/// Text from a trace or a driver may hold anything, so control characters are shown escaped.
/// So are bytes that are not UTF-8, and the marks that reverse the direction of text. Newlines and tabs stay.
std::string printable(std::string_view text);
/// With newlines and tabs escaped too, for a name that must not start a line of its own.
std::string one_line(std::string_view text);

enum class Tone : unsigned char { plain, strong, faint, good, doubtful, bad };

/// Text on its way to a standard stream. Colour is added only after the text has been made printable, so no text can
/// bring its own; and only on a terminal, without NO_COLOR.
class Printer {
 public:
  explicit Printer(std::FILE* stream = stdout);

  void add(std::string_view text, Tone tone = Tone::plain);
  size_t waiting() const { return text_.size(); }
  /// Throws Error if standard output cannot take it, or Interrupted if its reader has gone.
  void flush();

 private:
  std::FILE* stream_;
  bool colours_;
  std::string text_;
};

/// These colour a verdict, a cause or "warning" that starts a line and has a colon after it.
void print(std::string_view text);
void print_to_stderr(std::string_view text);
void print_warnings(const std::vector<std::string>& warnings);
/// Every line, with the prefix before it.
std::string indented(std::string_view text, std::string_view prefix = "  ");
/// Columns padded to their widest cell.
std::string table(const std::vector<std::vector<std::string>>& rows, std::string_view prefix = "  ");
/// Quoted if a shell would need that.
std::string shell_word(const std::string& word);

}  // namespace clr
