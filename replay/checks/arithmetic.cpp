#include "replay/checks/arithmetic.hpp"

#include "replay/run/oclgrind_log.hpp"
#include "trace/opencl.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

constexpr const char* division_complaint = "integer division by zero";
constexpr const char* overflow_complaint = "signed overflow";
constexpr std::string_view check_mark = "clreplay-undefined: ";
constexpr size_t uses_held_against = 64;

class ArithmeticChecks {
 public:
  ArithmeticChecks(const Syntax& syntax, const Complaints& known) : syntax_(syntax), known_(known) {
    for (const Token& token : syntax.tokens) texts_.push_back(token.text);
    before_.resize(texts_.size());
    after_.resize(texts_.size());
  }

  std::string source() {
    for (const Node& node : syntax_.nodes) {
      if ((node.kind == NodeKind::binary || node.kind == NodeKind::assignment) &&
          node.type_class == TypeClass::integer && is_run(node))
        check(node);
    }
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
  bool has_below(const Node& node, const std::function<bool(const Node&)>& test) const {
    return test(node) || std::any_of(node.children.begin(), node.children.end(),
                                     [&](size_t index) { return has_below(syntax_.nodes[index], test); });
  }

  /// Whether it is computed as the kernel runs. A call would not do where the compiler needs a constant.
  bool is_run(const Node& node) const {
    const Node* inner = &node;
    const Node* outer = syntax_.parent(node);
    for (; outer != nullptr && outer->is_expression(); outer = syntax_.parent(*outer)) inner = outer;
    if (outer == nullptr || outer->kind == NodeKind::other || outer->kind == NodeKind::field ||
        outer->kind == NodeKind::type_alias || outer->kind == NodeKind::parameter ||
        (outer->kind == NodeKind::label && !inner->is_statement)) {
      return false;
    }
    if (outer->kind == NodeKind::variable) {
      if (outer->parent == no_node || syntax_.initialiser(*outer) != inner) return false;
      for (size_t at = syntax_.parent(*outer)->begin; at < outer->name; ++at) {
        if (is_one_of(texts_[at], {"constant", "__constant", "static"})) return false;
      }
    }
    return has_below(node, [&](const Node& part) {
      if (part.kind != NodeKind::reference || part.declaration == no_node) return part.kind == NodeKind::call;
      // A constant variable may be the length of an array.
      const Node& declared = syntax_.nodes[part.declaration];
      const Node* value = declared.kind == NodeKind::variable ? syntax_.initialiser(declared) : nullptr;
      return value == nullptr || !is_one_of(texts_[declared.begin], {"const", "constant", "__constant"}) ||
             (value->end <= part.begin && is_run(*value));
    });
  }

  void wrap(const Node& node, const std::string& function) {
    before_[node.begin] += function + "(";
    after_[node.expression_end() - 1].insert(0, ")");
  }

  static std::string failing_if(const Node& typed, const std::string& condition, const char* complaint) {
    return formatted("if ({}({})) printf(\"\\n{}{}\\n\");", typed.is_vector ? "any" : "", condition, check_mark,
                     complaint);
  }

  void check(const Node& node) {
    const size_t sign = syntax_.operator_of(node);
    const std::string operation = texts_[sign];
    const Node& left = syntax_.child(node, 0);
    const Node& right = syntax_.child(node, 1);
    if (left.type_class != TypeClass::integer || right.type_class != TypeClass::integer) return;
    if (is_one_of(operation, {"/", "%", "/=", "%="}) && !known_.contains(division_complaint)) {
      const std::string name = "clreplay_divisor_" + right.type;
      helpers_[name] = formatted("{0} {1}({0} b) {{ {2} return b; }}\n", right.type, name,
                                 failing_if(right, formatted("b == ({})0", right.type), division_complaint));
      return wrap(right, name);
    }
    const bool is_long = node.type.starts_with("long");
    if (!is_one_of(operation, {"+", "-", "*", "+=", "-=", "*="}) || known_.contains(overflow_complaint) ||
        (!is_long && !node.type.starts_with("int")))
      return;
    const auto has_effect = [](const Node& part) {
      return part.kind == NodeKind::call || part.kind == NodeKind::assignment || part.kind == NodeKind::unary;
    };
    if (node.kind == NodeKind::assignment && (right.type != node.type || has_below(left, has_effect))) return;
    const std::string condition = operation[0] == '+'   ? "((a ^ r) & (b ^ r)) < 0"
                                  : operation[0] == '-' ? "((a ^ b) & (a ^ r)) < 0"
                                                        : formatted("mul_hi(a, b) != r >> {}", is_long ? 63 : 31);
    const std::string name = formatted("clreplay_{}_{}",
                                       operation[0] == '+'   ? "add"
                                       : operation[0] == '-' ? "subtract"
                                                             : "multiply",
                                       node.type);
    helpers_[name] = formatted("{0} {1}({0} a, {0} b) {{ {0} r = as_{0}(as_u{0}(a) {2} as_u{0}(b)); {3} return r; }}\n",
                               node.type, name, operation[0], failing_if(node, condition, overflow_complaint));
    if (node.kind == NodeKind::binary) {
      texts_[sign] = ",";
      return wrap(node, name);
    }
    texts_[sign] = "= " + name + "(";
    for (const Token& token : syntax_.slice(left.begin, left.end)) texts_[sign] += token.text + " ";
    texts_[sign] += ",";
    after_[right.end - 1].insert(0, ")");
  }

  const Syntax& syntax_;
  const Complaints& known_;
  std::vector<std::string> texts_;
  std::vector<std::string> before_;
  std::vector<std::string> after_;
  std::map<std::string, std::string> helpers_;
};

bool has_one_order(const TestCase& test) {
  size_t queues = 0;
  for (const Step& step : test.steps) {
    const auto* queue = step.as<CreateQueue>();
    if (queue != nullptr && (++queues > 1 || (queue->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0))
      return false;
    if (step.as<Map>() != nullptr || step.as<HostStore>() != nullptr || step.as<HostLoad>() != nullptr) return false;
  }
  return true;
}

}  // namespace

std::string with_arithmetic_checks(const Syntax& syntax, const Complaints& known) {
  return ArithmeticChecks(syntax, known).source();
}

bool is_about_arithmetic(const std::string& complaint) {
  return complaint == division_complaint || complaint == overflow_complaint;
}

Complaints simulator_complaints(const Observation& simulated) {
  Complaints complaints;
  const SimulatorLog log = parse_simulator_log(simulated.diagnostics);
  for (const SimulatorReport& report : log.reports)
    complaints.insert(report.cause ? std::string(cause_name(*report.cause))
                                   : report.headline.substr(0, report.headline.find_first_of("0123456789")));
  if (log.cut_short) complaints.insert(cut_short_complaint);
  if (!log.fatal.empty()) complaints.insert("Oclgrind gives up");
  for (const char* complaint : {division_complaint, overflow_complaint}) {
    if (contains(simulated.output, std::string(check_mark) + complaint)) complaints.insert(complaint);
  }
  return complaints;
}

Complaints ordering_complaints(const TestCase& test, const ChunkSource& chunks) {
  if (has_one_order(test)) return {};
  const ScratchFolder scratch;
  const std::string path = scratch.file("case.cltrace");
  write_case(test, {}, {}, chunks, File::claim(path).value());
  const TraceFile trace(path);
  WorkReader reader(trace);
  Complaints complaints;
  std::map<Id, std::deque<std::pair<Timing, Access>>> uses;
  for (Work work; reader.next(work);) {
    if (work.step.as<Release>() != nullptr) continue;
    for (const auto& [command, access] : work.open_maps)
      complaints.insert("a use of " + access.memory->label() + " while it is mapped");
    for (const Access& access : work.effects.accesses) {
      const bool by_host = work.timing.place == 0;
      for (const auto& [timing, other] : uses[access.memory->root]) {
        if ((access.writes || other.writes) && access.where.bounds().overlaps(other.where.bounds()) &&
            !work.timing.follows(timing))
          complaints.insert(
              formatted("unordered uses of {}{}", root_of(access.memory)->label(), by_host ? " by the host" : ""));
      }
    }
    if (work.timing.place == 0) continue;
    for (const Access& access : work.effects.accesses) {
      auto& earlier = uses[access.memory->root];
      earlier.emplace_back(work.timing, access);
      if (earlier.size() > uses_held_against) earlier.pop_front();
    }
  }
  return complaints;
}

}  // namespace clr
