#include "replay/scrub/source_text.hpp"

#include <algorithm>

namespace clr {

Tokens words_of_directive(const Token& directive) {
  // A second "#" would start a directive of its own.
  Tokens words = tokenise(";" + directive.text.substr(1));
  words.erase(words.begin());
  return words;
}

std::string bare_source(std::string_view text) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::string code = without_comments(text.substr(0, text.find('\0')));
  std::string result;
  size_t copied = 0;
  size_t depth = 0;
  for (const Token& token : tokenise(code)) {
    const Tokens words = token.kind == TokenKind::directive ? words_of_directive(token) : Tokens();
    if (words.empty()) continue;
    if (depth == 0 && words.size() == 2 && words[0] == "if" && words[1] == "0") {
      result.append(code, copied, token.offset + token.text.size() - copied);
      copied = token.offset + token.text.size();
      depth = 1;
    } else if (depth > 0 && words[0].text.starts_with("if")) {
      ++depth;
    } else if (depth > 0 && (words[0] == "endif" || (depth == 1 && words[0].text.starts_with("el"))) && --depth == 0) {
      const std::string_view left_out = std::string_view(code).substr(copied, token.offset - copied);
      result.append(std::count(left_out.begin(), left_out.end(), '\n'), '\n');
      copied = token.offset;
    }
  }
  return result.append(code, copied);
}

std::string respelt(std::string_view text, const Tokens& tokens,
                    const std::function<std::string(const Token&)>& respell) {
  std::string result;
  size_t copied = 0;
  for (const Token& token : tokens) {
    result.append(text.substr(copied, token.offset - copied)).append(respell(token));
    copied = token.offset + token.text.size();
  }
  return result.append(text.substr(copied));
}

bool is_include(const Tokens& words) {
  return words.size() > 1 && is_one_of(words[0].text, {"include", "include_next", "import"});
}

bool is_literal_include(const Tokens& words) {
  return is_include(words) && (words[1] == "<" || words[1].text[0] == '"');
}

}  // namespace clr
