#include "replay/source/syntax.hpp"

#include <map>

#include "replay/source/libclang.hpp"
#include "trace/build_options.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

NodeKind node_kind(CXCursorKind kind) {
  using enum NodeKind;
  static const std::map<CXCursorKind, NodeKind> kinds{
      {CXCursor_FunctionDecl, function},  {CXCursor_ParmDecl, parameter},
      {CXCursor_VarDecl, variable},       {CXCursor_TypedefDecl, type_alias},
      {CXCursor_FieldDecl, field},        {CXCursor_CompoundStmt, block},
      {CXCursor_DeclStmt, declaration},   {CXCursor_IfStmt, branch},
      {CXCursor_ForStmt, for_loop},       {CXCursor_WhileStmt, while_loop},
      {CXCursor_DoStmt, do_loop},         {CXCursor_SwitchStmt, selection},
      {CXCursor_CaseStmt, label},         {CXCursor_DefaultStmt, label},
      {CXCursor_LabelStmt, label},        {CXCursor_ReturnStmt, exit},
      {CXCursor_CallExpr, call},          {CXCursor_DeclRefExpr, reference},
      {CXCursor_UnaryOperator, unary},    {CXCursor_BinaryOperator, binary},
      {CXCursor_CStyleCastExpr, cast},    {CXCursor_CompoundAssignOperator, assignment},
      {CXCursor_ParenExpr, parentheses},  {CXCursor_ConditionalOperator, conditional},
      {CXCursor_IntegerLiteral, literal}, {CXCursor_FloatingLiteral, literal},
      {CXCursor_InitListExpr, list},      {CXCursor_ArraySubscriptExpr, subscript}};
  if (const auto found = kinds.find(kind); found != kinds.end()) return found->second;
  return libclang()->isExpression(kind) != 0 ? other_expression : other;
}

void describe_node_type(const Libclang& clang, CXType type, Node& node) {
  static const std::map<CXTypeKind, std::string> names{
      {CXType_Bool, "bool"},    {CXType_Char_S, "char"},   {CXType_SChar, "char"}, {CXType_UChar, "uchar"},
      {CXType_Short, "short"},  {CXType_UShort, "ushort"}, {CXType_Int, "int"},    {CXType_UInt, "uint"},
      {CXType_Long, "long"},    {CXType_ULong, "ulong"},   {CXType_Half, "half"},  {CXType_Float, "float"},
      {CXType_Double, "double"}};
  type = clang.getCanonicalType(type);
  if (type.kind == CXType_Record || type.kind == CXType_ConstantArray) node.type_class = TypeClass::aggregate;
  node.is_vector = type.kind == CXType_ExtVector;
  const auto name = names.find((node.is_vector ? clang.getCanonicalType(clang.getElementType(type)) : type).kind);
  if (name == names.end()) return;
  node.type_class = is_one_of(name->second, {"half", "float", "double"}) ? TypeClass::floating : TypeClass::integer;
  node.type = name->second + (node.is_vector ? std::to_string(clang.getNumElements(type)) : "");
}

class TreeBuilder {
 public:
  TreeBuilder(const ParsedSource& parsed, Syntax& syntax) : parsed_(parsed), syntax_(syntax) {}

  void build() {
    descend(parsed_.root(), no_node);
    std::vector<Node>& nodes = syntax_.nodes;
    for (size_t index = nodes.size(); index-- > 0;) complete(nodes[index]);
    for (const auto& [reference, name] : references_) {
      const auto found = declared_.find(name);
      if (found == declared_.end()) continue;
      nodes[reference].declaration = found->second;
      nodes[found->second].uses.push_back(reference);
    }
  }

 private:
  /// Libclang visits by recursion, and a chain of operators is as deep as it is long.
  static constexpr size_t deepest = 2000;

  /// The first token at or after the place; nothing if that is in another file.
  std::optional<size_t> token_at(CXSourceLocation location) const {
    const std::optional<size_t> offset = parsed_.offset_of(location);
    if (!offset) return std::nullopt;
    return std::ranges::lower_bound(syntax_.tokens, *offset, {}, &Token::offset) - syntax_.tokens.begin();
  }

  void descend(CXCursor cursor, size_t parent) {
    if (depth_ == deepest) return;
    std::pair<TreeBuilder*, size_t> context{this, parent};
    const auto visit = [](CXCursor child, CXCursor, CXClientData data) {
      const auto& [builder, index] = *static_cast<decltype(context)*>(data);
      builder->add(child, index);
      return CXChildVisit_Continue;
    };
    ++depth_;
    clang_.visitChildren(cursor, visit, &context);
    --depth_;
  }

