#include "replay/checks/arithmetic.hpp"

#include <map>
#include <sstream>

#include "trace/text.hpp"

namespace clr {
namespace {

constexpr std::string_view division_mark = "clreplay-division";
constexpr std::string_view overflow_mark = "clreplay-overflow";

class Instrumenter {
 public:
  Instrumenter(const Syntax& syntax, const ArithmeticChecks& checks)
      : syntax_(syntax), checks_(checks), before_(syntax.tokens.size()), after_(syntax.tokens.size()) {
    for (const Token& token : syntax.tokens) texts_.push_back(token.text);
  }

  std::optional<std::string> source() {
    for (const Node& node : syntax_.nodes) {
      const bool has_operator = node.is_any({NodeKind::binary, NodeKind::assignment});
      if (has_operator && node.type_class == TypeClass::integer && is_run(node)) add_check(node);
    }
    if (helpers_.empty()) return std::nullopt;
    std::string text;
    for (const auto& [name, definition] : helpers_) text += definition;
    for (size_t at = 0; at < texts_.size(); ++at) {
      const bool is_directive = syntax_.tokens[at].kind == TokenKind::directive;
      text += is_directive ? "\n" + texts_[at] + "\n"
                           : before_[at] + texts_[at] + after_[at] + (texts_[at] == ";" ? "\n" : " ");
    }
    return text;
  }

 private:
  /// A helper function's work, on its parameters `a` and `b`.
  struct Operation {
    FaultKind kind;
    std::string name;
    std::string result;
    std::string is_undefined;  ///< It may use the result, `r`.
  };

  bool has_below(const Node& node, const std::function<bool(const Node&)>& test) const {
    return test(node) ||
           std::ranges::any_of(node.children, [&](size_t index) { return has_below(syntax_.nodes[index], test); });
  }

  /// Whether it is computed as the kernel runs. A call would not do where the compiler needs a constant.
  bool is_run(const Node& node) const {
    using enum NodeKind;
    const Node* inner = &node;
    const Node* outer = syntax_.parent(node);
    for (; outer != nullptr && outer->is_expression(); outer = syntax_.parent(*outer)) inner = outer;
    if (outer == nullptr || outer->is_any({other, field, type_alias, parameter}) ||
        (outer->kind == label && !inner->is_statement))
      return false;
    if (outer->kind == variable) {
      if (outer->parent == no_node || syntax_.initialiser(*outer) != inner) return false;
      for (size_t at = syntax_.parent(*outer)->begin; at < outer->name; ++at) {
        if (is_one_of(texts_[at], {"constant", "__constant", "static"})) return false;
      }
    }
    return has_below(node, [&](const Node& part) {
      if (part.kind != reference || part.declaration == no_node) return part.kind == call;
      // A constant variable may be the length of an array.
      const Node& declared = syntax_.nodes[part.declaration];
      const Node* value = declared.kind == variable ? syntax_.initialiser(declared) : nullptr;
      return value == nullptr || !is_one_of(texts_[declared.begin], {"const", "constant", "__constant"}) ||
             (value->end <= part.begin && is_run(*value));
    });
  }

  /// Defines a helper for the type of `typed`, and returns its name.
  std::string helper(const Operation& operation, const Node& typed) {
    const Substitution& change = checks_.substitution;
    const std::string is_site = change.site ? formatted("site == {}", *change.site) : "1";
    const std::string is_changed = change.kind == operation.kind ? is_site : "0";
    std::string name = formatted("clreplay_{}_{}_{}", operation.name, typed.type, checks_.first_site);
    helpers_[name] = formatted(
        "{0} {1}({0} a, {0} b, uint site) {{ {0} r = {2}; if (!{3}({4})) return r;"
        " printf(\"\\n{5} %u %lu %lu %lu %lu %lu %lu\\n\", site, get_global_id(0), get_global_id(1), get_global_id(2),"
        " get_group_id(0), get_group_id(1), get_group_id(2)); return ({4}) ? r ^ ({0})({6} ? {7}L : 0L) : r; }}\n",
        typed.type, name, operation.result, typed.is_vector ? "any" : "", operation.is_undefined,
        operation.kind == FaultKind::division_by_zero ? division_mark : overflow_mark, is_changed, change.flipped_bits);
    return name;
  }

