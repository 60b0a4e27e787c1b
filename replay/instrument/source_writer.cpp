#include "replay/instrument/source_writer.hpp"

#include <utility>

#include "trace/text.hpp"

namespace clr {
namespace {

bool is_function_definition(const Syntax& syntax, const Node& node) {
  return node.kind == NodeKind::function && syntax.body(node) != nullptr;
}

/// Where a function's declaration starts, with any attributes that libclang leaves out of it.
size_t start_of(const Syntax& syntax, const Node& function, size_t earliest) {
  size_t start = function.begin;
  while (start > earliest && syntax.tokens[start - 1].kind != TokenKind::directive &&
         !is_one_of(syntax.tokens[start - 1].text, {";", "}"}))
    --start;
  return start;
}

}  // namespace

// Clang leaves a statement that it cannot make sense of out of the tree, and so it would go unchecked.
void SourceWriter::refuse_errors() const {
  for (const auto& [token, message] : syntax_->errors) {
    const auto is_dropped_with = [&, at = token](const Node& node) {
      return is_function_definition(*syntax_, node) && node.begin <= at && at < node.end &&
             graph_.declared(unit_, node) == nullptr;
    };
    if (std::ranges::any_of(syntax_->nodes, is_dropped_with)) continue;
    throw Unsupported(formatted("code that libclang does not accept ({})", message),
                      token < syntax_->tokens.size() ? std::optional(Spot{unit_, token}) : std::nullopt);
  }
}

void SourceWriter::refuse(const Node& node, const std::string& what) const {
  throw Unsupported(what, Spot{unit_, node.begin});
}

SourceWriter::Text SourceWriter::unit_text(size_t unit) {
  unit_ = unit;
  syntax_ = units_[unit];
  required_.clear();
  refuse_errors();
  Text text;
  size_t at = 0;
  for (const Node& node : syntax_->nodes) {
    if (node.parent != no_node || node.kind != NodeKind::function || node.begin < at) continue;
    const Function* function = graph_.declared(unit, node);
    const bool is_definition = is_function_definition(*syntax_, node);
    if (function == nullptr && !is_definition) continue;
    text += tokens(at, is_definition ? start_of(*syntax_, node, at) : node.begin);
    if (function != nullptr && is_definition) {
      const Text attributes =
          function->index == 0 ? "CLR_GROUP_SIZE " + tokens(start_of(*syntax_, node, at), node.begin) : "";
      function_ = function;
      const Text body = definition(*function);
      text += "\n" + std::exchange(requirements_, {}) + attributes + header(node, *function) + body + "\n";
    } else if (function != nullptr && function->index != 0) {
      text += header(node, *function);
    }
    at = node.end;
  }
  return text + tokens(at, syntax_->tokens.size());
}

// A kernel that another one calls becomes an ordinary function. An inline function gets a definition that can be
// linked to, since the probes may make it too large to inline.
SourceWriter::Text SourceWriter::header(const Node& declared, const Function& function) {
  const Tokens& all = syntax_->tokens;
  const Node* body = syntax_->body(declared);
  const size_t end = body != nullptr ? body->begin : declared.end;
  size_t open = declared.name;
  while (open < end && all[open] != "(") ++open;
  if (open == end) refuse(declared, "a function that is declared through a typedef");
  const size_t close = closing_bracket(all, open);
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::any_of(&all[declared.begin], &all[open],
                       [&](const Token& each) { return is_one_of(each.text, words); });
  };
  const bool is_demoted = function.index != 0 && has({"kernel", "__kernel"});
  Text text;
  for (size_t at = declared.begin; at < end; ++at) {
    const std::string& word = all[at].text;
    if (at == open) {
      const bool has_parameters = !syntax_->parameters(declared).empty();
      text += "(" + (has_parameters ? tokens(open + 1, close) + ", " : "") + added_parameters(function) + ") ";
      at = close;
    } else if (is_demoted && word == "__attribute__") {
      at = closing_bracket(all, at + 1);
    } else if (is_one_of(word, {"inline", "__inline", "__inline__"}) && !has({"static"})) {
      text += units_.size() > 1 && !has({"extern"}) ? " static " : "";
    } else if (!is_demoted || !is_one_of(word, {"kernel", "__kernel"})) {
      text += tokens(at, at + 1);
    }
  }
  return text;
}

SourceWriter::Text SourceWriter::tokens(size_t begin, size_t end) const {
  Text text;
  for (size_t at = begin; at < end; ++at) {
    const Token& token = syntax_->tokens[at];
    if (token.kind == TokenKind::directive) text += '\n';
    if (spacing_ == Spacing::as_written && token.spaced) text += ' ';
    text += token.text;
    if (token.kind == TokenKind::directive || token == ";") {
      text += '\n';
    } else if (spacing_ == Spacing::everywhere) {
      text += ' ';
    }
  }
  return text;
}

SourceWriter::Text SourceWriter::spliced(const Node& node, const std::function<Text(const Node&)>& render) const {
  Text text;
  size_t at = node.begin;
  for (const size_t index : node.children) {
    const Node& child = syntax_->nodes[index];
    if (child.begin < at) continue;
    text += tokens(at, child.begin);
    text += render(child) + (spacing_ == Spacing::everywhere ? " " : "");
    at = child.end;
  }
  return text + tokens(at, node.is_expression() ? node.expression_end() : node.end);
}

void SourceWriter::require(const Text& name, const Text& definition) {
  if (required_.insert(name).second) requirements_ += definition + "\n";
}

bool SourceWriter::is_lvalue(const Node& node) const {
  if (const Node* referent = syntax_->referent(node))
    return referent->is_any({NodeKind::variable, NodeKind::parameter});
  if (node.children.empty()) return false;
  return node.form == NodeForm::member || node.form == NodeForm::swizzle ||
         (node.kind == NodeKind::subscript && node.children.size() == 2) ||
         (node.kind == NodeKind::unary && syntax_->sign_of(node) == "*");
}

bool SourceWriter::is_pointer(const Node& node) const {
  const TypeKind kind = syntax_->type_of(node).kind;
  return node.kind != NodeKind::list && (kind == TypeKind::pointer || kind == TypeKind::array);
}

}  // namespace clr
