#include "replay/source/data_flow.hpp"

#include <map>

namespace clr {

const Node* variable_behind(const Syntax& syntax, const Node& lvalue) {
  const Node* at = &lvalue;
  if (at->is_any({NodeKind::variable, NodeKind::parameter})) return at;
  while (!at->children.empty()) at = &syntax.child(*at, at->kind == NodeKind::cast ? at->children.size() - 1 : 0);
  return syntax.referent(*at);
}

VariableUses::VariableUses(const Syntax& syntax, const Node& node) {
  syntax.contains(node, [&](const Node& part) {
    const Node* referent = syntax.referent(part);
    if (referent != nullptr && referent->kind != NodeKind::function) named.insert(referent);
    if (part.kind == NodeKind::variable || (part.is_expression() && syntax.is_target(part)))
      changed.insert(variable_behind(syntax, part));
    const Node* above = syntax.parent(part);
    // A number cannot be changed through an argument.
    if (above != nullptr && above->kind == NodeKind::call && part.type.empty())
      changed.insert(variable_behind(syntax, part));
    return false;
  });
}

bool VariableUses::changes_any(const std::set<const Node*>& variables) const {
  return std::ranges::any_of(changed, [&](const Node* variable) { return variables.contains(variable); });
}

std::set<const Node*> feeding(const Syntax& syntax, const Node& start, const std::vector<const Node*>& candidates) {
  std::map<const Node*, VariableUses> left;
  for (const Node* candidate : candidates) left.try_emplace(candidate, syntax, *candidate);
  std::set<const Node*> needed = VariableUses(syntax, start).named;
  std::set<const Node*> found;
  const auto feeds = [&](const auto& entry) {
    if (!entry.second.changes_any(needed)) return false;
    needed.insert(entry.second.named.begin(), entry.second.named.end());
    return found.insert(entry.first).second;
  };
  while (std::erase_if(left, feeds) > 0) continue;
  return found;
}

}  // namespace clr
