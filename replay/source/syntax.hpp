#pragma once

// The syntax tree of a source without macros of its own, from libclang, in terms of its tokens.

#include <algorithm>
#include <optional>
#include <set>

#include "replay/source/tokens.hpp"
#include "replay/source/type_table.hpp"

namespace clr {

enum class NodeKind : uint8_t {
  other,
  function,
  parameter,
  variable,
  type_alias,
  field,
  block,
  declaration,
  branch,
  for_loop,
  while_loop,
  do_loop,
  selection,
  label,
  exit,
  other_expression,
  call,
  reference,
  subscript,
  binary,
  assignment,
  unary,
  conditional,
  cast,
  parentheses,
  literal,
  list
};

/// What a node is, where its kind is `other` or `other_expression`.
enum class NodeForm : uint8_t {
  none,
  member,
  swizzle,
  unevaluated,  ///< sizeof and its like.
  string,
  compound_literal,
  loop_break,
  loop_continue,
  jump,
  assembly
};

enum class TypeClass : uint8_t { other, integer, floating, aggregate };

inline constexpr size_t no_node = SIZE_MAX;

struct Node {
  NodeKind kind = NodeKind::other;
  NodeForm form = NodeForm::none;
  bool is_statement = false;
  size_t begin = 0;  ///< Its tokens are [begin, end). A statement's include its semicolon.
  size_t end = 0;
  size_t parent = no_node;
  std::vector<size_t> children;  ///< Without mentions of types. A call's first is its function.
  size_t name = 0;               ///< The token that a declaration declares.
  TypeClass type_class = TypeClass::other;
  std::string type;  ///< "uint", "float4"; empty unless it is an integer, a float or a vector of them.
  bool is_vector = false;
  std::vector<size_t> uses;  ///< The references to a function, parameter or variable.
  /// What a reference names, or the definition of a prototype, if that is in this source.
  size_t declaration = no_node;
  // Only a tree with its types has the rest.
  size_t own_type = 0;
  size_t converted_type = 0;        ///< After the conversions that the source does not spell.
  std::optional<int64_t> constant;  ///< Of an integer expression that reads no memory and has no effect.

  bool is_any(std::initializer_list<NodeKind> kinds) const { return std::ranges::count(kinds, kind) > 0; }
  bool is_loop() const { return is_any({NodeKind::for_loop, NodeKind::while_loop, NodeKind::do_loop}); }
  /// A statement with others in it, apart from a block.
  bool is_control() const { return is_loop() || is_any({NodeKind::branch, NodeKind::selection, NodeKind::label}); }
  /// An expression that may bind less tightly than a name.
  bool is_operation() const {
    return is_any({NodeKind::binary, NodeKind::assignment, NodeKind::unary, NodeKind::conditional, NodeKind::cast});
  }
  bool is_expression() const {
    using enum NodeKind;
    return is_operation() || is_any({other_expression, call, reference, subscript, parentheses, literal, list});
  }
  bool is_within(const Node& outer) const { return outer.begin <= begin && end <= outer.end; }
  /// Without the semicolon that an expression has as a statement.
  size_t expression_end() const { return is_statement ? end - 1 : end; }
};

struct Syntax {
  Tokens tokens;
  /// Each before its children. Conversions that the source does not spell are left out.
  std::vector<Node> nodes;
  /// The errors, and the kinds of warning that point to undefined behaviour.
  std::set<std::string> diagnostics;
  bool has_errors = false;
  /// Each error with its token, which is no_node if it is elsewhere.
  std::vector<std::pair<size_t, std::string>> errors;
  std::vector<Type> types;

  const Type& type_of(const Node& node) const { return types[node.own_type]; }
  const Type& element_of(const Type& type) const { return types[type.element]; }
  size_t index_of(const Node& node) const { return &node - nodes.data(); }
  /// The expression inside any parentheses.
  const Node& bare(const Node& node) const;
  /// Null unless it is a reference to something that this source declares.
  const Node* referent(const Node& node) const;
  /// The token of a unary operator, before or after its operand.
  const Token& sign_of(const Node& unary) const;
  /// Whether the test holds for the node or for one below it.
  bool contains(const Node& node, const std::function<bool(const Node&)>& test) const;
  /// Of a branch, a loop, a switch, a conditional, && or ||. Null for anything else, and for a loop without one.
  const Node* condition(const Node& node) const;

  const Node& child(const Node& node, size_t index) const { return nodes[node.children[index]]; }
  /// Null at the top level.
  const Node* parent(const Node& node) const { return node.parent != no_node ? &nodes[node.parent] : nullptr; }
  const std::string& name_of(const Node& node) const { return tokens[node.name].text; }
  /// The index of a binary operator's or an assignment's token.
  size_t operator_of(const Node& node) const { return child(node, 0).end; }
  /// Null if the variable has none.
  const Node* initialiser(const Node& variable) const;
  /// Null for a prototype.
  const Node* body(const Node& function) const;
  std::vector<const Node*> children_of(const Node& node, NodeKind kind) const;
  std::vector<const Node*> parameters(const Node& function) const { return children_of(function, NodeKind::parameter); }
  std::vector<const Node*> variables(const Node& statement) const { return children_of(statement, NodeKind::variable); }
  /// Whether the expression is assigned to, stepped or has its address taken, itself or as the whole of a part.
  bool is_target(const Node& node) const;
  Tokens slice(size_t begin, size_t end) const { return {tokens.data() + begin, tokens.data() + std::max(begin, end)}; }
};

struct SyntaxOptions {
  bool with_types = false;
  uint64_t address_bits = 64;
};

/// Nothing without libclang.
std::optional<Syntax> parse_syntax(const std::string& text, const std::string& build_options,
                                   const SyntaxOptions& options = {});

}  // namespace clr
