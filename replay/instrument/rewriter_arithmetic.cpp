// Arithmetic that is undefined for some operands. Each operation becomes a call of a helper for its type.

#include "replay/instrument/rewriter.hpp"

namespace clr {
namespace {

std::string_view form_of(const Type& type) { return type.is_vector() ? "vector" : "scalar"; }
bool is_signed(const Type& type) { return type.lane[0] != 'u'; }

bool may_be_bad_divisor(const Node& divisor) {
  return !divisor.constant || divisor.constant == 0 || divisor.constant == -1;
}

}  // namespace

bool has_effect(const Syntax& syntax, const Node& node) {
  return syntax.contains(node, [&](const Node& part) {
    return part.is_any({NodeKind::call, NodeKind::assignment}) ||
           (part.kind == NodeKind::unary && is_one_of(syntax.sign_of(part).text, {"++", "--"}));
  });
}

// A scalar that is converted to a vector is converted to its lane first.
Rewriter::Text Rewriter::converted(const Node& node, const Type& to, const Text& text, const Text& rounding) {
  const Type& own = syntax_->type_of(node);
  if (own.kind != TypeKind::floating || to.kind != TypeKind::integer) return text;
  if (syntax_->bare(node).kind == NodeKind::literal || (own.is_vector() && own.lanes != to.lanes)) return text;
  const Text lanes = own.is_vector() ? std::to_string(own.lanes) : "";
  const Text from = (own.lane == "double" ? "double" : "float") + lanes;
  const Text name = formatted("clr_{}_{}_to_{}", rounding, from, to.lane);
  const uint64_t bits = 8 * to.lane_size() - (is_signed(to) ? 1 : 0);
  require(name,
          formatted("CLR_DEFINE_CONVERSION({}, {}, {}, {}, {}, {}, {}, 0x1p{}f)", name, form_of(own), to.lane + lanes,
                    to.lane, from, rounding, is_signed(to) ? formatted("-0x1p{}f", bits) : "0.0f", bits));
  const Text start = probe({.kind = SiteKind::conversion, .name = to.lane}, node.begin);
  return formatted("{}({}, {}({}))", name, start, own.lane == "half" ? "convert_" + from : "", text);
}

Rewriter::Text Rewriter::divided(const Node& node, const Type& type, const Text& dividend) {
  const size_t sign = syntax_->operator_of(node);
  const char operation = syntax_->tokens[sign].text[0];
  const Text name = formatted("clr_{}_{}", operation == '/' ? "divide" : "remainder", type.name());
  // Only the lowest int or long has no negative.
  const Text lowest = is_signed(type) && type.lane_size() >= 4 ? (type.lane == "int" ? "INT_MIN" : "LONG_MIN") : "0";
  require(name, formatted("CLR_DEFINE_DIVISION({}, {}, {}, {}, {}, {})", name, form_of(type), type.name(), type.lane,
                          lowest, operation));
  const Text divisor = value(syntax_->child(node, 1));
  return formatted("{}({}, ({}), ({}))", name, probe({SiteKind::division}, sign), dividend, divisor);
}

std::optional<Rewriter::Text> Rewriter::division(const Node& node) {
  if (node.kind != NodeKind::binary || !is_one_of(syntax_->tokens[syntax_->operator_of(node)].text, {"/", "%"}))
    return std::nullopt;
  const Type& type = syntax_->type_of(node);
  if (type.kind != TypeKind::integer || !may_be_bad_divisor(syntax_->child(node, 1))) return std::nullopt;
  return divided(node, type, value(syntax_->child(node, 0)));
}

// "a /= b" becomes "a = a / b", unless `a` cannot be written twice. Then the divisor alone is checked.
std::optional<Rewriter::Text> Rewriter::checked_update(const Node& node) {
  const Node& target = syntax_->child(node, 0);
  const Node& operand = syntax_->child(node, 1);
  const std::string& sign = syntax_->tokens[target.end].text;
  const Type& own = syntax_->type_of(target);
  const Type& computed = own.is_vector() ? own : syntax_->types[operand.converted_type];
  const bool divides =
      is_one_of(sign, {"/=", "%="}) && computed.kind == TypeKind::integer && may_be_bad_divisor(operand);
  if (own.kind != TypeKind::integer || (!divides && computed.kind != TypeKind::floating)) return std::nullopt;
  if (!has_effect(*syntax_, target)) {
    const Text old = accessed(target, {clr_read});
    const Text result = divides ? divided(node, computed, old)
                                : converted(operand, own, formatted("{} {} ({})", old, sign[0], value(operand)));
    return accessed(target, {clr_write}) + " = " + result;
  }
  if (!divides) return std::nullopt;
  const Text name = "clr_divisor_" + computed.name();
  require(name,
          formatted("CLR_DEFINE_DIVISOR({}, {}, {}, {})", name, form_of(computed), computed.name(), computed.lane));
  const Text left = accessed(target, {clr_read | clr_write});
  const Text start = probe({SiteKind::division}, target.end);
  return formatted("{} {} {}({}, {})", left, sign, name, start, value(operand));
}

Rewriter::Text Rewriter::bounded_call(const Node& node, const BuiltIn& function) {
  const Type& type = syntax_->type_of(node);
  const Node& first = syntax_->child(node, 1);
  if (function.role == Role::conversion) {
    if (syntax_->type_of(first).kind != TypeKind::floating || syntax_->bare(first).kind == NodeKind::literal)
      return with_arguments(node, {});
    return converted(first, type, value(first), function.rounding);
  }
  if (!type.is_number()) return with_arguments(node, {});
  const char* family = function.role == Role::mul24 ? "MUL24" : function.role == Role::clamp ? "CLAMP" : "SMOOTHSTEP";
  const Text name = formatted("clr_{}_{}", lower_case(family), type.name());
  require(name, formatted("CLR_DEFINE_{}({}, {}, {})", family, name, form_of(type), type.name()));
  Text text = name + "(" + probe({.kind = SiteKind::bounded_function, .name = called_name(*syntax_, node)}, node.begin);
  for (size_t index = 1; index <= 3; ++index) {
    const bool is_given = index < node.children.size();
    text += formatted(", ({})({})", type.name(), is_given ? value(syntax_->child(node, index)) : "0");
  }
  return text + ")";
}

}  // namespace clr
