#include "replay/source/syntax.hpp"

namespace clr {

const Node* Syntax::initialiser(const Node& variable) const {
  if (variable.children.empty()) return nullptr;
  const Node& last = nodes[variable.children.back()];
  return last.is_expression() && last.begin > variable.name && tokens[last.begin - 1] == "=" ? &last : nullptr;
}

const Node* Syntax::body(const Node& function) const {
  if (function.children.empty()) return nullptr;
  const Node& last = nodes[function.children.back()];
  return last.kind == NodeKind::block ? &last : nullptr;
}

std::vector<const Node*> Syntax::children_of(const Node& node, NodeKind kind) const {
  std::vector<const Node*> all;
  for (const size_t index : node.children) {
    if (nodes[index].kind == kind) all.push_back(&nodes[index]);
  }
  return all;
}

bool Syntax::is_target(const Node& node) const {
  const Node* above = parent(node);
  if (above == nullptr || &child(*above, 0) != &node) return false;
  if (above->kind == NodeKind::assignment) return true;
  if (above->kind == NodeKind::unary)
    return is_one_of(tokens[above->begin == node.begin ? node.end : above->begin].text, {"++", "--", "&"});
  const bool is_part = above->kind == NodeKind::other_expression && node.end < tokens.size() && tokens[node.end] == ".";
  return (is_part || above->kind == NodeKind::parentheses) && is_target(*above);
}

const Node& Syntax::bare(const Node& node) const {
  return node.kind == NodeKind::parentheses && node.children.size() == 1 ? bare(child(node, 0)) : node;
}

const Node* Syntax::referent(const Node& node) const {
  return node.kind == NodeKind::reference && node.declaration != no_node ? &nodes[node.declaration] : nullptr;
}

const Token& Syntax::sign_of(const Node& unary) const {
  const bool follows = !unary.children.empty() && child(unary, 0).begin == unary.begin;
  return tokens[follows ? child(unary, 0).end : unary.begin];
}

bool Syntax::contains(const Node& node, const std::function<bool(const Node&)>& test) const {
  return test(node) || std::ranges::any_of(node.children, [&](size_t index) { return contains(nodes[index], test); });
}

const Node* Syntax::condition(const Node& node) const {
  using enum NodeKind;
  if (node.children.empty()) return nullptr;
  if (node.kind == do_loop) return &nodes[node.children.back()];
  if (node.is_any({branch, while_loop, selection, conditional})) return &child(node, 0);
  if (node.kind == binary) return is_one_of(tokens[operator_of(node)].text, {"&&", "||"}) ? &child(node, 0) : nullptr;
  if (node.kind != for_loop) return nullptr;
  for (const size_t index : node.children) {
    const Node& part = nodes[index];
    if (!part.is_statement && tokens[part.begin - 1] == ";" && tokens[part.end] == ";") return &part;
  }
  return nullptr;
}

}  // namespace clr
