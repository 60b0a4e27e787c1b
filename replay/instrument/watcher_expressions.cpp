// Assignments, calls and addresses.

#include "replay/instrument/watcher.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

bool only_computes(Role role) {
  using enum Role;
  return std::ranges::count(std::array{plain, global_query, local_query, group_query, vector_load, image_read,
                                       conversion, mul24, clamp, smoothstep, passes_pointer},
                            role) > 0;
}

}  // namespace

bool Watcher::is_step(const Node& node) const {
  return node.kind == NodeKind::unary && is_one_of(syntax_->sign_of(node).text, {"++", "--"});
}

bool Watcher::selects_lanes(const Node& node) const {
  return (node.form == NodeForm::swizzle || node.kind == NodeKind::subscript) && !node.children.empty() &&
         syntax_->type_of(syntax_->child(node, 0)).is_vector();
}

bool Watcher::is_repeatable(const Node& node) const {
  return !syntax_->contains(node, [&](const Node& part) {
    if (part.kind != NodeKind::call) return part.is_any({NodeKind::assignment, NodeKind::block}) || is_step(part);
    return graph_.callee(part) != nullptr || !only_computes(built_in(called_name(*syntax_, part)).role);
  });
}

Watcher::Text Watcher::copy(const Node& node) {
  Text text = spliced(
      node, [&](const Node& child) { return copy(child) + (child.is_expression() && child.is_statement ? ";" : ""); });
  if (graph_.callee(node) != nullptr && node.kind == NodeKind::call)
    text.insert(text.rfind(')'), node.children.size() > 1 ? ", clr" : "clr");
  return text;
}

// Addresses differ from device to device, but the integers that they are computed from do not.
Watcher::Text Watcher::index(const Node& node) {
  const Text text = expression(node);
  if (syntax_->bare(node).is_any({NodeKind::literal, NodeKind::reference})) return text;
  return seen(StepKind::index, node, syntax_->type_of(node), text);
}

Watcher::Text Watcher::address(const Node& node, const Render& indices, const Render& rest) {
  const bool adds = node.kind == NodeKind::subscript ||
                    (node.kind == NodeKind::binary && is_pointer(node) && syntax_->condition(node) == nullptr &&
                     syntax_->tokens[syntax_->operator_of(node)] != ",");
  const bool passes_on =
      (node.is_any({NodeKind::parentheses, NodeKind::cast}) && (is_pointer(node) || is_lvalue(syntax_->bare(node)))) ||
      (node.kind == NodeKind::unary && is_one_of(syntax_->sign_of(node).text, {"*", "&"})) ||
      node.form == NodeForm::member || node.form == NodeForm::swizzle;
  if (!adds && !passes_on) return rest(node);
  return spliced(node, [&](const Node& child) {
    const Type& type = syntax_->type_of(child);
    return adds && type.kind == TypeKind::integer && !type.is_vector() ? indices(child) : address(child, indices, rest);
  });
}

// A build that forces assigns a second time, and has to do so where a forced index leads. It therefore goes through a
// pointer, as does any build whose target cannot be written twice.
Watcher::Text Watcher::update(const Node& node) {
  const Node& target = syntax_->child(node, 0);
  const Node* whole = &syntax_->bare(target);
  Text lanes;
  for (; selects_lanes(*whole); whole = &syntax_->bare(syntax_->child(*whole, 0)))
    lanes.insert(0, tokens(syntax_->child(*whole, 0).end, whole->end));
  const Type& type = syntax_->type_of(target);
  const AddressSpace space = syntax_->type_of(*whole).space;
  const bool is_in_memory = syntax_->contains(*whole, [&](const Node& part) {
    return part.is_any({NodeKind::subscript, NodeKind::unary, NodeKind::binary, NodeKind::call});
  });
  const bool is_watched = options_.watches(statement_of(node));
  const bool can_repeat = is_repeatable(*whole);
  const Render copied = [&](const Node& part) { return copy(part); };
  Text before;
  Text written = copy(target);
  Text again = written;
  Text pointer = "&(" + copy(*whole) + ")";
  Text opening = " (";
  Text closing = ")";
  if (!can_repeat || (is_watched && options_.forces && is_in_memory)) {
    const Text name = formatted("clr_{}", temporaries_++);
    const Render followed = [&](const Node& part) { return expression(part); };
    const Text place = address(
        *whole, [&](const Node& part) { return index(part); }, can_repeat ? copied : followed);
    opening = formatted(" ({{ __typeof__({}) {} = &({}); ", pointer, name, place);
    closing = "; })";
    pointer = name;
    written = again = formatted(" (*{}){}", name, lanes);
  } else {
    const auto hoisted = [&](const Node& part) {
      if (const Text text = index(part); text != copy(part)) before += text + ", ";
      return Text();
    };
    address(*whole, hoisted, copied);
  }
  before += noted_address(node, space, syntax_->type_of(*whole).size, pointer);
  Text text = spliced(node, [&](const Node& child) { return &child == &target ? written : expression(child); });

  const StepKind kind = space == AddressSpace::private_memory ? StepKind::assignment : StepKind::store;
  const bool forces = options_.forces && is_watched && type.kind != TypeKind::pointer && logged_as(type);
  const bool is_postfix = is_step(node) && target.begin == node.begin;
  const Text logged = (forces ? again + " =" : "") + seen(kind, node, type, is_postfix ? again : text, &target);
  if (!is_postfix) {
    text = logged;
  } else if (logged != again) {
    text = formatted(" ({{ __typeof__((void)0, {1}) clr_{0} = {2}; {3}; clr_{0}; }})", temporaries_++, again, text,
                     logged);
  }
  return before.empty() && !forces && closing == ")" ? text : opening + before + text + closing;
}

