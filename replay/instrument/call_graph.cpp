#include "replay/instrument/call_graph.hpp"

namespace clr {

const std::string& called_name(const Syntax& syntax, const Node& call) {
  return syntax.tokens[call.children.empty() ? call.begin : syntax.bare(syntax.child(call, 0)).begin].text;
}

CallGraph::CallGraph(std::span<const Syntax* const> units, const std::string& kernel) : units_(units) {
  for (size_t unit = 0; unit < units.size(); ++unit) {
    const Syntax& syntax = *units[unit];
    for (const Node& node : syntax.nodes) {
      if (node.kind != NodeKind::function || syntax.body(node) == nullptr) continue;
      const bool is_static = std::ranges::count(syntax.slice(node.begin, node.name), "static", &Token::text) > 0;
      if (!is_static) definitions_.try_emplace(syntax.name_of(node), unit, &node);
    }
  }
  const auto entry = definitions_.find(kernel);
  if (entry == definitions_.end()) throw Unsupported("a kernel whose definition libclang does not find");
  reach(entry->second.first, *entry->second.second);
  number_chains();
}

std::optional<std::pair<size_t, const Node*>> CallGraph::definition_of(size_t unit, const Node& mention,
                                                                       size_t name) const {
  const Syntax& syntax = *units_[unit];
  if (mention.declaration != no_node) return std::pair(unit, &syntax.nodes[mention.declaration]);
  const auto found = definitions_.find(syntax.tokens[name].text);
  // A definition in the same unit that the mention does not lead to is an overload of a built-in function.
  if (found == definitions_.end() || found->second.first == unit) return std::nullopt;
  return found->second;
}

const Function* CallGraph::declared(size_t unit, const Node& function) const {
  const auto definition = definition_of(unit, function, function.name);
  const auto found = reached_.find(definition ? definition->second : &function);
  return found != reached_.end() ? &functions_[found->second] : nullptr;
}

const Function* CallGraph::callee(const Node& call) const {
  const auto found = reached_.find(&call);
  return found != reached_.end() ? &functions_[found->second] : nullptr;
}

size_t CallGraph::reach(size_t unit, const Node& definition) {
  const auto [entry, is_new] = reached_.try_emplace(&definition, functions_.size());
  const size_t index = entry->second;
  if (!is_new && std::ranges::count(finished_, index) == 0) throw Unsupported("recursion", Spot{unit, definition.name});
  if (!is_new) return index;
  functions_.push_back({index, unit, &definition, {units_[unit]->name_of(definition)}});
  follow(index, definition);
  finished_.push_back(index);
  return index;
}

bool CallGraph::follow(size_t caller, const Node& node) {
  const size_t unit = functions_[caller].unit;
  const Syntax& syntax = *units_[unit];
  if (syntax.type_of(node).kind == TypeKind::opaque)
    throw Unsupported("a pipe, a block or a queue on the device", Spot{unit, node.begin});
  bool gathers = false;
  for (const size_t child : node.children) gathers |= follow(caller, syntax.nodes[child]);
  if (node.kind == NodeKind::call && !node.children.empty()) {
    const Node& mention = syntax.bare(syntax.child(node, 0));
    if (const auto definition = definition_of(unit, mention, mention.begin)) {
      const size_t callee = reach(definition->first, *definition->second);
      reached_[&node] = callee;
      calls_.emplace(callee, Call{caller, &node});
      gathers |= gathering_.contains(definition->second);
    } else {
      gathers |= built_in(called_name(syntax, node)).gathers_group();
    }
  }
  if (gathers) gathering_.insert(&node);
  return gathers;
}

// Each call adds a number to its caller's chain, so that every path to a function has a number of its own.
void CallGraph::number_chains() {
  functions_[0].chains = 1;
  for (auto index = finished_.rbegin(); index != finished_.rend(); ++index) {
    Function& function = functions_[*index];
    for (auto [entry, end] = calls_.equal_range(*index); entry != end; ++entry) {
      const Function& caller = functions_[entry->second.caller];
      first_chains_[entry->second.node] = function.chains;
      function.described.calls.push_back({caller.index, {caller.unit, entry->second.node->begin}, function.chains});
      if (caller.chains > UINT32_MAX - function.chains) throw Unsupported("more than 2^32 paths of calls");
      function.chains += caller.chains;
    }
  }
}

std::vector<std::pair<std::string, Spot>> Instrumented::calls_to(const Site& site, uint32_t chain) const {
  std::vector<std::pair<std::string, Spot>> calls;
  for (const CheckedFunction* function = &functions[site.function]; !function->calls.empty();) {
    const CallEdge& edge = *std::prev(std::ranges::upper_bound(function->calls, chain, {}, &CallEdge::first_chain));
    calls.emplace_back(function->name, edge.spot);
    chain -= edge.first_chain;
    function = &functions[edge.caller];
  }
  return calls;
}

}  // namespace clr
