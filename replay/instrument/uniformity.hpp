#pragma once

#include "replay/instrument/call_graph.hpp"

namespace clr {

/// Which values may differ between the work-items of a group. It errs towards "may", which only costs a vote.
class Uniformity {
 public:
  Uniformity(std::span<const Syntax* const> units, const CallGraph& graph);

  bool varies(const Syntax& syntax, const Node& expression) const;
  /// Whether only some work-items may get to the node, of those that get to the start of `outermost`.
  bool is_reached_unevenly(const Syntax& syntax, const Node& node, const Node& outermost) const;

 private:
  void follow(const Function& function);
  void follow_use(const Syntax& syntax, const Node& use, const Function& function);

  std::span<const Syntax* const> units_;
  const CallGraph& graph_;
  /// Variables and parameters, and the statements that some work-items may leave before the others.
  std::set<const Node*> varying_;
};

/// What a break, continue, goto or return leaves: a loop, a switch or its function. Null for any other node.
const Node* jump_target(const Syntax& syntax, const Node& node);

}  // namespace clr