  void add(CXCursor cursor, size_t parent) {
    if ((cursor.kind >= CXCursor_FirstRef && cursor.kind <= CXCursor_LastRef) || cursor.kind >= CXCursor_FirstAttr)
      return;
    const CXSourceRange extent = clang_.getCursorExtent(cursor);
    const auto begin = token_at(clang_.getRangeStart(extent));
    const auto end = token_at(clang_.getRangeEnd(extent));
    if (!begin || !end || *begin >= *end) return;
    // What a pragma applies to is wrapped in a statement that starts inside the pragma.
    if (cursor.kind == CXCursor_UnexposedStmt) return descend(cursor, parent);
    std::vector<Node>& nodes = syntax_.nodes;
    Node node{.kind = node_kind(cursor.kind), .begin = *begin, .end = *end, .parent = parent};
    size_t index = nodes.size();
    const bool repeats_parent = parent != no_node && node.is_expression() && nodes[parent].is_expression() &&
                                nodes[parent].begin == node.begin && nodes[parent].end == node.end;
    if (repeats_parent && !is_conversion_[parent]) return descend(cursor, parent);
    // A macro of the compiler's own has parts that the source does not spell.
    const bool is_macro = node.is_expression() && syntax_.tokens[node.begin].kind == TokenKind::word &&
                          (node.kind == NodeKind::parentheses || node.kind == NodeKind::cast);
    if (is_macro) node.kind = NodeKind::other_expression;
    describe_node_type(clang_, clang_.getCursorType(cursor), node);
    if (repeats_parent) {
      index = parent;
      node.parent = nodes[parent].parent;
    } else {
      if (parent != no_node) nodes[parent].children.push_back(index);
      nodes.emplace_back();
      is_conversion_.push_back(false);
    }
    is_conversion_[index] = cursor.kind == CXCursor_UnexposedExpr;
    if (node.is_any(
            {NodeKind::function, NodeKind::parameter, NodeKind::variable, NodeKind::type_alias, NodeKind::field})) {
      node.name = std::min(token_at(clang_.getCursorLocation(cursor)).value_or(node.begin), node.end - 1);
      declared_[node.name] = index;
    } else if (node.kind == NodeKind::reference) {
      const CXCursor definition = clang_.getCursorDefinition(cursor);
      if (const auto name = token_at(clang_.getCursorLocation(definition))) references_.emplace_back(index, *name);
    }
    nodes[index] = std::move(node);
    descend(cursor, index);
  }

  /// Its children are complete already, but for being statements.
  void complete(Node& node) {
    const Tokens& tokens = syntax_.tokens;
    const size_t count = node.children.size();
    const bool has_operator = node.kind == NodeKind::binary || node.kind == NodeKind::assignment;
    if (has_operator && (count != 2 || syntax_.operator_of(node) + 1 != syntax_.child(node, 1).begin)) {
      node.kind = NodeKind::other_expression;
    } else if (has_operator && tokens[syntax_.operator_of(node)] == "=") {
      node.kind = NodeKind::assignment;
    }
    if (node.kind != NodeKind::block && !node.is_control()) return;
    for (size_t index = 0; index < count; ++index) {
      Node& part = syntax_.nodes[node.children[index]];
      part.is_statement = node.kind == NodeKind::block     ? true
                          : node.kind == NodeKind::branch  ? index > 0
                          : node.kind == NodeKind::do_loop ? index == 0
                                                           : index + 1 == count;
      const bool ends_in_statement = part.is_any({NodeKind::block, NodeKind::declaration}) ||
                                     (part.is_control() && part.kind != NodeKind::do_loop);
      if (part.is_statement && !ends_in_statement && tokens[part.end - 1] != ";") {
        part.is_statement = part.end < tokens.size() && tokens[part.end] == ";";
        part.end += part.is_statement ? 1 : 0;
      }
      node.end = std::max(node.end, part.end);
    }
  }

  const Libclang& clang_ = *libclang();
  const ParsedSource& parsed_;
  Syntax& syntax_;
  size_t depth_ = 0;
  std::vector<bool> is_conversion_;
  std::map<size_t, size_t> declared_;                  ///< Nodes, by the token of their name.
  std::vector<std::pair<size_t, size_t>> references_;  ///< Nodes, with the token that declares what they name.
};

}  // namespace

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

std::optional<Syntax> parse_syntax(const std::string& text, const std::string& build_options) {
  if (libclang() == nullptr) return std::nullopt;
  std::optional<Syntax> best;
  // Without -cl-std a driver may take more than OpenCL C 1.2, and sources rely on that.
  for (const char* standard : {"", "-cl-std=CL2.0 "}) {
    const ParsedSource parsed(text, standard + build_options);
    Syntax syntax{tokenise(text), {}, parsed.diagnostics(), !parsed.is_parsed() || !parsed.errors().empty()};
    if (best && syntax.has_errors) break;
    if (parsed.is_parsed()) TreeBuilder(parsed, syntax).build();
    best = std::move(syntax);
    if (!best->has_errors || !language_standard(build_options).empty()) break;
  }
  return best;
}

}  // namespace clr
