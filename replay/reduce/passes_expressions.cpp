// Smaller expressions.

#include "replay/reduce/source_edit.hpp"

namespace clr {
namespace {

/// How tightly an expression binds: 0 for a comma, and most for what needs no parentheses anywhere.
int binding_of(const Syntax& syntax, const Node& node) {
  static const std::map<std::string, int> binary{
      {",", 0},  {"||", 3}, {"&&", 4},  {"|", 5},   {"^", 6},  {"&", 7},  {"==", 8}, {"!=", 8}, {"<", 9}, {">", 9},
      {"<=", 9}, {">=", 9}, {"<<", 10}, {">>", 10}, {"+", 11}, {"-", 11}, {"*", 12}, {"/", 12}, {"%", 12}};
  constexpr int tightest = 13;
  if (node.kind == NodeKind::assignment) return 1;
  if (node.kind == NodeKind::conditional) return 2;
  if (node.kind == NodeKind::unary || node.kind == NodeKind::cast) return tightest;
  const auto level = binary.find(node.kind == NodeKind::binary ? syntax.tokens[syntax.operator_of(node)].text : "");
  return level != binary.end() ? level->second : tightest + 1;
}

/// Whether `inner` means the same without parentheses, where `place` stands. Between unlike binary operators they stay
/// in any case, since few readers know the order.
bool fits_bare(const Syntax& syntax, const Node& inner, const Node& place) {
  const Node* outer = syntax.parent(place);
  const int binding = binding_of(syntax, inner);
  const bool is_first = outer != nullptr && &syntax.child(*outer, 0) == &place;
  const bool is_enclosed = outer == nullptr || !outer->is_expression() || outer->kind == NodeKind::parentheses ||
                           outer->kind == NodeKind::list ||
                           (!is_first && outer->kind != NodeKind::binary && outer->kind != NodeKind::conditional) ||
                           (outer->kind == NodeKind::other_expression && outer->begin < place.begin);
  if (is_enclosed) return binding > 0;
  const int around = binding_of(syntax, *outer);
  if (inner.kind == NodeKind::binary && outer->kind == NodeKind::binary) return is_first && binding == around;
  return binding > around ||
         (binding == around && outer->kind != NodeKind::conditional && outer->kind != NodeKind::assignment);
}

const Node& inside_parentheses(const Syntax& syntax, const Node& node) {
  const bool is_enclosed = node.kind == NodeKind::parentheses && node.children.size() == 1;
  return is_enclosed ? inside_parentheses(syntax, syntax.child(node, 0)) : node;
}

void add_simplifications(const Syntax& syntax, const Node& node, SourceEdits& edits) {
  const Node* outer = syntax.parent(node);
  // Parentheses go with what they hold.
  if (!node.is_expression() || outer == nullptr || outer->kind == NodeKind::parentheses) return;
  // No constant can stand for a loop's condition and step, which keep it finite.
  if (!node.is_statement && outer->is_loop()) return;
  const Node& core = inside_parentheses(syntax, node);
  const auto replace_by = [&](Tokens tokens) {
    if (!tokens.empty()) edits.push_back({{{node.begin, node.expression_end(), std::move(tokens)}}});
  };
  const bool is_value = !node.is_statement && !syntax.is_target(node);
  // The names that the compiler defines, such as a barrier's flags, say more than their values.
  const bool is_constant =
      core.kind == NodeKind::literal || (core.end == core.begin + 1 && core.declaration == no_node);
  if (is_value && !is_constant && core.kind != NodeKind::list) {
    replace_by(constant_like(syntax, node, 0));
    if (core.kind != NodeKind::reference) replace_by(constant_like(syntax, node, 1));
  }
  if (core.kind == NodeKind::assignment && node.is_statement) {
    const size_t sign = syntax.operator_of(core);
    edits.push_back({{{sign, sign + 1, tokenise("=")}}});
    return;
  }
  // Inlining leaves "*&x" where a function took x by its address.
  if (core.kind == NodeKind::unary && syntax.tokens[core.begin] == "*" && core.children.size() == 1) {
    const Node& address = inside_parentheses(syntax, syntax.child(core, 0));
    if (address.kind == NodeKind::unary && syntax.tokens[address.begin] == "&")
      replace_by(syntax.slice(address.begin + 1, address.end));
  }
  for (size_t index = core.kind == NodeKind::call ? 1 : 0; index < core.children.size(); ++index) {
    const Node& part = inside_parentheses(syntax, syntax.child(core, index));
    if (!part.is_expression() || part.kind == NodeKind::literal || part.type.empty() != core.type.empty()) continue;
    if (core.kind == NodeKind::list && outer->kind == NodeKind::variable) continue;
    replace_by(fits_bare(syntax, part, node) ? syntax.slice(part.begin, part.end) : as_operand(syntax, part));
  }
}

}  // namespace

Pass simplify_expressions() {
  // Each before its parts, so that the largest cut is tried first.
  return node_pass("simplifying expressions", add_simplifications, NodeOrder::forwards, Batching::singly);
}

Pass drop_punctuation() {
  const auto find = [](const Syntax& syntax, const Node& node, SourceEdits& edits) {
    const Node* outer = syntax.parent(node);
    const size_t count = node.children.size();
    if (node.kind == NodeKind::parentheses && count == 1 && outer != nullptr && outer->kind != NodeKind::list &&
        fits_bare(syntax, syntax.child(node, 0), node)) {
      edits.push_back({{{node.begin, node.begin + 1}, {node.expression_end() - 1, node.expression_end()}}});
    } else if (node.kind == NodeKind::block && node.is_statement &&
               (outer->kind == NodeKind::block ||
                (count == 1 && syntax.child(node, 0).kind != NodeKind::declaration))) {
      edits.push_back({{{node.begin, node.begin + 1}, {node.end - 1, node.end}}});
    } else if (node.kind == NodeKind::cast && count == 1 && !node.type.empty() &&
               syntax.child(node, 0).type == node.type) {
      edits.push_back({{{node.begin, syntax.child(node, 0).begin}}});
    }
  };
  return node_pass("dropping parentheses, braces and casts", find, NodeOrder::forwards, Batching::in_bulk);
}

}  // namespace clr