Watcher::Text Watcher::own_call(const Node& node) {
  const Type& type = syntax_->type_of(node);
  const Text before = type.size == 0 ? noted(StepKind::call, node, LoggedType(), "") : "";
  const Function& callee = *graph_.callee(node);
  if (units_[callee.unit]->parameters(*callee.node).size() + 1 != node.children.size())
    refuse(node, "a call that does not match its function");
  Text text = spliced(node, [&](const Node& child) {
    if (&child == &syntax_->child(node, 0)) return copy(child);
    return seen(StepKind::argument, child, syntax_->types[child.converted_type], expression(child));
  });
  text.insert(text.rfind(')'), node.children.size() > 1 ? ", clr" : "clr");
  return before.empty() ? seen(StepKind::call, node, type, text) : " (" + before + text + ")";
}

Watcher::Text Watcher::built_in_call(const Node& node) {
  const BuiltIn function = built_in(called_name(*syntax_, node));
  const size_t count = node.children.size() - 1;
  const auto argument = [&](size_t number) -> const Node& { return syntax_->child(node, number + 1); };
  Text before;
  std::optional<size_t> stored;
  if (function.role == Role::barrier) before = noted(StepKind::barrier, node, LoggedType(), "");
  if (function.role == Role::image_write || function.role == Role::atomic) stored = count - 1;
  if (function.role == Role::vector_store) stored = 0;
  if (function.role == Role::vector_store && is_repeatable(argument(1)) && is_repeatable(argument(2))) {
    const Type& lane = pointee(argument(2));
    const uint32_t stride = function.is_aligned && function.lanes == 3 ? 4 : function.lanes;
    before = noted_address(node, lane.space, lane.size * function.lanes,
                           formatted("({}) + (size_t)({}) * {}", copy(argument(2)), copy(argument(1)), stride));
  } else if (function.role == Role::atomic && is_pointer(argument(0)) && is_repeatable(argument(0))) {
    before = noted_address(node, pointee(argument(0)).space, pointee(argument(0)).size, copy(argument(0)));
  }
  const Text text = spliced(node, [&](const Node& child) {
    const Type& type = syntax_->types[child.converted_type];
    // The orders and scopes of atomics have to stay constants.
    const bool is_logged = (stored || function.role == Role::copy) && type.is_number() &&
                           !(child.constant && called_name(*syntax_, node).ends_with("_explicit"));
    if (!is_logged) return expression(child);
    return seen(stored && &child == &argument(*stored) ? StepKind::store : StepKind::index, child, type,
                expression(child));
  });
  return before.empty() ? text : " (" + before + text + ")";
}

Watcher::Text Watcher::expression(const Node& node) {
  if (!node.is_expression()) return statement(node);
  if (node.constant || node.children.empty() || node.form == NodeForm::unevaluated) return copy(node);
  if (node.kind == NodeKind::assignment || is_step(node)) return update(node);
  if (node.kind == NodeKind::call) return graph_.callee(node) != nullptr ? own_call(node) : built_in_call(node);
  const bool is_sum =
      node.kind == NodeKind::binary && is_pointer(node) && syntax_->tokens[syntax_->operator_of(node)] != ",";
  if (is_sum || (node.kind == NodeKind::unary && syntax_->sign_of(node) == "&")) {
    return address(
        node, [&](const Node& part) { return index(part); }, [&](const Node& part) { return expression(part); });
  }
  // A choice is a step only if there are steps that it chooses between.
  const Node* decides = syntax_->condition(node);
  const size_t earlier_sites = result_.sites.size();
  std::map<const Node*, Text> texts;
  for (const size_t number : node.children) {
    const Node& child = syntax_->nodes[number];
    if (&child != decides) texts[&child] = expression(child);
  }
  if (decides != nullptr) {
    const bool is_lanewise = syntax_->type_of(node.kind == NodeKind::conditional ? *decides : node).is_vector();
    texts[decides] =
        result_.sites.size() > earlier_sites && !is_lanewise ? condition(*decides, nullptr) : expression(*decides);
  }
  return spliced(node, [&](const Node& child) { return texts.at(&child); });
}

}  // namespace clr
