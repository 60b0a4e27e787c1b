// Results that OpenCL does not fix. Each passes through a probe that can move it as far as a device may.

#include "replay/instrument/rewriter.hpp"
#include "replay/text/look_up.hpp"

namespace clr {
namespace {

bool can_overflow(const Type& type, const std::string& sign) {
  return is_one_of(type.lane, {"int", "long"}) && is_one_of(sign, {"+", "-", "*"});
}

bool is_float_operation(const Type& type, const std::string& sign) {
  return type.kind == TypeKind::floating && latitude_of(sign).kinds != 0;
}

/// The sum or difference that has the product as a term, if there is one.
const Node* sum_with(const Syntax& syntax, const Node& product) {
  const Node* user = syntax.parent(product);
  while (user->is_any({NodeKind::parentheses, NodeKind::unary})) user = syntax.parent(*user);
  const bool adds = user->is_any({NodeKind::binary, NodeKind::assignment}) &&
                    is_one_of(syntax.tokens[syntax.operator_of(*user)].text, {"+", "-", "+=", "-="});
  return adds ? user : nullptr;
}

bool follows_product(const Syntax& syntax, const Node& sum, const Node& term) {
  const Node& first = syntax.bare(syntax.child(sum, 0));
  return !term.is_within(first) && first.kind == NodeKind::binary && syntax.tokens[syntax.operator_of(first)] == "*";
}

/// A compiler works out exactly what consists of literals alone.
bool is_computed(const Syntax& syntax, const Node& node) {
  return syntax.contains(node, [](const Node& part) { return part.kind == NodeKind::reference; });
}

bool is_inexact(const Syntax& syntax, const Node& node) {
  if (syntax.type_of(node).kind != TypeKind::floating || node.children.empty()) return false;
  if (node.kind == NodeKind::call) return latitude_of(called_name(syntax, node)).kinds != 0;
  return node.is_any({NodeKind::binary, NodeKind::assignment}) &&
         syntax.tokens[syntax.operator_of(node)].text[0] == '/' && is_computed(syntax, node);
}

/// A vector of three has the room of four, and the last lane holds anything.
bool exposes_unused_lane(const Syntax& syntax, const Node& node) {
  if (node.children.empty()) return false;
  const Type& own = syntax.type_of(node);
  const Type& operand = syntax.type_of(syntax.nodes[node.children.back()]);
  if (node.kind == NodeKind::cast && own.kind == TypeKind::pointer && operand.kind == TypeKind::pointer)
    return (syntax.element_of(own).lanes == 3) != (syntax.element_of(operand).lanes == 3);
  if (operand.lanes != 3 || own.lanes == 3) return false;
  return node.form == NodeForm::swizzle ? is_one_of(syntax.tokens[node.expression_end() - 1].text, {"hi", "odd"})
                                        : syntax.tokens[node.begin].text.starts_with("as_");
}

}  // namespace

uint32_t Rewriter::latitude_site(const std::string& name, uint32_t kinds, size_t token) {
  return add_site({.kind = SiteKind::latitude, .name = name, .latitude = kinds}, token);
}

void Rewriter::note_unfollowed(const Node& function) {
  const auto note = [&](std::string_view what, size_t token) {
    if (!what.empty()) add_site({.kind = SiteKind::unfollowed, .name = std::string(what)}, token);
  };
  for (size_t at = function.begin; at < function.end; ++at) {
    if (syntax_->tokens[at].text.starts_with("__") || syntax_->tokens[at].text.starts_with("FP_"))
      note(latitude_of(syntax_->tokens[at].text).unfollowed, at);
  }
  syntax_->contains(function, [&](const Node& node) {
    if (node.kind == NodeKind::call && !node.children.empty() && graph_.callee(node) == nullptr && !node.is_statement)
      note(latitude_of(called_name(*syntax_, node)).unfollowed, node.begin);
    if (node.kind == NodeKind::cast && syntax_->type_of(node).kind == TypeKind::integer && !node.constant &&
        is_pointer(syntax_->nodes[node.children.back()]))
      note("an address as a number", node.begin);
    if (is_inexact(*syntax_, node) && !loosened_.contains(&node) && graph_.callee(node) == nullptr)
      note("the rounding of an operation that could not be moved", node.begin);
    if (exposes_unused_lane(*syntax_, node)) note("the fourth lane of a vector of three", node.begin);
    return false;
  });
}

Rewriter::Text Rewriter::loose_float(const Node& node, const std::string& name, Latitude latitude, const Text& text) {
  const Type& type = syntax_->type_of(node);
  if (type.kind != TypeKind::floating) return text;
  loosened_.insert(&node);
  const Text bit = look_up<const char*>(type.lane_size(), {{2, "ushort"}, {4, "uint"}, {8, "ulong"}});
  const Text helper = "clr_loose_" + type.name();
  require(helper, formatted("CLR_DEFINE_LOOSE({}, {}, {}, {}{}, {})", helper, type.name(), type.lane, bit,
                            type.name().substr(type.lane.size()), bit));
  // A load and a change of sign keep the bits of a NaN.
  const bool keeps_bits = name.empty() || is_one_of(name, {"fabs", "copysign", "select", "bitselect"});
  const uint32_t kinds = (latitude.ulps != 0 ? latitude.kinds : 0) | clr_flushed | (keeps_bits ? 0 : clr_undefined);
  const bool has_sign = node.is_any({NodeKind::binary, NodeKind::assignment});
  return formatted("{}(clr, {}, {}, {}, ({}))", helper,
                   latitude_site(name, kinds, has_sign ? syntax_->operator_of(node) : node.begin), kinds,
                   type.lane == "half" ? std::min(latitude.ulps, 8U) : latitude.ulps, text);
}

/// `type` is what it is computed in.
Rewriter::Text Rewriter::loose_operation(const Node& node, const std::string& sign, const Type& type, const Text& left,
                                         const Text& right) {
  if (type.kind == TypeKind::floating) {
    Latitude latitude = latitude_of(sign);
    if (const Node* sum = sign == "*" ? sum_with(*syntax_, node) : nullptr) {
      latitude.kinds |= clr_fused;
      // Only one of two products can be fused. If both moved alike, equal ones would still cancel.
      if (follows_product(*syntax_, *sum, node)) latitude.ulps *= 2;
    }
    return loose_float(node, sign, latitude, formatted("({}) {} ({})", left, sign, right));
  }
  const char* operation = sign == "+" ? "add" : sign == "-" ? "subtract" : "multiply";
  const Text helper = formatted("clr_{}_{}", operation, type.name());
  require(helper,
          formatted("CLR_DEFINE_OVERFLOW({}, {}, {}, {}, {})", helper, type.name(), type.lane, operation, sign));
  const size_t token = node.kind == NodeKind::unary ? node.begin : syntax_->operator_of(node);
  return formatted("{}(clr, {}, ({}), ({}))", helper, latitude_site(sign, clr_overflowing, token), left, right);
}

// "a += b" becomes "a = a + b", and "a++" likewise where its value is not used, unless `a` cannot be written twice.
std::optional<Rewriter::Text> Rewriter::loose_update(const Node& node) {
  const Node& target = syntax_->child(node, 0);
  const Type& type = syntax_->type_of(target);
  const bool steps = node.kind == NodeKind::unary;
  const std::string& spelt = steps ? syntax_->sign_of(node).text : syntax_->tokens[syntax_->operator_of(node)].text;
  const std::string sign = spelt.substr(0, 1);
  if (spelt.size() != 2 || !type.is_number() || has_effect(*syntax_, target)) return std::nullopt;
  const Node& above = *syntax_->parent(node);
  const bool is_unused = node.is_statement || (above.kind == NodeKind::for_loop && syntax_->condition(above) != &node);
  const bool is_own_type = steps ? is_unused : syntax_->types[syntax_->child(node, 1).converted_type].lane == type.lane;
  if (!is_own_type || !(can_overflow(type, sign) || (!steps && is_float_operation(type, sign)))) return std::nullopt;
  const Text old = accessed(target, {clr_read});
  const Text result = loose_operation(node, sign, type, old, steps ? "1" : value(syntax_->child(node, 1)));
  return accessed(target, {clr_write}) + " = " + result;
}

// A rule needs the operands more than once, so they are kept in variables.
Rewriter::Text Rewriter::loose_call(const Node& node) {
  const std::string& name = called_name(*syntax_, node);
  const Latitude latitude = latitude_of(name);
  const Type& type = syntax_->type_of(node);
  if (latitude.rule.empty() || !(type.kind == TypeKind::floating || latitude.concerns_integers))
    return loose_float(node, name, latitude, call(node));
  Text text;
  std::vector<std::string> operands;
  for (size_t index = 1; index < node.children.size(); ++index) {
    const Node& operand = syntax_->child(node, index);
    if (is_pointer(operand)) {
      const Type& target = pointee(operand);
      operands.push_back(temporary(formatted("{} {}*", space_qualifier(target.space), target.name())));
      text += formatted("{} = {}, ", operands.back(), through(node, index - 1, clr_write));
    } else {
      operands.push_back(temporary(syntax_->types[operand.converted_type].name()));
      text += formatted("{} = {}, ", operands.back(), value(operand));
    }
  }
  const Text result = temporary(type.name());
  text += formatted("{} = {}({}), ", result, name, joined(operands, ", "));
  operands.resize(4, "0");
  text += formatted("CLR_RULE_{}({}, {}, {}, {}, {})", latitude.rule, latitude_site(name, latitude.kinds, node.begin),
                    type.name(), type.lane, result, joined(operands, ", "));
  return loose_float(node, name, latitude, "(" + text + ")");
}

/// `sampling` has the first arguments of clr_missamples(), if there is a sampler.
Rewriter::Text Rewriter::loose_pixel(const Node& call, const Node& pixel, const Text& text, const Text& sampling) {
  const Type& type = syntax_->type_of(pixel);
  if (!options_.takes_latitude || !type.is_number()) return text;
  const std::string& name = called_name(*syntax_, call);
  const int wanted = name.ends_with("ui") ? 2 : name.ends_with('i') ? 1 : 0;
  Text test = formatted("clr_mismatches(get_image_channel_data_type({}), {})", plain(syntax_->child(call, 1)), wanted);
  if (!sampling.empty()) test += formatted(" | clr_missamples({}, {})", sampling, wanted);
  const Text kept = temporary(type.name());
  return formatted("({0} = {1}, CLR_OPEN({2}, {3}, {0}, {4}))", kept, text,
                   latitude_site(name, clr_undefined, call.begin), type.name(), test);
}

Rewriter::Text Rewriter::loosened(const Node& node) {
  if (!options_.takes_latitude) return unconverted(node);
  const Type& type = syntax_->type_of(node);
  if (!type.is_number() || !is_computed(*syntax_, node)) return unconverted(node);
  if (node.kind == NodeKind::call && !node.children.empty() && graph_.callee(node) == nullptr) return loose_call(node);
  if (is_lvalue(node)) {
    // A variable has had its value from a probe.
    const Node* referent = syntax_->referent(syntax_->bare(node));
    if (referent != nullptr && referent->kind == NodeKind::variable) return unconverted(node);
    return loose_float(node, "", {}, unconverted(node));
  }
  if (node.kind == NodeKind::unary && syntax_->sign_of(node) == "-" && can_overflow(type, "-"))
    return loose_operation(node, "-", type, "0", value(syntax_->child(node, 0)));
  if (node.is_any({NodeKind::assignment, NodeKind::unary})) {
    if (const std::optional<Text> text = loose_update(node)) return *text;
  }
  if (node.kind != NodeKind::binary || is_pointer(syntax_->child(node, 0))) return unconverted(node);
  const std::string& sign = syntax_->tokens[syntax_->operator_of(node)].text;
  if (!can_overflow(type, sign) && !is_float_operation(type, sign)) return unconverted(node);
  const Text left = value(syntax_->child(node, 0));
  return loose_operation(node, sign, type, left, value(syntax_->child(node, 1)));
}

}  // namespace clr
