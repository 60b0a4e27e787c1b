#include "replay/reduce/source_edit.hpp"

#include "trace/references.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// How many tokens on each side of an edit tell it from its like elsewhere.
constexpr size_t signature_context = 5;

/// Every edit that is kept lowers this, so the search ends. Among sources of one length, it prefers the plainer.
uint64_t source_weight(const Tokens& tokens) {
  uint64_t weight = 0;
  for (const Token& token : tokens) {
    const bool is_sign = token.kind == TokenKind::punctuator && token.text.size() == 1;
    const bool is_plain = is_sign || (token.kind == TokenKind::number && (token == "0" || token == "1"));
    weight += 8 + (is_plain ? 0 : 1) + (token.kind == TokenKind::word ? 1 : 0) + (token.text.starts_with("__") ? 1 : 0);
  }
  return weight;
}

struct ProgramEdits {
  Id program = 0;
  Syntax syntax;
  SourceEdits edits;
};

void drop_argument(TestCase& test, Id program, const std::string& name, uint32_t index) {
  std::set<Id> kernels;
  std::set<Id> programs{program};
  std::set<size_t> gone;
  for (size_t at = 0; at < test.steps.size(); ++at) {
    Step& step = test.steps[at];
    const std::vector<Id> used = objects_used(step.command);
    const auto uses_any = [&](const std::set<Id>& ids) {
      return std::ranges::any_of(used, [&](Id id) { return ids.contains(id); });
    };
    if (const auto* kernel = step.as<CreateKernel>()) {
      if (kernel->name != name || !uses_any(programs)) continue;
      kernels.insert(kernel->id);
      if (index < step.parameters.size()) step.parameters.erase(step.parameters.begin() + index);
    } else if (auto* argument = step.as<SetArg>()) {
      if (kernels.contains(argument->kernel) && argument->index == index) gone.insert(at);
      if (kernels.contains(argument->kernel) && argument->index > index) --argument->index;
    } else if (step.as<CloneKernel>() != nullptr && uses_any(kernels)) {
      kernels.insert(object_made(step.command));
    } else if (uses_any(programs) && object_made(step.command) != 0) {
      programs.insert(object_made(step.command));
    }
  }
  remove_steps(test, gone);
}

/// Edits that touch the tokens of an earlier one are left out.
std::optional<TestCase> with_edits(const TestCase& test, const ProgramEdits& source, std::span<const SourceEdit> edits,
                                   EditAim aim) {
  const Tokens& tokens = source.syntax.tokens;
  std::map<size_t, const Splice*> chosen;
  std::vector<std::pair<std::string, uint32_t>> arguments;
  const auto is_free = [&](const Splice& splice) {
    const auto after = chosen.lower_bound(splice.begin);
    return (after == chosen.end() || after->first >= std::max(splice.end, splice.begin + 1)) &&
           (after == chosen.begin() || std::prev(after)->second->end <= splice.begin);
  };
  for (const SourceEdit& edit : edits) {
    if (!std::ranges::all_of(edit.splices, is_free)) continue;
    for (const Splice& splice : edit.splices) {
      if (is_free(splice)) chosen.emplace(splice.begin, &splice);
    }
    if (edit.dropped_argument) arguments.push_back(*edit.dropped_argument);
  }
  Tokens edited;
  size_t at = 0;
  for (const auto& [begin, splice] : chosen) {
    for (; at < begin; ++at) edited.push_back(tokens[at]);
    const size_t first = edited.size();
    edited.insert(edited.end(), splice->with.begin(), splice->with.end());
    if (!splice->with.empty() && begin < splice->end) edited[first].spaced = tokens[begin].spaced;
    at = splice->end;
  }
  for (; at < tokens.size(); ++at) edited.push_back(tokens[at]);
  if (aim == EditAim::lightens && source_weight(edited) >= source_weight(tokens)) return std::nullopt;
  // Without it the same difference could stay, and be permitted.
  const auto forbids_contraction = [](const Token& each) {
    const Tokens words = words_of_directive(each);
    return words.size() == 4 && words[2] == "FP_CONTRACT" && words[3] == "OFF";
  };
  if (std::ranges::count_if(edited, forbids_contraction) < std::ranges::count_if(tokens, forbids_contraction))
    return std::nullopt;
  TestCase changed = test;
  changed.set_source(source.program, std::move(edited));
  std::sort(arguments.rbegin(), arguments.rend());
  for (const auto& [name, index] : arguments) drop_argument(changed, source.program, name, index);
  return changed;
}

std::string edit_signature(const Tokens& tokens, const SourceEdit& edit) {
  std::string text;
  for (const Splice& splice : edit.splices) {
    for (size_t at = splice.begin - std::min(splice.begin, signature_context);
         at < std::min(splice.end + signature_context, tokens.size()); ++at)
      text += (at == splice.begin || at == splice.end ? "\n" : " ") + tokens[at].text;
    for (const Token& token : splice.with) text += "\t" + token.text;
  }
  return formatted("{:x}", hash_of(bytes_of(text)).low);
}

}  // namespace

