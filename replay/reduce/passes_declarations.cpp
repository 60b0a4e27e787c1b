// Fewer functions, types, parameters and variables.

#include <utility>

#include "replay/reduce/source_edit.hpp"

namespace clr {
namespace {

/// A function, declaration or directive at the top level.
struct TopLevelItem {
  size_t begin = 0;
  size_t end = 0;
  std::set<std::string> names;
};

/// The names that an item without a body declares: those of its variables, types, tags and enumerators.
void add_declared_names(const Tokens& tokens, TopLevelItem& item) {
  bool in_enum = false;
  for (size_t at = item.begin; at + 2 < item.end; ++at) {
    const std::string& word = tokens[at].text;
    in_enum |= word == "enum";
    const bool is_tag = is_one_of(word, {"struct", "union", "enum"}) && is_one_of(tokens[at + 2].text, {"{", ";"});
    if (tokens[at + 1].kind == TokenKind::word && (is_tag || (in_enum && is_one_of(word, {"{", ","}))))
      item.names.insert(tokens[at + 1].text);
  }
}

std::vector<TopLevelItem> top_level_items(const Syntax& syntax) {
  const Tokens& tokens = syntax.tokens;
  std::set<size_t> function_ends;
  std::set<size_t> names;
  for (const Node& node : syntax.nodes) {
    if (node.parent != no_node || node.kind == NodeKind::other) continue;
    names.insert(node.name);
    if (node.kind == NodeKind::function && syntax.body(node) != nullptr) function_ends.insert(node.end);
  }
  std::vector<TopLevelItem> items;
  TopLevelItem item;
  for (size_t at = 0; at < tokens.size(); ++at) {
    if (names.contains(at)) item.names.insert(tokens[at].text);
    if (tokens[at] == "{") at = closing_bracket(tokens, at);
    const bool is_directive = tokens[at].kind == TokenKind::directive && at == item.begin;
    if (tokens[at] != ";" && !function_ends.contains(at + 1) && !is_directive) continue;
    item.end = at + 1;
    if (!function_ends.contains(item.end)) add_declared_names(tokens, item);
    items.push_back(std::exchange(item, {at + 1}));
  }
  return items;
}

std::vector<TopLevelItem> unreachable_items(const EditedSource& source) {
  std::vector<TopLevelItem> items = top_level_items(source.syntax);
  std::set<std::string> reached = source.kernels;
  const auto reach = [&](const TopLevelItem& item) {
    if (std::ranges::none_of(item.names, [&](const std::string& name) { return reached.contains(name); })) return false;
    for (size_t at = item.begin; at < item.end; ++at) reached.insert(source.syntax.tokens[at].text);
    return true;
  };
  // From the end, since what an item names stands before it.
  std::ranges::reverse(items);
  while (std::erase_if(items, reach) > 0) continue;
  return items;
}

bool is_local_variable(const Syntax& syntax, const Node& node) {
  return node.kind == NodeKind::variable && node.parent != no_node &&
         syntax.parent(node)->kind == NodeKind::declaration;
}

void add_unused_members(const Syntax& syntax, SourceEdits& edits) {
  std::map<std::string, size_t> mentions;
  for (const Token& token : syntax.tokens) ++mentions[token.text];
  for (auto node = syntax.nodes.rbegin(); node != syntax.nodes.rend(); ++node) {
    if (node->kind == NodeKind::declaration && node->is_statement) {
      const std::vector<const Node*> variables = syntax.variables(*node);
      if (std::ranges::all_of(variables, [](const Node* each) { return each->uses.empty(); })) {
        // Its variables come just before it in this order.
        edits.resize(edits.size() - variables.size());
        edits.push_back({{{node->begin, node->end}}});
      }
    } else if (is_local_variable(syntax, *node) && node->uses.empty()) {
      edits.push_back({{without_variable(syntax, *node)}});
    } else if (node->kind == NodeKind::field && mentions[syntax.name_of(*node)] == 1 &&
               syntax.tokens[node->end] == ";") {
      edits.push_back({{{node->begin, node->end + 1}}});
    }
  }
}

bool is_assigned(const Syntax& syntax, const Node& use) {
  const Node& assignment = *syntax.parent(use);
  return assignment.kind == NodeKind::assignment && assignment.is_statement && syntax.tokens[use.end] == "=";
}

/// With the variable's first assignment as its initialiser.
void add_declaration_where_assigned(const Syntax& syntax, const Node& variable, SourceEdits& edits) {
  const Node& use = syntax.nodes[variable.uses[0]];
  if (!is_assigned(syntax, use) || !syntax.is_target(use)) return;
  const Node& declaration = *syntax.parent(variable);
  Tokens type = syntax.slice(declaration.begin, declarator_of(syntax, *syntax.variables(declaration)[0]));
  const Tokens declarator = syntax.slice(declarator_of(syntax, variable), variable.name + 1);
  type.insert(type.end(), declarator.begin(), declarator.end());
  edits.push_back({{without_variable(syntax, variable), {use.begin, use.end, std::move(type)}}});
}

/// Each puts the value that a statement assigns in the place of the variable's next use.
void add_folded_assignments(const Syntax& syntax, const Node& variable, SourceEdits& edits) {
  for (const size_t use : variable.uses) {
    if (!is_assigned(syntax, syntax.nodes[use])) continue;
    const Node& assignment = *syntax.parent(syntax.nodes[use]);
    const auto next =
        std::ranges::find_if(variable.uses, [&](size_t other) { return syntax.nodes[other].begin >= assignment.end; });
    if (next == variable.uses.end() || syntax.is_target(syntax.nodes[*next])) continue;
    const size_t place = syntax.nodes[*next].begin;
    edits.push_back(
        {{{assignment.begin, assignment.end}, {place, place + 1, as_operand(syntax, syntax.child(assignment, 1))}}});
  }
}

void add_variable_replacements(const Syntax& syntax, const Node& variable, SourceEdits& edits) {
  const auto is_target = [&](size_t use) { return syntax.is_target(syntax.nodes[use]); };
  const Node* initialiser = syntax.initialiser(variable);
  const bool changes = std::ranges::any_of(variable.uses, is_target);
  const auto replace_uses = [&](const std::function<Tokens(const Node&)>& value_at) {
    SourceEdit& edit = edits.emplace_back(SourceEdit{{without_variable(syntax, variable)}});
    for (const size_t use : variable.uses)
      edit.splices.push_back({syntax.nodes[use].begin, syntax.nodes[use].begin + 1, value_at(syntax.nodes[use])});
  };
  if (!changes && !variable.type.empty()) replace_uses([&](const Node& use) { return constant_like(syntax, use, 0); });
  if (!changes && initialiser != nullptr && initialiser->kind != NodeKind::list)
    replace_uses([&](const Node&) { return as_operand(syntax, *initialiser); });
  if (variable.parent == no_node) return;
  add_declaration_where_assigned(syntax, variable, edits);
  // One variable can often do the work of two.
  constexpr size_t neighbours = 2;
  size_t found = 0;
  for (const Node* other = &variable;
       other->kind != NodeKind::function && other != syntax.nodes.data() && found < neighbours;) {
    --other;
    const bool is_visible =
        other->kind == NodeKind::parameter ||
        (is_local_variable(syntax, *other) && variable.is_within(*syntax.parent(*syntax.parent(*other))));
    if (!is_visible || other->type != variable.type || variable.type.empty()) continue;
    replace_uses([&](const Node&) { return syntax.slice(other->name, other->name + 1); });
    ++found;
  }
}

void add_alias_replacement(const Syntax& syntax, const Node& alias, SourceEdits& edits) {
  const Tokens meaning = syntax.slice(alias.begin + 1, alias.name);
  const auto is_word = [](const Token& token) { return token.kind == TokenKind::word; };
  if (alias.name + 1 != alias.end || meaning.empty() || !std::ranges::all_of(meaning, is_word)) return;
  SourceEdit& edit = edits.emplace_back(SourceEdit{{{alias.begin, alias.end + 1}}});
  for (size_t at = alias.end; at < syntax.tokens.size(); ++at) {
    if (syntax.tokens[at] == syntax.name_of(alias)) edit.splices.push_back({at, at + 1, meaning});
  }
}

}  // namespace

Pass drop_unreachable() {
  const auto find = [](const EditedSource& source, SourceEdits& edits) {
    if (source.is_linked) return;
    SourceEdit& edit = edits.emplace_back();
    for (const TopLevelItem& item : unreachable_items(source)) {
      if (source.syntax.tokens[item.begin].kind != TokenKind::directive) edit.splices.push_back({item.begin, item.end});
    }
  };
  return source_pass("dropping unused functions", find, Batching::singly);
}

Pass drop_unused_declarations() {
  const auto find = [](const EditedSource& source, SourceEdits& edits) {
    add_unused_members(source.syntax, edits);
    for (const TopLevelItem& item : unreachable_items(source)) edits.push_back({{{item.begin, item.end}}});
  };
  return source_pass("dropping unused declarations", find, Batching::in_bulk);
}

Pass drop_parameters() {
  const auto find = [](const EditedSource& source, SourceEdits& edits) {
    const Syntax& syntax = source.syntax;
    for (const Node& function : syntax.nodes) {
      if (function.kind != NodeKind::function || syntax.body(function) == nullptr) continue;
      const std::string& name = syntax.name_of(function);
      const std::vector<const Node*> parameters = syntax.parameters(function);
      for (size_t index = parameters.size(); index-- > 0;) {
        if (!parameters[index]->uses.empty()) continue;
        SourceEdit& edit = edits.emplace_back();
        const auto drop = [&](const Node& item) { edit.splices.push_back(without_item(syntax, item.begin, item.end)); };
        for (const Node& other : syntax.nodes) {
          if (other.kind == NodeKind::function && syntax.name_of(other) == name &&
              syntax.parameters(other).size() == parameters.size())
            drop(*syntax.parameters(other)[index]);
        }
        for (const size_t use : function.uses) {
          const Node& call = *syntax.parent(syntax.nodes[use]);
          if (call.kind == NodeKind::call && call.children.size() == parameters.size() + 1)
            drop(syntax.child(call, index + 1));
        }
        if (source.kernels.contains(name)) edit.dropped_argument = {name, static_cast<uint32_t>(index)};
      }
    }
  };
  return source_pass("dropping parameters", find, Batching::in_bulk);
}

Pass initialise_variables() {
  const auto find = [](const EditedSource& source, SourceEdits& edits) {
    const Syntax& syntax = source.syntax;
    SourceEdit& edit = edits.emplace_back();
    for (const Node& node : syntax.nodes) {
      if (!is_local_variable(syntax, node) || node.type_class == TypeClass::other ||
          syntax.initialiser(node) != nullptr)
        continue;
      const Node& declaration = *syntax.parent(node);
      const Tokens type = syntax.slice(declaration.begin, syntax.variables(declaration)[0]->name);
      const auto takes_none = [](const Token& word) { return is_one_of(word.text, {"local", "__local", "extern"}); };
      if (std::ranges::any_of(type, takes_none)) continue;
      edit.splices.push_back(
          {node.end, node.end, tokenise(node.type_class == TypeClass::aggregate ? " = {0}" : " = 0")});
    }
  };
  return source_pass("giving variables values", find, Batching::singly, EditAim::prepares);
}

Pass zero_initialisers() {
  const auto find = [](const Syntax& syntax, const Node& node, SourceEdits& edits) {
    const Node* value = node.kind == NodeKind::variable ? syntax.initialiser(node) : nullptr;
    if (value == nullptr || node.type_class == TypeClass::other) return;
    const Tokens zero = tokenise(node.type_class == TypeClass::aggregate ? "{0}" : "0");
    if (node.end - value->begin > zero.size()) edits.push_back({{{value->begin, node.end, zero}}});
  };
  return node_pass("zeroing initialisers", find, NodeOrder::backwards, Batching::in_bulk);
}

Pass replace_variables() {
  const auto find = [](const Syntax& syntax, const Node& node, SourceEdits& edits) {
    const bool is_variable =
        is_local_variable(syntax, node) || (node.kind == NodeKind::variable && node.parent == no_node);
    if (is_variable && !node.uses.empty()) add_variable_replacements(syntax, node, edits);
    if (is_variable || node.kind == NodeKind::parameter) add_folded_assignments(syntax, node, edits);
    if (node.kind == NodeKind::type_alias) add_alias_replacement(syntax, node, edits);
  };
  return node_pass("replacing variables", find, NodeOrder::backwards, Batching::singly);
}

Pass plainer_declarations() {
  const auto find = [](const EditedSource& source, SourceEdits& edits) {
    const Tokens& tokens = source.syntax.tokens;
    for (size_t at = 0; at + 1 < tokens.size(); ++at) {
      const std::string& word = tokens[at].text;
      if (is_one_of(word, {"const", "restrict", "__restrict", "__restrict__", "volatile", "inline", "__inline",
                           "private", "__private", "static"}) ||
          tokens[at].kind == TokenKind::directive) {
        edits.push_back({{{at, at + 1}}});
      } else if (word == "__attribute__") {
        edits.push_back({{{at, closing_bracket(tokens, at + 1) + 1}}});
      } else if (is_one_of(word, {"__kernel", "__global", "__local", "__constant", "__read_only", "__write_only"})) {
        edits.push_back({{{at, at + 1, tokenise(word.substr(2))}}});
      } else if (word == "unsigned" && is_one_of(tokens[at + 1].text, {"char", "short", "int", "long"})) {
        edits.push_back({{{at, at + 2, tokenise("u" + tokens[at + 1].text)}}});
      }
    }
  };
  return source_pass("dropping qualifiers", find, Batching::in_bulk);
}

Pass join_declarations() {
  const auto find = [](const Syntax& syntax, const Node& block, SourceEdits& edits) {
    const auto type_of = [&](const Node& declaration) {
      std::vector<std::string> words;
      const std::vector<const Node*> variables = syntax.variables(declaration);
      if (declaration.kind != NodeKind::declaration || variables.empty()) return words;
      for (const Token& token : syntax.slice(declaration.begin, declarator_of(syntax, *variables[0])))
        words.push_back(token.text);
      return words;
    };
    for (size_t index = 1; block.kind == NodeKind::block && index < block.children.size(); ++index) {
      const Node& second = syntax.child(block, index);
      const std::vector<std::string> type = type_of(second);
      if (!type.empty() && type == type_of(syntax.child(block, index - 1)))
        edits.push_back({{{second.begin - 1, second.begin + type.size(), tokenise(",")}}});
    }
  };
  return node_pass("joining declarations", find, NodeOrder::forwards, Batching::in_bulk);
}

}  // namespace clr
