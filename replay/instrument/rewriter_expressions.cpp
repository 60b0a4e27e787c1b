// Values, and pointers with their spans. Every operand is evaluated exactly as often as before.

#include "replay/instrument/rewriter.hpp"

namespace clr {

Rewriter::Text Rewriter::plain(const Node& node) {
  if (const Node* referent = syntax_->referent(node)) {
    const bool is_replaced =
        referent->kind == NodeKind::variable && syntax_->type_of(*referent).space == AddressSpace::local;
    if (is_replaced) return "(*" + syntax_->name_of(*referent) + ")";
  }
  const Function* callee = node.kind == NodeKind::call ? graph_.callee(node) : nullptr;
  if (callee == nullptr) {
    return spliced(node, [&](const Node& child) {
      return plain(child) + (child.is_expression() && child.is_statement ? ";" : "");
    });
  }
  Text text = called_name(*syntax_, node) + "(";
  for (size_t index = 1; index < node.children.size(); ++index) text += plain(syntax_->child(node, index)) + ", ";
  text += "clr, 0, 0";
  const Syntax& its = *units_[callee->unit];
  for (const Node* parameter : its.parameters(*callee->node)) {
    if (has_span(its.type_of(*parameter))) text += ", 0";
  }
  return text + ")";
}

Rewriter::Text Rewriter::value(const Node& node) {
  if (!node.is_expression()) return statement(node);
  if (node.constant || node.form == NodeForm::unevaluated || node.form == NodeForm::string) return plain(node);
  if (!is_pointer(node)) return converted(node, syntax_->types[node.converted_type], loosened(node));
  const Pointer result = pointer(node);
  const Node* above = syntax_->parent(node);
  const bool is_only_tested =
      node.is_statement || above->is_control() || above->is_any({NodeKind::binary, NodeKind::unary});
  if (!is_only_tested) span_flow_.flows(result.span, SpanFlow::anywhere);
  return result.text;
}

Rewriter::Text Rewriter::unconverted(const Node& node) {
  if (is_lvalue(node)) return accessed(node, {clr_read});
  if (node.kind == NodeKind::assignment) return assignment(node);
  if (node.kind == NodeKind::call && !node.children.empty()) return call(node);
  if (const std::optional<Text> text = division(node)) return *text;
  const bool steps = node.kind == NodeKind::unary && is_one_of(syntax_->sign_of(node).text, {"++", "--"});
  return spliced(node, [&](const Node& child) {
    if (steps) return accessed(child, {clr_read | clr_write});
    if (&child == syntax_->condition(node)) return decision(node);
    // What comes before a cast's operand, or before a compound literal's list, is part of a type.
    const bool has_type = node.kind == NodeKind::cast || node.form == NodeForm::compound_literal;
    if (has_type && syntax_->index_of(child) != node.children.back()) return plain(child);
    return node.kind == NodeKind::cast ? converted(child, syntax_->type_of(node), value(child)) : value(child);
  });
}

Rewriter::Text Rewriter::storing(const Node& typed, const Text& stored,
                                 const std::function<Text(const Text&, const Use&)>& store) {
  const Type& type = syntax_->type_of(typed);
  if (type.kind == TypeKind::record) {
    const Text name = formatted("clr_{}", temporaries_++);
    return formatted("({{ __typeof__((void)0, {}) {} = {}; {}; }})", plain(typed), name, stored,
                     store(name, {clr_write | clr_has_value, formatted("CLR_VALUE({}, {})", name, type.size)}));
  }
  if (!type.is_number() && type.kind != TypeKind::boolean) return store(stored, {clr_write});
  const Text name = temporary(type.name());
  const Use use{clr_write | clr_has_value, formatted("CLR_VALUE({}, {})", name, type.lanes * type.lane_size())};
  return formatted("({} = {}, {})", name, stored, store(name, use));
}

Rewriter::Text Rewriter::assignment(const Node& node) {
  const Node& target = syntax_->child(node, 0);
  const Node& source = syntax_->child(node, 1);
  const std::string& sign = syntax_->tokens[syntax_->operator_of(node)].text;
  if (sign != "=") {
    if (const std::optional<Text> text = checked_update(node)) return *text;
    const Text left = accessed(target, {clr_read | clr_write});
    return formatted("{} {} {}", left, sign, value(source));
  }
  const auto store = [&](const Text& stored, const Use& use) { return accessed(target, use) + " = " + stored; };
  const Node* lvalue = &syntax_->bare(target);
  // The type of a vector's lanes has no address space.
  while (lvalue->form == NodeForm::swizzle) lvalue = &syntax_->bare(syntax_->child(*lvalue, 0));
  const AddressSpace space = is_pointer(*lvalue) && lvalue != &syntax_->bare(target) ? pointee(*lvalue).space
                                                                                     : syntax_->type_of(*lvalue).space;
  return space == AddressSpace::private_memory ? store(value(source), {clr_write})
                                               : storing(target, value(source), store);
}

Rewriter::Text Rewriter::typed_as(const Node& pointer, const Text& address) {
  return formatted("((CLR_POINTER_TYPE({})){})", plain(pointer), address);
}

Rewriter::Text Rewriter::bound(const Node& node, AddressSpace space, const Text& span_address, SpanId span) {
  const Pointer source = pointer(node);
  span_flow_.flows(source.span, span);
  return formatted("clr_bind_{}({}, {}, {})", space_name(space), untyped(space, source.text), span_address,
                   span_at(source.span));
}

Rewriter::Pointer Rewriter::address_of(const Node& lvalue) {
  const Place target = place(lvalue, Indices::unchecked);
  if (target.span) return {"(&" + target.text + ")", *target.span};
  if (target.variable != nullptr) {
    const Pointer whole = whole_variable(*target.variable);
    return {formatted("({}, &{})", whole.text, target.text), whole.span};
  }
  const Node& literal = syntax_->bare(lvalue);
  if (literal.form != NodeForm::string && literal.form != NodeForm::compound_literal)
    refuse(lvalue, "a pointer into a temporary value");
  const Type& type = syntax_->type_of(literal);
  const auto object = static_cast<uint32_t>(result_.objects.size());
  result_.objects.push_back({"", type.kind, type.space, {}, type.size});
  const SpanId span = span_flow_.add_span();
  span_flow_.holds(span, object);
  return {formatted("((__typeof__(&{}))clr_whole_{}(clr, &{}, {}, {}, CLR_OBJECT_{}))", plain(lvalue),
                    space_name(type.space), target.text, span_at(span), type.size, object),
          span};
}

Rewriter::Pointer Rewriter::decayed(const Node& array, Members members) {
  const Pointer whole = address_of(array);
  const Type& type = syntax_->type_of(array);
  // An array of one element or none at the end of a struct stands for as many as follow it.
  if (array.form != NodeForm::member || members == Members::left || type.length <= 1)
    return {"(*" + whole.text + ")", whole.span};
  const SpanId span = span_flow_.add_span();
  span_flow_.flows(whole.span, span);
  return {typed_as(array, formatted("clr_member_{}({}, {}, {}, {})", space_name(type.space),
                                    untyped(type.space, whole.text), span_at(span), span_at(whole.span), type.size)),
          span};
}

Rewriter::Pointer Rewriter::pointer(const Node& written, Members members) {
  const Node& node = syntax_->bare(written);
  if (!is_pointer(node)) return {"(" + value(node) + ")", node.constant == 0 ? SpanFlow::nowhere : SpanFlow::anywhere};
  if (syntax_->type_of(node).kind == TypeKind::array) return decayed(node, members);
  const Node* referent = syntax_->referent(node);
  if (referent != nullptr && has_companion(*referent)) return {plain(node), companion_of(*referent)};
  if (is_lvalue(node)) return {accessed(node, {clr_read}), SpanFlow::anywhere};
  if (node.children.empty()) return {plain(node), SpanFlow::nowhere};
  Pointer result = pointer_operation(node, members);
  result.text = "(" + result.text + ")";
  return result;
}

Rewriter::Pointer Rewriter::pointer_operation(const Node& node, Members members) {
  const Node& first = syntax_->child(node, 0);
  const Node* variable = syntax_->referent(syntax_->bare(first));
  if (variable != nullptr && !has_companion(*variable)) variable = nullptr;
  if (node.kind == NodeKind::unary && syntax_->sign_of(node) == "&") return address_of(first);
  if (node.kind == NodeKind::assignment && variable != nullptr && syntax_->tokens[first.end] == "=") {
    const SpanId span = companion_of(*variable);
    return {plain(first) + " = " + bound(syntax_->child(node, 1), pointee(*variable).space, span_at(span), span), span};
  }
  if (node.is_any({NodeKind::assignment, NodeKind::unary}))
    return {unconverted(node), variable != nullptr ? companion_of(*variable) : SpanFlow::anywhere};
  if (const Function* callee = node.kind == NodeKind::call ? graph_.callee(node) : nullptr)
    return own_call(node, *callee);
  if (node.kind == NodeKind::conditional && node.children.size() == 3) {
    const SpanId span = span_flow_.add_span();
    const Text condition = decision(node);
    const Text yes = bound(syntax_->child(node, 1), pointee(node).space, span_at(span), span);
    const Text no = bound(syntax_->child(node, 2), pointee(node).space, span_at(span), span);
    return {typed_as(node, formatted("({} ? {} : {})", condition, yes, no)), span};
  }
  const bool passes_on =
      node.kind == NodeKind::call && built_in(called_name(*syntax_, node)).role == Role::passes_pointer;
  if (!passes_on && !node.is_any({NodeKind::binary, NodeKind::cast})) return {unconverted(node), SpanFlow::anywhere};
  // In a sum, a comma, a cast and to_global() alike, the pointer is the last operand, or else the first.
  const Node* operand = &syntax_->nodes[node.children.back()];
  if (node.kind == NodeKind::binary && !is_pointer(*operand)) operand = &first;
  Pointer result = pointer(*operand, node.kind == NodeKind::cast ? Members::left : members);
  result.text = spliced(node, [&](const Node& child) {
    return &child == operand ? result.text : node.kind == NodeKind::binary ? value(child) : plain(child);
  });
  return result;
}

}  // namespace clr