Pass source_pass(std::string activity, FindEdits find, Batching batching, EditAim aim) {
  const auto plan = [find = std::move(find), aim](const TestCase& test) {
    const auto sources = std::make_shared<std::vector<ProgramEdits>>();
    size_t count = 0;
    for (const Id program : test.editable) {
      std::optional<Syntax> syntax = parse_syntax(test.source(program), test.build_options(program));
      if (!syntax) continue;
      ProgramEdits& source = sources->emplace_back(ProgramEdits{program, std::move(*syntax), {}});
      EditedSource context{source.syntax};
      for (const Step& step : test.steps) {
        if (const auto* kernel = step.as<CreateKernel>()) context.kernels.insert(kernel->name);
        if (const auto* build = step.as<Build>(); build != nullptr && build->program == program)
          context.is_linked = build->compile_only;
      }
      find(context, source.edits);
      count += source.edits.size();
    }
    const auto apply = [&test, sources, aim](size_t first, size_t last) {
      std::optional<TestCase> changed;
      for (const ProgramEdits& source : *sources) {
        const size_t size = source.edits.size();
        const auto edits = std::span(source.edits).first(std::min(last, size)).subspan(std::min(first, size));
        if (auto next = edits.empty() ? std::nullopt : with_edits(changed ? *changed : test, source, edits, aim))
          changed = std::move(next);
        first -= std::min(first, size);
        last -= std::min(last, size);
      }
      return changed;
    };
    const auto signature = [sources](size_t index) {
      auto source = sources->begin();
      for (; index >= source->edits.size(); ++source) index -= source->edits.size();
      return edit_signature(source->syntax.tokens, source->edits[index]);
    };
    return Plan{count, apply, signature};
  };
  return {std::move(activity), plan, batching};
}

Pass node_pass(std::string activity, const FindNodeEdits& find, NodeOrder order, Batching batching) {
  const auto find_all = [=](const EditedSource& source, SourceEdits& edits) {
    const std::vector<Node>& nodes = source.syntax.nodes;
    for (size_t at = 0; at < nodes.size(); ++at)
      find(source.syntax, nodes[order == NodeOrder::forwards ? at : nodes.size() - 1 - at], edits);
  };
  return source_pass(std::move(activity), find_all, batching);
}

Splice without_item(const Syntax& syntax, size_t begin, size_t end) {
  if (begin > 0 && syntax.tokens[begin - 1] == ",") return {begin - 1, end};
  return {begin, end < syntax.tokens.size() && syntax.tokens[end] == "," ? end + 1 : end};
}

Tokens as_operand(const Syntax& syntax, const Node& expression) {
  Tokens tokens = syntax.slice(expression.begin, expression.expression_end());
  if (!expression.is_operation()) return tokens;
  tokens[0].spaced = false;
  tokens.insert(tokens.begin(), {TokenKind::punctuator, "("});
  tokens.push_back({TokenKind::punctuator, ")"});
  return tokens;
}

Tokens constant_like(const Syntax& syntax, const Node& expression, int value) {
  static const std::map<std::string, std::string> suffixes{{"int", ""},     {"uint", "u"},    {"long", "L"},
                                                           {"ulong", "UL"}, {"float", ".0f"}, {"double", ".0"}};
  if (expression.type.empty()) return {};
  const Node* outer = syntax.parent(expression);
  const bool is_argument = outer != nullptr && outer->kind == NodeKind::call;
  if (!is_argument && !expression.is_vector) return tokenise(std::to_string(value));
  const auto suffix = suffixes.find(expression.type);
  return tokenise(suffix != suffixes.end() ? std::to_string(value) + suffix->second
                                           : formatted("({}){}", expression.type, value));
}

size_t declarator_of(const Syntax& syntax, const Node& variable) {
  const Tokens& tokens = syntax.tokens;
  size_t start = variable.name;
  for (size_t at = start; at > 0 && is_one_of(tokens[at - 1].text, {"*", "(", "const", "restrict"}); --at) {
    if (tokens[at - 1].kind == TokenKind::punctuator) start = at - 1;
  }
  return start;
}

Splice without_variable(const Syntax& syntax, const Node& variable) {
  const Node* declaration = syntax.parent(variable);
  if (declaration == nullptr) {
    const bool is_alone = syntax.tokens[declarator_of(syntax, variable) - 1] != "," &&
                          variable.end < syntax.tokens.size() && syntax.tokens[variable.end] == ";";
    if (is_alone) return {variable.begin, variable.end + 1};
  } else if (declaration->children.size() == 1) {
    // A loop's header keeps its semicolon.
    return {declaration->begin, declaration->is_statement ? declaration->end : variable.end};
  }
  return without_item(syntax, declarator_of(syntax, variable), variable.end);
}

}  // namespace clr
