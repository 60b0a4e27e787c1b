#pragma once

// What the passes over source have in common.

#include "replay/reduce/pass.hpp"
#include "replay/source/syntax.hpp"

namespace clr {

/// Puts `with` in the place of the tokens [begin, end).
struct Splice {
  size_t begin = 0;
  size_t end = 0;
  Tokens with;
};

struct SourceEdit {
  std::vector<Splice> splices;
  /// A kernel's name and the index of a parameter that it loses, which its launches have to lose too.
  std::optional<std::pair<std::string, uint32_t>> dropped_argument;
};

struct EditedSource {
  const Syntax& syntax;
  /// The kernels that the case makes from it. Empty for a unit that is linked, where any function may be needed.
  std::set<std::string> kernels;
  bool is_linked = false;
};

using SourceEdits = std::vector<SourceEdit>;
using FindEdits = std::function<void(const EditedSource&, SourceEdits&)>;

/// Edits that do not make the source lighter are skipped, unless they prepare for another pass.
enum class EditAim : uint8_t { lightens, prepares };
Pass source_pass(std::string activity, FindEdits find, Batching batching, EditAim aim = EditAim::lightens);
/// A source pass that looks at each node in turn.
using FindNodeEdits = std::function<void(const Syntax&, const Node&, SourceEdits&)>;
enum class NodeOrder : uint8_t { forwards, backwards };
Pass node_pass(std::string activity, const FindNodeEdits& find, NodeOrder order, Batching batching);

/// Removes one of several things that commas separate, with a comma.
Splice without_item(const Syntax& syntax, size_t begin, size_t end);
/// The expression, in parentheses unless it binds as tightly as a name.
Tokens as_operand(const Syntax& syntax, const Node& expression);
/// Zero or one, to stand for the expression; empty if its type has no such value. An argument gets its exact type,
/// since that chooses among a function's overloads.
Tokens constant_like(const Syntax& syntax, const Node& expression, int value);
/// Where a variable's own tokens start, after the type that it shares with others.
size_t declarator_of(const Syntax& syntax, const Node& variable);
/// Removes the variable, with its declaration if that has no other.
Splice without_variable(const Syntax& syntax, const Node& variable);

}  // namespace clr
