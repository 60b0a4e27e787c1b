// Which statements can affect which, by the variables that they name. A pointer stands for what it points to.
#pragma once

#include "replay/source/syntax.hpp"

namespace clr {

/// The variable or parameter that an lvalue is part of, or is reached from. Null if there is none.
const Node* variable_behind(const Syntax& syntax, const Node& lvalue);

struct VariableUses {
  std::set<const Node*> named;
  std::set<const Node*> changed;  ///< Declared, assigned to, or passed on by address.

  VariableUses(const Syntax& syntax, const Node& node);
  bool changes_any(const std::set<const Node*>& variables) const;
};

/// Those of `candidates` that change a variable which `start` names, or which one of those names in turn.
std::set<const Node*> feeding(const Syntax& syntax, const Node& start, const std::vector<const Node*>& candidates);

}  // namespace clr
