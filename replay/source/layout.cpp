// Tokens back into readable text.

#include <set>

#include "replay/source/tokens.hpp"
#include "replay/source/value_type.hpp"

namespace clr {
namespace {

constexpr size_t source_columns = 100;
constexpr size_t source_indent = 2;

bool opens_header(const Token& token) { return is_one_of(token.text, {"if", "for", "while", "switch"}); }

/// Whether two tokens would be read as something else with no space between them.
bool would_fuse(const Token& first, const Token& second) {
  const Tokens together = tokenise(first.text + second.text);
  return together.size() != 2 || together[0].text != first.text;
}

class LineBreaker {
 public:
  explicit LineBreaker(const Tokens& tokens) : tokens_(tokens) {}

  std::string text() {
    for (at_ = 0; at_ < tokens_.size(); ++at_) take(tokens_[at_]);
    end_line();
    return text_;
  }

 private:
  enum class Brace : uint8_t { block, followed_on_its_line, list };

  bool is_before(size_t distance, std::initializer_list<std::string_view> words) const {
    return at_ >= distance && is_one_of(tokens_[at_ - distance].text, words);
  }
  bool is_next(std::string_view word) const { return at_ + 1 < tokens_.size() && tokens_[at_ + 1] == word; }

  Brace classify() const {
    const bool is_in_list = parentheses_ > 0 || (!braces_.empty() && braces_.back() == Brace::list);
    if (is_in_list || is_before(1, {"=", "enum"}) || is_before(2, {"enum"}) || is_next("}")) return Brace::list;
    const bool is_followed = is_before(1, {"do", "struct", "union"}) || is_before(2, {"struct", "union"});
    return is_followed ? Brace::followed_on_its_line : Brace::block;
  }

  void take(const Token& token) {
    if (token.kind == TokenKind::directive) {
      end_line();
      text_ += token.text + "\n";
    } else if (token == "{") {
      braces_.push_back(classify());
      append(token);
      if (braces_.back() == Brace::list) return;
      end_line();
      ++depth_;
    } else if (token == "}" && !braces_.empty()) {
      close_brace(token);
    } else {
      parentheses_ += token == "(" ? 1 : token == ")" ? -1 : 0;
      append(token);
      if (token == ";" && parentheses_ <= 0) end_line();
    }
  }

  void close_brace(const Token& token) {
    const Brace brace = braces_.back();
    braces_.pop_back();
    if (brace != Brace::list) {
      end_line();
      --depth_;
    }
    const bool is_empty_block = is_before(1, {"{"}) && !is_before(2, {"=", "do"}) && parentheses_ == 0;
    append(token);
    if ((brace != Brace::block && !is_empty_block) || is_next("else") || is_next(";") || is_next(",")) return;
    end_line();
    if (depth_ == 0 && at_ + 1 < tokens_.size()) text_ += "\n";
  }

  /// Words are the runs of tokens with no space between them.
  void append(const Token& token) {
    const bool may_join = !words_.empty() && !token.spaced && !would_fuse(tokens_[at_ - 1], token);
    if (!may_join || words_.back().size() + token.text.size() > source_columns / 2) words_.emplace_back();
    words_.back() += token.text;
  }

  void end_line() {
    if (words_.empty()) return;
    const size_t margin = std::min(depth_ * source_indent, source_columns / 3);
    std::string line = std::string(margin, ' ') + words_[0];
    for (size_t word = 1; word < words_.size(); ++word) {
      if (line.size() + 1 + words_[word].size() > source_columns) {
        text_ += line + "\n";
        line.assign(margin + 2 * source_indent - 1, ' ');
      }
      line += " " + words_[word];
    }
    text_ += line + "\n";
    words_.clear();
  }

  const Tokens& tokens_;
  size_t at_ = 0;
  std::string text_;
  std::vector<std::string> words_;
  std::vector<Brace> braces_;
  size_t depth_ = 0;
  int parentheses_ = 0;
};

/// What a token is to the one after it.
enum class Spacing : uint8_t { wants_space, clings, operand, type };

std::set<std::string> alias_names(const Tokens& tokens) {
  std::set<std::string> names;
  for (size_t at = 0; at + 1 < tokens.size(); ++at) {
    if (is_one_of(tokens[at].text, {"struct", "union"}) && tokens[at + 1].kind == TokenKind::word)
      names.insert(tokens[at + 1].text);
    if (tokens[at] != "typedef") continue;
    size_t end = at;
    for (; end + 1 < tokens.size() && tokens[end + 1] != ";"; ++end) {
      if (tokens[end + 1] == "{") end = closing_bracket(tokens, end + 1) - 1;
    }
    if (tokens[end].kind == TokenKind::word) names.insert(tokens[end].text);
  }
  return names;
}

}  // namespace

std::string laid_out(const Tokens& tokens) { return LineBreaker(tokens).text(); }

void respace(Tokens& tokens) {
  const std::set<std::string> aliases = alias_names(tokens);
  std::vector<Spacing> after_parentheses;
  std::vector<bool> lists;
  Spacing last = Spacing::clings;
  for (size_t at = 0; at < tokens.size(); ++at) {
    Token& token = tokens[at];
    const Token& previous = tokens[at > 0 ? at - 1 : 0];
    const bool follows_value = last == Spacing::operand || last == Spacing::type;
    token.spaced = last != Spacing::clings;
    Spacing next = Spacing::wants_space;
    if (token.kind != TokenKind::punctuator) {
      const bool is_type = aliases.contains(token.text) || built_in_type(token.text) ||
                           is_one_of(token.text, {"void", "unsigned", "bool", "size_t", "const"});
      const bool is_keyword = opens_header(token) || is_one_of(token.text, {"return", "else", "case", "do"});
      next = is_type ? Spacing::type : is_keyword ? Spacing::wants_space : Spacing::operand;
    } else if (token == "(" || token == "[") {
      token.spaced &= !follows_value;
      const Spacing unless_header = follows_value ? Spacing::operand : Spacing::type;
      after_parentheses.push_back(opens_header(previous) ? Spacing::wants_space : unless_header);
      next = Spacing::clings;
    } else if ((token == ")" || token == "]") && !after_parentheses.empty()) {
      token.spaced = false;
      next = after_parentheses.back();
      after_parentheses.pop_back();
      // Parentheses that stand alone are a cast if a type ends them.
      if (next == Spacing::type) next = last == Spacing::type ? Spacing::clings : Spacing::operand;
    } else if (token == "{") {
      lists.push_back(previous == "=" || (!lists.empty() && lists.back()));
      if (lists.back()) next = Spacing::clings;
    } else if (token == "}" && !lists.empty()) {
      token.spaced = !lists.back() && previous != "{";
      lists.pop_back();
    } else if (token == "*" && last == Spacing::type) {
      token.spaced = false;
      next = Spacing::type;
    } else if (is_one_of(token.text, {",", ";", ".", "->"})) {
      token.spaced = false;
      if (token == "." || token == "->") next = Spacing::clings;
    } else if (follows_value && (token == "++" || token == "--")) {
      token.spaced = false;
      next = Spacing::operand;
    } else if (!follows_value && is_one_of(token.text, {"+", "-", "*", "&", "!", "~", "++", "--"})) {
      next = Spacing::clings;
    }
    last = next;
  }
}

}  // namespace clr
