#pragma once

// OpenCL C as a list of tokens, which edits splice and the layout turns back into text.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clr {

enum class TokenKind : uint8_t { word, number, quoted, punctuator, directive };

struct Token {
  TokenKind kind = TokenKind::punctuator;
  std::string text;     ///< A directive is one token, without its line's end.
  size_t offset = 0;    ///< In the text that it was read from.
  bool spaced = false;  ///< White space or a comment stands before it.

  bool operator==(std::string_view other) const { return text == other; }
};

using Tokens = std::vector<Token>;

/// Comments are dropped. Any text is accepted: what is not OpenCL C becomes punctuators.
Tokens tokenise(std::string_view text);
/// What follows the # of a directive.
inline Tokens words_of_directive(const Token& directive) { return tokenise(directive.text.substr(1)); }
/// Each comment becomes a space, and every line keeps its number.
std::string without_comments(std::string_view text);

/// The index of the bracket that closes the one at `open`, or the last index if none does.
size_t closing_bracket(const Tokens& tokens, size_t open);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

/// A statement a line, indented and wrapped at 100 columns. Within a line, spaces are where the tokens have them.
std::string laid_out(const Tokens& tokens);
/// Puts spaces where C is usually written with them.
void respace(Tokens& tokens);

}  // namespace clr
