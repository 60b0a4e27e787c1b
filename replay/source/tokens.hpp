#pragma once

// OpenCL C as a list of tokens, which edits splice and the layout turns back into text.

#include <cstdint>
#include <functional>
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
/// The tokens after a directive's "#", with their offsets in the directive. None for any other token.
Tokens words_of_directive(const Token& directive);
/// As tokenise(), but with each directive's words in its place.
Tokens tokenise_into_directives(std::string_view text);
/// Each comment becomes a space, and every line keeps its number.
std::string without_comments(std::string_view text);
/// Also without what "#if 0" leaves out, and whatever follows a zero byte.
std::string bare_source(std::string_view text);

/// The text with each of its tokens replaced by what `respell` makes of it.
std::string respelt(std::string_view text, const Tokens& tokens,
                    const std::function<std::string(const Token&)>& respell);

/// These take the words of a directive.
bool is_include(const Tokens& words);
/// With a name in quotes or angle brackets, and not a macro.
bool is_literal_include(const Tokens& words);

/// The index of the bracket that closes the one at `open`, or the last index if none does.
size_t closing_bracket(const Tokens& tokens, size_t open);
bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words);

/// A statement a line, indented and wrapped at 100 columns. Within a line, spaces are where the tokens have them.
std::string laid_out(const Tokens& tokens);
/// Puts spaces where C is usually written with them.
void respace(Tokens& tokens);

}  // namespace clr
