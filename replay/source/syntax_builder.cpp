// Turns what libclang has parsed into a Syntax.

#include <map>

#include "replay/source/libclang.hpp"
#include "replay/source/syntax.hpp"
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

NodeForm node_form(CXCursorKind kind) {
  using enum NodeForm;
  static const std::map<CXCursorKind, NodeForm> forms{
      {CXCursor_MemberRefExpr, member}, {CXCursor_UnaryExpr, unevaluated},
      {CXCursor_StringLiteral, string}, {CXCursor_CompoundLiteralExpr, compound_literal},
      {CXCursor_BreakStmt, loop_break}, {CXCursor_ContinueStmt, loop_continue},
      {CXCursor_GotoStmt, jump},        {CXCursor_GCCAsmStmt, assembly}};
  const auto found = forms.find(kind);
  return found != forms.end() ? found->second : none;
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
  TreeBuilder(const ParsedSource& parsed, Syntax& syntax, const SyntaxOptions& options)
      : parsed_(parsed), syntax_(syntax) {
    if (options.with_types) types_.emplace(syntax.types);
  }

  void build() {
    descend(parsed_.root(), no_node);
    std::vector<Node>& nodes = syntax_.nodes;
    for (size_t index = nodes.size(); index-- > 0;) complete(nodes[index]);
    for (const auto& [reference, name] : references_) {
      const auto found = declared_.find(name);
      if (found == declared_.end()) continue;
      nodes[reference].declaration = found->second;
      if (nodes[reference].kind == NodeKind::reference) nodes[found->second].uses.push_back(reference);
    }
    if (types_) settle_types();
    for (size_t index = 0; index < parsed_.errors().size(); ++index) {
      const std::optional<size_t> offset = parsed_.error_offsets()[index];
      syntax_.errors.emplace_back(offset ? token_at(*offset) : no_node, parsed_.errors()[index]);
    }
  }

 private:
  /// Libclang visits by recursion, and a chain of operators is as deep as it is long.
  static constexpr size_t deepest = 2000;

  size_t token_at(size_t offset) const {
    return std::ranges::lower_bound(syntax_.tokens, offset, {}, &Token::offset) - syntax_.tokens.begin();
  }

  /// The first token at or after the place; nothing if that is in another file.
  std::optional<size_t> token_at(CXSourceLocation location) const {
    const std::optional<size_t> offset = parsed_.offset_of(location);
    return offset ? std::optional(token_at(*offset)) : std::nullopt;
  }

  void descend(CXCursor cursor, size_t parent) {
    if (depth_ == deepest) {
      syntax_.errors.emplace_back(syntax_.nodes[parent].begin, "an expression is nested too deeply");
      return;
    }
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

  /// Clang ends (float4)(x), and whatever ends with it, before the last parenthesis.
  size_t balanced_end(const Node& node) const {
    const Tokens& tokens = syntax_.tokens;
    size_t end = node.end;
    if (end == tokens.size() || tokens[end] != ")") return end;
    const std::span<const Token> own(&tokens[node.begin], end - node.begin);
    auto open = std::ranges::count(own, "(", &Token::text) - std::ranges::count(own, ")", &Token::text);
    for (; open > 0 && end < tokens.size() && tokens[end] == ")"; --open) ++end;
    return end;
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
    if (node.is_expression() || node.kind == NodeKind::variable) node.end = balanced_end(node);
    size_t index = nodes.size();
    const bool repeats_parent = parent != no_node && node.is_expression() && nodes[parent].is_expression() &&
                                nodes[parent].begin == node.begin && nodes[parent].end == node.end;
    if (repeats_parent && !is_conversion_[parent]) return descend(cursor, parent);
    // A macro of the compiler's own has parts that the source does not spell.
    const bool is_macro = node.is_expression() && syntax_.tokens[node.begin].kind == TokenKind::word &&
                          (node.kind == NodeKind::parentheses || node.kind == NodeKind::cast);
    if (is_macro) node.kind = NodeKind::other_expression;
    describe_node_type(clang_, clang_.getCursorType(cursor), node);
    node.form = node_form(cursor.kind);
    if (types_) add_types(cursor, node, repeats_parent ? &nodes[parent] : nullptr);
    // The type of as_uint(x) is not that of the parentheses inside the macro.
    if (is_macro && repeats_parent) node.own_type = node.converted_type;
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
    }
    if (node.is_any({NodeKind::reference, NodeKind::function})) {
      CXCursor definition = clang_.getCursorDefinition(cursor);
      // A variable at program scope has none unless it has an initialiser.
      if (const CXCursor declared = clang_.getCursorReferenced(cursor);
          definition.kind != CXCursor_VarDecl && declared.kind == CXCursor_VarDecl)
        definition = declared;
      if (const auto name = token_at(clang_.getCursorLocation(definition))) references_.emplace_back(index, *name);
    }
    nodes[index] = std::move(node);
    descend(cursor, index);
  }

  /// `conversion` is the node that this one replaces.
  void add_types(CXCursor cursor, Node& node, const Node* conversion) {
    node.own_type = types_->index_of(clang_.getCursorType(cursor));
    node.converted_type = conversion != nullptr ? conversion->converted_type : node.own_type;
    if (conversion != nullptr) node.constant = conversion->constant;
    const Type& type = syntax_.type_of(node);
    if (node.constant || !node.is_expression() || type.kind != TypeKind::integer || type.is_vector()) return;
    CXEvalResult result = clang_.Cursor_Evaluate(cursor);
    if (result == nullptr) return;
    if (clang_.EvalResult_getKind(result) == CXEval_Int) node.constant = clang_.EvalResult_getAsLongLong(result);
    clang_.EvalResult_dispose(result);
  }

  /// Libclang gives a parameter that is declared as an array the type of an array, and so too whatever is computed
  /// from it.
  bool is_really_an_array(const Node& node) const {
    using enum NodeKind;
    const Node* referent = syntax_.referent(node);
    if (node.kind == reference) return referent == nullptr || referent->kind == variable;
    if (node.kind == unary) return syntax_.sign_of(node) == "*";
    if (node.kind == parentheses) return syntax_.type_of(syntax_.bare(node)).kind == TypeKind::array;
    return !node.is_any({parameter, binary, assignment, conditional, cast, call});
  }

  void settle_types() {
    std::vector<bool> does_something(syntax_.nodes.size());
    for (size_t index = syntax_.nodes.size(); index-- > 0;) {
      using enum NodeKind;
      Node& node = syntax_.nodes[index];
      if (syntax_.type_of(node).kind == TypeKind::array && !is_really_an_array(node))
        node.own_type = types_->decayed(node.own_type);
      if (node.form == NodeForm::unevaluated) continue;
      const bool has_effect = node.kind == unary && is_one_of(syntax_.sign_of(node).text, {"++", "--", "*"});
      if (!does_something[index] && !has_effect && !node.is_any({call, assignment, subscript})) continue;
      node.constant.reset();
      if (node.parent != no_node) does_something[node.parent] = true;
    }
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
    const bool selects = node.kind == NodeKind::other_expression && node.form == NodeForm::none && count == 1 &&
                         syntax_.child(node, 0).end + 2 == node.end &&
                         is_one_of(tokens[node.end - 2].text, {".", "->"});
    if (selects) node.form = NodeForm::swizzle;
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
  std::optional<TypeTable> types_;
  size_t depth_ = 0;
  std::vector<bool> is_conversion_;
  std::map<size_t, size_t> declared_;                  ///< Nodes, by the token of their name.
  std::vector<std::pair<size_t, size_t>> references_;  ///< Nodes, with the token that declares what they name.
};

}  // namespace

std::optional<Syntax> parse_syntax(const std::string& text, const std::string& build_options,
                                   const SyntaxOptions& options) {
  if (libclang() == nullptr) return std::nullopt;
  std::optional<Syntax> best;
  // Without -cl-std a driver may take more than OpenCL C 1.2, and sources rely on that.
  for (const char* standard : {"", "-cl-std=CL2.0 "}) {
    const ParsedSource parsed(text, standard + build_options, options.address_bits);
    Syntax syntax{tokenise(text), {}, parsed.diagnostics(), !parsed.is_parsed() || !parsed.errors().empty()};
    if (best && (!parsed.is_parsed() ||
                 (options.with_types ? parsed.errors().size() >= best->errors.size() : syntax.has_errors)))
      break;
    if (parsed.is_parsed()) TreeBuilder(parsed, syntax, options).build();
    best = std::move(syntax);
    if (!best->has_errors || !language_standard(build_options).empty()) break;
  }
  return best;
}

}  // namespace clr
