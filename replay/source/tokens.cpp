#include "replay/source/tokens.hpp"

#include <algorithm>
#include <cctype>

#include "trace/text.hpp"

namespace clr {
namespace {

bool continues_word(char letter) {
  const auto code = static_cast<unsigned char>(letter);
  return std::isalnum(code) != 0 || letter == '_' || letter == '$' || code >= 0x80;
}

/// Of a backslash and the line's end after it; zero if the text starts with something else.
size_t splice_length(std::string_view text) {
  return text.starts_with("\\\n") ? 2 : text.starts_with("\\\r\n") ? 3 : 0;
}

size_t comment_length(std::string_view text) {
  if (text.starts_with("/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  if (!text.starts_with("//")) return 0;
  size_t end = 2;
  while (end < text.size() && text[end] != '\n') end += std::max<size_t>(splice_length(text.substr(end)), 1);
  return end;
}

size_t quoted_length(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != text[0] && text[end] != '\n') end += text[end] == '\\' ? 2 : 1;
  return end < text.size() && text[end] == text[0] ? end + 1 : std::min(end, text.size());
}

size_t directive_length(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != '\n') {
    const std::string_view rest = text.substr(end);
    end += std::max({splice_length(rest), comment_length(rest), rest[0] == '"' ? quoted_length(rest) : 1});
  }
  return end;
}

size_t number_length(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && (continues_word(text[end]) || text[end] == '.' ||
                               (contains("+-", text.substr(end, 1)) && contains("eEpP", text.substr(end - 1, 1)))))
    ++end;
  return end;
}

std::pair<TokenKind, size_t> first_token(std::string_view text, bool starts_line) {
  if (text[0] == '#' && starts_line) return {TokenKind::directive, directive_length(text)};
  if (text[0] == '"' || text[0] == '\'') return {TokenKind::quoted, quoted_length(text)};
  const char digit = text[0] == '.' && text.size() > 1 ? text[1] : text[0];
  if (digit >= '0' && digit <= '9') return {TokenKind::number, number_length(text)};
  if (continues_word(text[0])) return {TokenKind::word, std::ranges::find_if_not(text, continues_word) - text.begin()};
  for (const std::string_view longer : {"<<=", ">>=", "...", "->", "++", "--", "<<", ">>", "<=", ">=", "==",
                                        "!=",  "&&",  "||",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
    if (text.starts_with(longer)) return {TokenKind::punctuator, longer.size()};
  }
  return {TokenKind::punctuator, 1};
}

}  // namespace

Tokens tokenise(std::string_view given) {
  const std::string plain = plain_text(given);
  const std::string_view text = plain;
  const size_t mark = given.size() - text.size();
  Tokens tokens;
  bool starts_line = true;
  bool spaced = false;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    const size_t blank = rest[0] == '\0' || std::isspace(static_cast<unsigned char>(rest[0])) != 0 ? 1 : 0;
    if (const size_t skipped = std::max({blank, comment_length(rest), splice_length(rest)}); skipped > 0) {
      starts_line |= rest[0] == '\n';
      spaced = true;
      at += skipped;
      continue;
    }
    const auto [kind, length] = first_token(rest, starts_line);
    tokens.push_back({kind, std::string(trimmed(rest.substr(0, length))), mark + at, spaced});
    starts_line = spaced = false;
    at += length;
  }
  return tokens;
}

std::string without_comments(std::string_view given) {
  const std::string plain = plain_text(given);
  std::string_view text = plain;
  std::string result;
  size_t line = 0;  // Where the present one starts in the result, at its first letter.
  bool is_blank = true;
  while (!text.empty()) {
    const std::string_view so_far = is_blank ? std::string_view() : std::string_view(result).substr(line);
    if (const size_t comment = comment_length(text); comment > 0) {
      const char* line_end = so_far.starts_with('#') ? "\\\n" : "\n";
      result += ' ';
      for (auto lines = std::ranges::count(text.substr(0, comment), '\n'); lines > 0; --lines) result += line_end;
      text.remove_prefix(comment);
      continue;
    }
    size_t length = std::max<size_t>(splice_length(text), 1);
    // An apostrophe in prose opens nothing.
    const std::string_view directive = so_far.starts_with('#') ? trimmed(so_far.substr(1, 32)) : "";
    if (text[0] == '"' || (text[0] == '\'' && !directive.starts_with("error") && !directive.starts_with("warning"))) {
      const size_t quoted = quoted_length(text);
      if (text[quoted - 1] == text[0]) length = quoted;
    } else if (text[0] == '<' && directive == "include") {
      length = std::min(text.find_first_of(">\n"), text.size());
    }
    if (is_blank) line = result.size();
    is_blank = text[0] == '\n' ||
               (is_blank && (splice_length(text) > 0 || std::isspace(static_cast<unsigned char>(text[0])) != 0));
    result += text.substr(0, length);
    text.remove_prefix(length);
  }
  return result;
}

Tokens words_of_directive(const Token& directive) {
  if (directive.kind != TokenKind::directive) return {};
  // A second "#" would start a directive of its own.
  Tokens words = tokenise(";" + directive.text.substr(1));
  words.erase(words.begin());
  return words;
}

Tokens tokenise_into_directives(std::string_view text) {
  Tokens all;
  for (const Token& token : tokenise(text)) {
    if (token.kind != TokenKind::directive) all.push_back(token);
    for (Token& word : words_of_directive(token)) {
      word.offset += token.offset;
      all.push_back(std::move(word));
    }
  }
  return all;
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

std::string bare_source(std::string_view text) {
  const std::string code = without_comments(text.substr(0, text.find('\0')));
  std::string result;
  size_t copied = 0;
  size_t depth = 0;
  for (const Token& token : tokenise(code)) {
    const Tokens words = words_of_directive(token);
    if (words.empty()) continue;
    if (depth == 0 && words.size() == 2 && words[0] == "if" && words[1] == "0") {
      result.append(code, copied, token.offset + token.text.size() - copied);
      copied = token.offset + token.text.size();
      depth = 1;
    } else if (depth > 0 && words[0].text.starts_with("if")) {
      ++depth;
    } else if (depth > 0 && (words[0] == "endif" || (depth == 1 && words[0].text.starts_with("el"))) && --depth == 0) {
      const std::string_view left_out = std::string_view(code).substr(copied, token.offset - copied);
      result.append(std::ranges::count(left_out, '\n'), '\n');
      copied = token.offset;
    }
  }
  return result.append(code, copied);
}

size_t closing_bracket(const Tokens& tokens, size_t open) {
  size_t depth = 0;
  for (size_t at = open; at < tokens.size(); ++at) {
    if (is_one_of(tokens[at].text, {"(", "[", "{"})) ++depth;
    if (is_one_of(tokens[at].text, {")", "]", "}"}) && --depth == 0) return at;
  }
  return tokens.size() - 1;
}

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace clr
