#include "layer/macros.hpp"

#include <algorithm>
#include <cctype>

#include "trace/text.hpp"

namespace clr::layer {
namespace {

struct Token {
  std::string text;
  bool spaced = false;
  std::set<std::string> hidden;  ///< The macros that produced it, and so may not expand it again.
};
using Tokens = std::vector<Token>;
using Choices = std::vector<Tokens>;

struct TooManyChoices {};
constexpr size_t work_limit = 200'000;
constexpr int depth_limit = 200;

bool is_word(char letter) { return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_'; }

Tokens tokens_of(std::string_view text) {
  Tokens tokens;
  bool spaced = false;
  for (size_t at = 0; at < text.size();) {
    if (std::isspace(static_cast<unsigned char>(text[at])) != 0) {
      spaced = true;
      ++at;
      continue;
    }
    size_t end = at + (text.substr(at, 2) == "##" ? 2 : 1);
    if (text[at] == '"') end = std::min(text.find('"', at + 1), text.size() - 1) + 1;
    while (is_word(text[at]) && end < text.size() && is_word(text[end])) ++end;
    tokens.push_back({.text = std::string(text.substr(at, end - at)), .spaced = spaced});
    spaced = false;
    at = end;
  }
  return tokens;
}

std::string spelling(const Tokens& tokens) {
  std::string text;
  for (const Token& token : tokens) text += (token.spaced && !text.empty() ? " " : "") + token.text;
  return text;
}

/// Splits the parenthesised list that starts at `at`, and moves `at` past it.
std::optional<Choices> take_list(const Tokens& tokens, size_t& at) {
  if (at >= tokens.size() || tokens[at].text != "(") return std::nullopt;
  Choices items(1);
  for (int depth = 0; ++at < tokens.size();) {
    const std::string& text = tokens[at].text;
    depth += static_cast<int>(text == "(") - static_cast<int>(text == ")");
    if (depth < 0) {
      ++at;
      return items;
    }
    if (depth == 0 && text == ",") {
      items.emplace_back();
    } else {
      items.back().push_back(tokens[at]);
    }
  }
  return std::nullopt;
}

class Expander {
 public:
  explicit Expander(const Macros::Definitions& definitions) : definitions_(definitions) {}

  Choices expand(const Tokens& tokens, int depth) {
    spend(tokens.size() + 1);
    if (depth > depth_limit) throw TooManyChoices();
    for (size_t at = 0; at < tokens.size(); ++at) {
      const auto found = definitions_.find(tokens[at].text);
      if (found == definitions_.end() || tokens[at].hidden.contains(found->first)) continue;
      Choices results;
      for (const std::string& definition : found->second) replace(tokens, at, definition, depth, results);
      if (!results.empty()) return results;
    }
    return {tokens};
  }

 private:
  using Arguments = std::map<std::string, Tokens>;

  /// How a piece meets the tokens before it.
  struct Joint {
    bool spaced = false;
    bool pasted = false;
  };

  void spend(size_t work) {
    work_ += work;
    if (work_ > work_limit) throw TooManyChoices();
  }

  void replace(const Tokens& tokens, size_t at, const std::string& definition, int depth, Choices& results) {
    Tokens body = tokens_of(definition);
    size_t rest = at + 1;
    Arguments arguments;
    if (definition.starts_with('(')) {
      size_t body_start = 0;
      const auto parameters = take_list(body, body_start);
      const auto values = take_list(tokens, rest);
      if (!parameters || !values) return;
      arguments = match(*parameters, *values);
      body.erase(body.begin(), body.begin() + static_cast<ptrdiff_t>(body_start));
    }
    for (Tokens& replacement : substitute(body, arguments, depth)) {
      for (Token& token : replacement) {
        token.hidden.insert(tokens[at].hidden.begin(), tokens[at].hidden.end());
        token.hidden.insert(tokens[at].text);
      }
      if (!replacement.empty()) replacement.front().spaced = tokens[at].spaced;
      replacement.insert(replacement.end(), tokens.begin() + static_cast<ptrdiff_t>(rest), tokens.end());
      for (Tokens& result : expand(replacement, depth + 1)) {
        result.insert(result.begin(), tokens.begin(), tokens.begin() + static_cast<ptrdiff_t>(at));
        results.push_back(std::move(result));
      }
    }
  }

  static Arguments match(const Choices& parameters, const Choices& values) {
    Arguments arguments;
    for (size_t index = 0; index < values.size(); ++index) {
      const std::string name = spelling(parameters[std::min(index, parameters.size() - 1)]);
      Tokens& value = arguments[name == "..." ? "__VA_ARGS__" : name];
      if (index >= parameters.size()) value.push_back({.text = ","});
      value.insert(value.end(), values[index].begin(), values[index].end());
    }
    return arguments;
  }

  Choices substitute(const Tokens& body, const Arguments& arguments, int depth) {
    Choices results(1);
    for (size_t at = 0; at < body.size(); ++at) {
      if (body[at].text == "##" || (body[at].text == "#" && !arguments.empty())) continue;
      const std::string before = at > 0 ? body[at - 1].text : "";
      const bool pasted = before == "##" || (at + 1 < body.size() && body[at + 1].text == "##");
      Choices pieces{{body[at]}};
      if (const auto argument = arguments.find(body[at].text); argument != arguments.end()) {
        if (before == "#") {
          pieces = Choices{Tokens{Token{.text = '"' + spelling(argument->second) + '"'}}};
        } else {
          pieces = pasted ? Choices{argument->second} : expand(argument->second, depth + 1);
        }
      }
      Choices longer;
      for (const Tokens& result : results) {
        for (const Tokens& piece : pieces)
          append(longer.emplace_back(result), piece, {.spaced = body[at].spaced, .pasted = before == "##"});
      }
      spend(longer.size());
      results = std::move(longer);
    }
    return results;
  }

  static void append(Tokens& result, Tokens piece, Joint joint) {
    if (piece.empty()) return;
    piece.front().spaced = joint.spaced;
    if (joint.pasted && !result.empty()) {
      result.back().text += piece.front().text;
      piece.erase(piece.begin());
    }
    result.insert(result.end(), piece.begin(), piece.end());
  }

  const Macros::Definitions& definitions_;
  size_t work_ = 0;
};

}  // namespace

void Macros::define(std::string_view text) {
  text = trimmed(text);
  const auto length = static_cast<size_t>(std::find_if_not(text.begin(), text.end(), is_word) - text.begin());
  if (length > 0) definitions_[std::string(text.substr(0, length))].emplace(text.substr(length));
}

std::optional<std::set<std::string>> Macros::expand(std::string_view text) const {
  try {
    std::set<std::string> results;
    for (const Tokens& tokens : Expander(definitions_).expand(tokens_of(text), 0)) results.insert(spelling(tokens));
    return results;
  } catch (const TooManyChoices&) {
    return std::nullopt;
  }
}

}  // namespace clr::layer
