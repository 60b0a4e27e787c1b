// Statements.

#include "replay/instrument/rewriter.hpp"

namespace clr {
namespace {

/// Where the pragmas and attributes start that stand before a statement and belong to it.
size_t lead_of(const Tokens& tokens, size_t earliest, size_t begin) {
  for (size_t at = earliest; at < begin; ++at) {
    if (tokens[at].kind == TokenKind::directive || tokens[at] == "__attribute__") return at;
  }
  return begin;
}

}  // namespace

Rewriter::Text Rewriter::statement(const Node& node) {
  if (node.is_expression()) return value(node) + (node.is_statement ? ";\n" : "");
  if (node.kind == NodeKind::declaration) return declaration(node);
  if (node.kind == NodeKind::block) return "{\n" + statements(node.children, node.begin + 1, node.end - 1) + "}\n";
  if (node.is_control()) return control(node);
  if (jump_target(*syntax_, node) != nullptr) return jump(node);
  if (node.form == NodeForm::assembly) return assembly(node);
  return tokens(node.begin, node.end);
}

// Beside a barrier, each run of statements without one is a stage. A label starts a new run.
Rewriter::Text Rewriter::statements(Nodes list, size_t begin, size_t end) {
  Text text;
  size_t at = begin;
  while (!list.empty()) {
    const Node& first = syntax_->nodes[list[0]];
    size_t length = 1;
    if (graph_.gathers(*syntax_->parent(first)) && !graph_.gathers(first)) {
      const auto ends_run = [&](size_t index) {
        return graph_.gathers(syntax_->nodes[index]) || syntax_->nodes[index].kind == NodeKind::label;
      };
      length = std::find_if(list.begin() + 1, list.end(), ends_run) - list.begin();
      text += staged(list.first(length), at);
    } else {
      text += tokens(at, first.begin);
      text += statement(first);
    }
    at = syntax_->nodes[list[length - 1]].end;
    list = list.subspan(length);
  }
  return text + tokens(at, end);
}

Rewriter::Text Rewriter::loop_condition(const Node& loop, const Node* condition) {
  const Text test = condition != nullptr ? "(" + decision(loop) + ")" : "1";
  if (condition != nullptr && condition->constant == 0) return test;
  if (graph_.gathers(loop)) {
    const Node& body = loop.kind == NodeKind::do_loop ? syntax_->child(loop, 0) : syntax_->nodes[loop.children.back()];
    return formatted("({}, clr_is_followed_on(clr)) && {}", rejoin(body), test);
  }
  const auto reads_memory = [&](const Node& part) {
    return part.kind == NodeKind::call || (is_lvalue(part) && part.kind != NodeKind::reference);
  };
  const bool is_counted = loop.kind == NodeKind::for_loop && condition != nullptr && !condition->constant &&
                          !syntax_->contains(*condition, reads_memory);
  return is_counted ? test : test + " && clr_goes_on(clr)";
}

// Every statement inside gets braces, so that it may become several.
Rewriter::Text Rewriter::control(const Node& node) {
  const Tokens& all = syntax_->tokens;
  const Node* condition = syntax_->condition(node);
  // Where a for loop's absent condition would be.
  size_t gap = no_node;
  if (node.kind == NodeKind::for_loop && condition == nullptr) {
    for (gap = closing_bracket(all, node.begin + 1); all[gap] != ";";) --gap;
  }
  Text text;
  size_t at = node.begin;
  const auto copy_up_to = [&](size_t end) {
    if (gap >= at && gap < end) {
      text += tokens(at, gap) + loop_condition(node, nullptr);
      at = gap;
    }
    text += tokens(at, end);
  };
  for (const size_t& index : node.children) {
    const Node& child = syntax_->nodes[index];
    const size_t lead = child.is_statement ? lead_of(all, at, child.begin) : child.begin;
    copy_up_to(lead);
    if (child.is_statement) {
      const bool needs_braces = child.kind != NodeKind::block && node.kind != NodeKind::label;
      const Text inside = statements({&index, 1}, lead, child.end);
      text += needs_braces || (child.kind == NodeKind::block && !graph_.gathers(child) && graph_.gathers(node))
                  ? "{\n" + inside + "}\n"
                  : inside;
    } else if (&child == condition) {
      text += node.is_loop() ? loop_condition(node, condition) : decision(node);
    } else {
      text += node.kind == NodeKind::label ? plain(child) : statement(child);
    }
    at = child.end;
  }
  copy_up_to(node.end);
  return graph_.gathers(node) && node.kind != NodeKind::label ? text + rejoin(node) + ";\n" : text;
}

Rewriter::Text Rewriter::result_of(const Node& exit) {
  if (exit.children.empty()) return "";
  const Node& result = syntax_->child(exit, 0);
  const Type& type = syntax_->types[result.converted_type];
  if (type.kind != TypeKind::pointer && !is_pointer(result)) return value(result);
  if (type.is_number() || type.kind == TypeKind::boolean) return value(result);
  return bound(result, syntax_->element_of(type).space, "clr_result_span", companion_of(*function_->node));
}

Rewriter::Text Rewriter::exit(const Text& result) {
  if (function_->index == 0) return formatted("{{ {}; goto clr_end; }}\n", result);
  return formatted("{{ {}return {}; }}\n", graph_.gathers(*function_->node) ? rejoin(*function_->node) + "; " : "",
                   result);
}

Rewriter::Text Rewriter::jump(const Node& node) {
  const auto number = stage_ ? std::ranges::find(stage_->jumps, &node) - stage_->jumps.begin() : 0;
  if (!stage_ || number == std::ssize(stage_->jumps)) {
    if (node.kind != NodeKind::exit) return tokens(node.begin, node.end);
    // A barrier in the result comes before the ways join again.
    return graph_.gathers(node) && function_->index != 0 ? formatted("return {};\n", result_of(node))
                                                         : exit(result_of(node));
  }
  // Jumps that are written alike go to the same place, so the first of them stands for all.
  const auto is_alike = [&](const Node* other) {
    return other->kind == NodeKind::exit ? node.kind == NodeKind::exit
                                         : tokens(other->begin, other->end) == tokens(node.begin, node.end);
  };
  const auto first = std::ranges::find_if(stage_->jumps, is_alike) - stage_->jumps.begin();
  Text result = node.kind == NodeKind::exit ? result_of(node) : "";
  if (!result.empty() && syntax_->type_of(syntax_->child(node, 0)).size != 0)
    result = stage_->name + "_result = " + result;
  return formatted("{{ {0}; {1} = {2}; goto {1}_end; }}\n", result, stage_->name, first + 1);
}

// Assembly that has only values for operands cannot reach memory unseen.
Rewriter::Text Rewriter::assembly(const Node& node) {
  if (std::ranges::any_of(node.children, [&](size_t index) { return is_pointer(syntax_->nodes[index]); }))
    refuse(node, "inline assembly that is given a pointer");
  return spliced(node, [&](const Node& operand) {
    const std::string& constraint = syntax_->tokens[operand.begin - 2].text;
    if (!constraint.starts_with("\"=") && !constraint.starts_with("\"+")) return value(operand);
    return accessed(operand, {constraint[1] == '=' ? uint32_t{clr_write} : clr_read | clr_write});
  });
}

}  // namespace clr
