#include "replay/instrument/uniformity.hpp"

namespace clr {

const Node* jump_target(const Syntax& syntax, const Node& node) {
  const bool breaks = node.form == NodeForm::loop_break;
  const bool stays_in_function = breaks || node.form == NodeForm::loop_continue;
  if (!stays_in_function && node.form != NodeForm::jump && node.kind != NodeKind::exit) return nullptr;
  const Node* above = &node;
  while (above->parent != no_node) {
    above = syntax.parent(*above);
    if ((stays_in_function && above->is_loop()) || (breaks && above->kind == NodeKind::selection)) break;
  }
  return above;
}

Uniformity::Uniformity(std::span<const Syntax* const> units, const CallGraph& graph) : units_(units), graph_(graph) {
  if (!graph.gathers(*graph.functions()[0].node)) return;
  for (size_t known = SIZE_MAX; known != varying_.size();) {
    known = varying_.size();
    for (const Function& function : graph.functions()) {
      if (graph.gathers(*function.node)) follow(function);
    }
  }
}

bool Uniformity::varies(const Syntax& syntax, const Node& expression) const {
  return syntax.contains(expression, [&](const Node& node) {
    if (node.kind == NodeKind::call) {
      const Role role = built_in(called_name(syntax, node)).role;
      const bool is_pure = role == Role::plain || role == Role::group_query || role == Role::conversion ||
                           role == Role::mul24 || role == Role::clamp;
      return graph_.callee(node) != nullptr || !is_pure;
    }
    if (const Node* referent = syntax.referent(node))
      return varying_.contains(referent) || syntax.type_of(*referent).space == AddressSpace::local;
    // What is loaded through a pointer may be changing, and is zero for a ghost.
    const bool may_load = node.kind == NodeKind::subscript || node.form == NodeForm::member ||
                          node.form == NodeForm::swizzle ||
                          (node.kind == NodeKind::unary && syntax.sign_of(node) == "*");
    return may_load && std::ranges::any_of(node.children, [&](size_t child) {
             return syntax.type_of(syntax.nodes[child]).kind == TypeKind::pointer;
           });
  });
}

bool Uniformity::is_reached_unevenly(const Syntax& syntax, const Node& node, const Node& outermost) const {
  for (const Node* inner = &node; inner != &outermost && inner->parent != no_node; inner = syntax.parent(*inner)) {
    const Node& outer = *syntax.parent(*inner);
    const Node* condition = syntax.condition(outer);
    const bool is_governed = condition != nullptr && (condition != inner || outer.is_loop());
    if (varying_.contains(&outer) || (is_governed && varies(syntax, *condition))) return true;
  }
  return false;
}

void Uniformity::follow_use(const Syntax& syntax, const Node& use, const Function& function) {
  const Node* whole = &use;
  const Node* above = syntax.parent(use);
  const auto takes_part = [&] {
    const bool is_indexed = above->kind == NodeKind::subscript && syntax.type_of(*whole).kind != TypeKind::pointer;
    const bool is_selected = above->form != NodeForm::none && syntax.tokens[whole->end] == ".";
    return &syntax.child(*above, 0) == whole && (is_indexed || is_selected || above->kind == NodeKind::parentheses);
  };
  for (; takes_part(); above = syntax.parent(*above)) whole = above;
  const bool is_target = syntax.is_target(*whole);
  const bool gives_address = syntax.type_of(*whole).kind == TypeKind::array || above->form == NodeForm::assembly ||
                             (is_target && above->kind == NodeKind::unary && syntax.sign_of(*above) == "&");
  if (gives_address || (is_target && (varies(syntax, *above) || is_reached_unevenly(syntax, *above, *function.node))))
    varying_.insert(syntax.referent(use));
}

void Uniformity::follow(const Function& function) {
  const Syntax& syntax = *units_[function.unit];
  syntax.contains(*function.node, [&](const Node& node) {
    const Node* referent = syntax.referent(node);
    if (referent != nullptr && referent->parent != no_node && !varying_.contains(referent))
      follow_use(syntax, node, function);
    const Node* value = node.kind == NodeKind::variable ? syntax.initialiser(node) : nullptr;
    if (value != nullptr && varies(syntax, *value)) varying_.insert(&node);
    // Those who return are gone, so the others still agree.
    const Node* target = node.kind != NodeKind::exit ? jump_target(syntax, node) : nullptr;
    if (target != nullptr && is_reached_unevenly(syntax, node, *target)) varying_.insert(target);
    if (const Function* callee = graph_.callee(node); callee != nullptr && node.kind == NodeKind::call) {
      const std::vector<const Node*> parameters = units_[callee->unit]->parameters(*callee->node);
      for (size_t index = 0; index < parameters.size() && index + 1 < node.children.size(); ++index) {
        if (varies(syntax, syntax.child(node, index + 1))) varying_.insert(parameters[index]);
      }
    }
    return false;
  });
}

}  // namespace clr
