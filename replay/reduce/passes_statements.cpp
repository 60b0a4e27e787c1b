// Fewer statements and blocks, and fewer functions.

#include "replay/reduce/source_edit.hpp"
#include "replay/source/data_flow.hpp"

namespace clr {
namespace {

/// A block that is the body of a branch or loop is not a level of its own.
size_t depth_of_statement(const Syntax& syntax, const Node& statement) {
  size_t depth = 0;
  for (const Node* above = syntax.parent(statement); above != nullptr; above = syntax.parent(*above)) {
    const Node* holder = syntax.parent(*above);
    if (above->is_statement && (above->kind != NodeKind::block || holder->kind == NodeKind::block)) ++depth;
  }
  return depth;
}

bool is_in_block(const Syntax& syntax, const Node& node) {
  return node.is_statement && syntax.parent(node)->kind == NodeKind::block;
}

/// The statement's tokens, with the pragma that applies to it.
size_t start_with_pragma(const Syntax& syntax, const Node& statement) {
  const bool has_pragma = statement.is_loop() && syntax.tokens[statement.begin - 1].kind == TokenKind::directive;
  return has_pragma ? statement.begin - 1 : statement.begin;
}

void add_unwrappings(const Syntax& syntax, const Node& node, SourceEdits& edits) {
  const auto replace_by = [&](const Node& part, Tokens lead = {}) {
    const bool loses_braces = part.kind == NodeKind::block && lead.empty() && is_in_block(syntax, node);
    const Tokens rest = loses_braces ? syntax.slice(part.begin + 1, part.end - 1) : syntax.slice(part.begin, part.end);
    const bool needs_braces = !lead.empty();
    if (needs_braces) lead.insert(lead.begin(), {.text = "{", .spaced = true});
    lead.insert(lead.end(), rest.begin(), rest.end());
    if (needs_braces) lead.push_back({.text = "}", .spaced = true});
    edits.push_back({{{start_with_pragma(syntax, node), node.end, std::move(lead)}}});
  };
  const size_t count = node.children.size();
  if (count == 0 || !node.is_statement) return;
  const Node& first = syntax.child(node, 0);
  const Node& last = syntax.child(node, count - 1);
  if (node.kind == NodeKind::branch && count == 3) {
    edits.push_back({{{syntax.child(node, 1).end, node.end}}});
    replace_by(syntax.child(node, 1));
    replace_by(last);
  } else if (node.kind == NodeKind::for_loop && first.kind == NodeKind::declaration) {
    replace_by(last);
    replace_by(last, syntax.slice(first.begin, first.end));
  } else if (node.is_control()) {
    replace_by(node.kind == NodeKind::do_loop ? first : last);
  }
}

/// The tokens [begin, end) of a function, with each use of a parameter replaced as `values` says.
Tokens with_values(const Syntax& syntax, size_t begin, size_t end, const std::map<const Node*, Tokens>& values) {
  std::map<size_t, const Tokens*> uses;
  for (const auto& [parameter, value] : values) {
    for (const size_t use : parameter->uses) uses[syntax.nodes[use].begin] = &value;
  }
  Tokens tokens;
  for (size_t at = begin; at < end; ++at) {
    const size_t first = tokens.size();
    if (uses.contains(at)) {
      tokens.insert(tokens.end(), uses[at]->begin(), uses[at]->end());
    } else {
      tokens.push_back(syntax.tokens[at]);
    }
    tokens[first].spaced = syntax.tokens[at].spaced;
  }
  return tokens;
}

/// What stands for a call, once the function's own tokens stand there. Arguments are put where the parameters were
/// used, which is near enough for a candidate.
std::optional<Splice> inlined_call(const Syntax& syntax, const Node& function, const Node& call) {
  const std::vector<const Node*> parameters = syntax.parameters(function);
  if (call.kind != NodeKind::call || call.children.size() != parameters.size() + 1 || call.is_within(function))
    return std::nullopt;
  std::map<const Node*, Tokens> values;
  for (size_t index = 0; index < parameters.size(); ++index)
    values[parameters[index]] = as_operand(syntax, syntax.child(call, index + 1));
  const Node& body = *syntax.body(function);
  if (call.is_statement && std::ranges::count(syntax.slice(body.begin, body.end), "return", &Token::text) == 0)
    return Splice{call.begin, call.end, with_values(syntax, body.begin, body.end, values)};
  if (body.children.empty()) return std::nullopt;
  const Node& last = syntax.nodes[body.children.back()];
  if (last.kind != NodeKind::exit || last.children.empty()) return std::nullopt;
  Tokens result = with_values(syntax, last.begin, last.end, values);
  result.front() = {TokenKind::punctuator, "("};
  result.back() = {TokenKind::punctuator, ")"};
  if (body.children.size() == 1) return Splice{call.begin, call.expression_end(), std::move(result)};
  // The statements before the return go before the caller's.
  const Node* statement = &call;
  while (statement != nullptr && !is_in_block(syntax, *statement)) statement = syntax.parent(*statement);
  if (statement == nullptr) return std::nullopt;
  Tokens tokens = with_values(syntax, body.begin + 1, last.begin, values);
  for (const Tokens& part : {syntax.slice(statement->begin, call.begin), result})
    tokens.insert(tokens.end(), part.begin(), part.end());
  return Splice{statement->begin, call.expression_end(), std::move(tokens)};
}

}  // namespace

size_t statement_depths(const TestCase& test) {
  size_t depths = 0;
  for (const Id program : test.editable) {
    const std::optional<Syntax> syntax = parse_syntax(test.source(program), test.build_options(program));
    if (!syntax) continue;
    for (const Node& node : syntax->nodes)
      depths = node.is_statement ? std::max(depths, depth_of_statement(*syntax, node) + 1) : depths;
  }
  return depths;
}

Pass drop_statements(size_t depth, Batching batching) {
  const auto find = [depth](const Syntax& syntax, const Node& node, SourceEdits& edits) {
    if (!node.is_statement || node.kind == NodeKind::declaration || depth_of_statement(syntax, node) != depth) return;
    const bool in_block = is_in_block(syntax, node);
    if (in_block || node.kind != NodeKind::block)
      edits.push_back({{{start_with_pragma(syntax, node), node.end, tokenise(in_block ? "" : ";")}}});
  };
  // From the end, since a statement is needed by later ones.
  return node_pass("dropping statements", find, NodeOrder::backwards, batching);
}

// What may carry the wrong value to the output stays: calls, stores through pointers, and the statement itself.
Pass drop_apart_from(const std::string& statement) {
  const auto find = [wanted = tokenise(statement)](const EditedSource& source, SourceEdits& edits) {
    const Syntax& syntax = source.syntax;
    std::vector<const Node*> candidates;
    for (const Node& node : syntax.nodes) {
      if (node.kind == NodeKind::variable || (node.is_statement && node.is_expression())) candidates.push_back(&node);
    }
    const auto found = std::search(syntax.tokens.begin(), syntax.tokens.end(), wanted.begin(), wanted.end(),
                                   [](const Token& one, const Token& other) { return one.text == other.text; });
    if (found == syntax.tokens.end()) return;
    const auto at = static_cast<size_t>(found - syntax.tokens.begin());
    std::set<const Node*> kept;
    for (const Node& node : syntax.nodes) {
      if (node.begin > at || at >= node.end) continue;
      const Node* start = node.is_control()                           ? syntax.condition(node)
                          : std::ranges::count(candidates, &node) > 0 ? &node
                                                                      : nullptr;
      if (start == nullptr) continue;
      kept.insert(start);
      for (const Node* each : feeding(syntax, *start, candidates)) {
        if (each->begin < at) kept.insert(each);
      }
    }
    for (const Node* node : candidates) {
      const Node* target =
          node->kind == NodeKind::assignment ? variable_behind(syntax, syntax.child(*node, 0)) : nullptr;
      if (target != nullptr && !target->type.empty() && !kept.contains(node))
        edits.push_back({{{node->begin, node->end, tokenise(is_in_block(syntax, *node) ? "" : ";")}}});
    }
    std::ranges::reverse(edits);
  };
  return source_pass("dropping what the wrong statement does not depend on", find, Batching::in_bulk);
}

Pass unwrap_statements() {
  const auto find = [](const EditedSource& source, SourceEdits& edits) {
    for (const Node& node : source.syntax.nodes) add_unwrappings(source.syntax, node, edits);
  };
  return source_pass("unwrapping branches and loops", find, Batching::singly);
}

Pass inline_functions() {
  const auto find = [](const EditedSource& source, SourceEdits& edits) {
    const Syntax& syntax = source.syntax;
    for (const Node& function : syntax.nodes) {
      if (function.kind != NodeKind::function || syntax.body(function) == nullptr || function.uses.empty() ||
          source.kernels.contains(syntax.name_of(function)))
        continue;
      SourceEdit edit{{{function.begin, function.end}}};
      for (const size_t use : function.uses) {
        if (auto splice = inlined_call(syntax, function, *syntax.parent(syntax.nodes[use])))
          edit.splices.push_back(std::move(*splice));
      }
      if (edit.splices.size() == function.uses.size() + 1) edits.push_back(std::move(edit));
    }
  };
  return source_pass("inlining functions", find, Batching::singly);
}

}  // namespace clr