  static std::optional<Operation> operation_of(char sign, const std::string& type) {
    if (sign == '/' || sign == '%')
      return Operation{FaultKind::division_by_zero, sign == '/' ? "divide" : "remainder", formatted("a {} b", sign),
                       formatted("b == ({})0", type)};
    if (!type.starts_with("long") && !type.starts_with("int")) return std::nullopt;
    const std::string wrapped = formatted("as_{0}(as_u{0}(a) {1} as_u{0}(b))", type, sign);
    if (sign == '+') return Operation{FaultKind::signed_overflow, "add", wrapped, "((a ^ r) & (b ^ r)) < 0"};
    if (sign == '-') return Operation{FaultKind::signed_overflow, "subtract", wrapped, "((a ^ b) & (a ^ r)) < 0"};
    return Operation{FaultKind::signed_overflow, "multiply", wrapped,
                     formatted("mul_hi(a, b) != r >> {}", type.starts_with("long") ? 63 : 31)};
  }

  void add_check(const Node& node) {
    const size_t sign = syntax_.operator_of(node);
    const Node& left = syntax_.child(node, 0);
    const Node& right = syntax_.child(node, 1);
    if (left.type_class != TypeClass::integer || right.type_class != TypeClass::integer ||
        !is_one_of(texts_[sign], {"+", "-", "*", "/", "%", "+=", "-=", "*=", "/=", "%="}))
      return;
    const std::optional<Operation> operation = operation_of(texts_[sign][0], node.type);
    if (!operation || !checks_.kinds.contains(operation->kind)) return;
    const bool divides = operation->kind == FaultKind::division_by_zero;
    const std::string& digits = syntax_.tokens[right.begin].text;
    if (divides && right.kind == NodeKind::literal && digits[0] >= '1' && digits[0] <= '9') return;

    const auto has_effect = [](const Node& part) {
      return part.is_any({NodeKind::call, NodeKind::assignment, NodeKind::unary});
    };
    if (node.kind == NodeKind::binary) {
      before_[node.begin] += helper(*operation, node) + "(";
      texts_[sign] = ",";
    } else if (right.type == node.type && !has_below(left, has_effect)) {
      texts_[sign] = "= " + helper(*operation, node) + "(";
      for (const Token& token : syntax_.slice(left.begin, left.end)) texts_[sign] += token.text + " ";
      texts_[sign] += ",";
    } else if (divides) {
      // The target cannot be spelt twice, so the helper sees the divisor alone.
      const Operation divisor{operation->kind, "divisor", "b", formatted("b == ({})0", right.type)};
      before_[right.begin] += formatted("{}(({})0, ", helper(divisor, right), right.type);
    } else {
      return;
    }
    after_[right.end - 1].insert(0, formatted(", {}u)", checks_.first_site + syntax_.tokens[sign].offset));
  }

  const Syntax& syntax_;
  const ArithmeticChecks& checks_;
  std::vector<std::string> texts_;
  std::vector<std::string> before_;
  std::vector<std::string> after_;
  std::map<std::string, std::string> helpers_;
};

}  // namespace

std::optional<std::string> with_arithmetic_checks(const Syntax& syntax, const ArithmeticChecks& checks) {
  return Instrumenter(syntax, checks).source();
}

std::vector<Fault> arithmetic_faults(std::string_view output) {
  // Work-groups print in any order, so the lowest work-item stands for a site.
  std::map<uint32_t, Fault> faults;
  for (const std::string& line : split(output, '\n')) {
    std::string mark;
    uint32_t site = 0;
    WorkItem item;
    std::istringstream words(line);
    words >> mark >> site >> item.global[0] >> item.global[1] >> item.global[2] >> item.group[0] >> item.group[1] >>
        item.group[2];
    if (!words || (mark != division_mark && mark != overflow_mark)) continue;
    if (faults.contains(site) && faults[site].incidents[0].item->global <= item.global) continue;
    const FaultKind kind = mark == division_mark ? FaultKind::division_by_zero : FaultKind::signed_overflow;
    faults[site] = {.kind = kind, .incidents = {{.item = item}}, .site = site};
  }
  std::vector<Fault> all;
  for (auto& [site, fault] : faults) all.push_back(std::move(fault));
  return all;
}

}  // namespace clr
