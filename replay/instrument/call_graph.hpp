#pragma once

#include <deque>

#include "replay/instrument/built_ins.hpp"
#include "replay/instrument/instrumented.hpp"

namespace clr {

struct Function {
  size_t index = 0;  ///< The kernel has zero.
  size_t unit = 0;
  const Node* node = nullptr;
  CheckedFunction described;
  uint32_t chains = 0;  ///< How many paths of calls lead to it.
};

/// The functions that a kernel reaches, and the places where its group gathers.
class CallGraph {
 public:
  /// Throws Unsupported.
  CallGraph(std::span<const Syntax* const> units, const std::string& kernel);

  const std::deque<Function>& functions() const { return functions_; }
  /// What a prototype or a definition declares. Null if the kernel does not reach it.
  const Function* declared(size_t unit, const Node& function) const;
  /// Null for a built-in function.
  const Function* callee(const Node& call) const;
  uint32_t first_chain(const Node& call) const { return first_chains_.at(&call); }
  /// Whether there is a barrier, or a function that all of a group must call, in it or in what it calls.
  bool gathers(const Node& node) const { return gathering_.contains(&node); }

 private:
  struct Call {
    size_t caller;
    const Node* node;
  };

  std::optional<std::pair<size_t, const Node*>> definition_of(size_t unit, const Node& mention, size_t name) const;
  size_t reach(size_t unit, const Node& definition);
  bool follow(size_t caller, const Node& node);
  void number_chains();

  std::span<const Syntax* const> units_;
  std::map<std::string, std::pair<size_t, const Node*>> definitions_;
  std::deque<Function> functions_;
  std::map<const Node*, size_t> reached_;  ///< By definition and by call.
  std::vector<size_t> finished_;           ///< Each after those that it calls.
  std::multimap<size_t, Call> calls_;      ///< By callee.
  std::map<const Node*, uint32_t> first_chains_;
  std::set<const Node*> gathering_;
};

/// The name of the function that a call calls.
const std::string& called_name(const Syntax& syntax, const Node& call);

}  // namespace clr
