#include "replay/instrument/rewriter.hpp"

#include <utility>

#include "replay/text/look_up.hpp"

namespace clr {
namespace {

bool is_function_definition(const Syntax& syntax, const Node& node) {
  return node.kind == NodeKind::function && syntax.body(node) != nullptr;
}

/// Where a function's declaration starts, with any attributes that libclang leaves out of it.
size_t start_of(const Syntax& syntax, const Node& function, size_t earliest) {
  size_t start = function.begin;
  while (start > earliest && syntax.tokens[start - 1].kind != TokenKind::directive &&
         !is_one_of(syntax.tokens[start - 1].text, {";", "}"}))
    --start;
  return start;
}

}  // namespace

std::string_view space_name(AddressSpace space) {
  using enum AddressSpace;
  return look_up(space, {{global, "global"},
                         {constant, "constant"},
                         {local, "local"},
                         {private_memory, "private"},
                         {unknown, "generic"}});
}

std::string space_qualifier(AddressSpace space) {
  return space == AddressSpace::unknown ? "" : formatted("__{}", space_name(space));
}

std::string untyped(AddressSpace space, const std::string& pointer) {
  return formatted("({} void*)({})", space_qualifier(space), pointer);
}

Rewriter::Rewriter(std::span<const Syntax* const> units, const std::string& kernel, const InstrumentOptions& options)
    : units_(units), options_(options), graph_(units, kernel), uniformity_(units, graph_) {}

Instrumented Rewriter::run() {
  for (size_t unit = 0; unit < units_.size(); ++unit) result_.sources.push_back(unit_text(unit));
  for (const Function& function : graph_.functions()) result_.functions.push_back(function.described);
  result_.objects.push_back({.kind = TypeKind::pointer, .space = AddressSpace::global});
  result_.traits.lookups = span_flow_.resolve(result_.objects);
  result_.traits.gathers = graph_.gathers(*graph_.functions()[0].node);
  result_.traits.takes_latitude = options_.takes_latitude;
  result_.traits.signals &= result_.traits.atomics;
  return std::move(result_);
}

// Clang leaves a statement that it cannot make sense of out of the tree, and so it would go unchecked.
void Rewriter::refuse_errors() const {
  for (const auto& [token, message] : syntax_->errors) {
    const auto is_dropped_with = [&, at = token](const Node& node) {
      return is_function_definition(*syntax_, node) && node.begin <= at && at < node.end &&
             graph_.declared(unit_, node) == nullptr;
    };
    if (std::ranges::any_of(syntax_->nodes, is_dropped_with)) continue;
    throw Unsupported(formatted("code that libclang does not accept ({})", message),
                      token < syntax_->tokens.size() ? std::optional(Spot{unit_, token}) : std::nullopt);
  }
}

void Rewriter::refuse(const Node& node, const std::string& what) const {
  throw Unsupported(what, Spot{unit_, node.begin});
}

Rewriter::Text Rewriter::unit_text(size_t unit) {
  unit_ = unit;
  syntax_ = units_[unit];
  required_.clear();
  refuse_errors();
  Text text;
  size_t at = 0;
  for (const Node& node : syntax_->nodes) {
    if (node.parent != no_node || node.kind != NodeKind::function || node.begin < at) continue;
    const Function* function = graph_.declared(unit, node);
    const bool is_definition = is_function_definition(*syntax_, node);
    if (function == nullptr && !is_definition) continue;
    text += tokens(at, is_definition ? start_of(*syntax_, node, at) : node.begin);
    if (function != nullptr && is_definition) {
      const Text attributes =
          function->index == 0 ? "CLR_GROUP_SIZE " + tokens(start_of(*syntax_, node, at), node.begin) : "";
      const Text body = definition(*function);
      text += "\n" + std::exchange(requirements_, {}) + attributes + header(node, *function) + body + "\n";
    } else if (function != nullptr && function->index != 0) {
      text += header(node, *function);
    }
    at = node.end;
  }
  return text + tokens(at, syntax_->tokens.size());
}

Rewriter::Text Rewriter::added_parameters(const Function& function) {
  if (function.index == 0) {
    Text text = "CLR_PARAMETERS";
    for (const uint32_t object : result_.described) {
      text += formatted(", ulong4 clr_sizes_{}", object);
      if (result_.objects[object].kind == TypeKind::image) text += formatted(", ulong clr_cell_{}", object);
    }
    return text;
  }
  const Syntax& syntax = *units_[function.unit];
  Text text = "CLR_CONTEXT, uint clr_chain, __private clr_span* clr_result_span";
  const std::vector<const Node*> parameters = syntax.parameters(*function.node);
  for (size_t index = 0; index < parameters.size(); ++index) {
    if (has_span(syntax.type_of(*parameters[index]))) text += formatted(", CLR_SPAN clr_given_{}", index);
  }
  return text;
}

// A kernel that another one calls becomes an ordinary function. An inline function gets a definition that can be
// linked to, since the probes may make it too large to inline.
Rewriter::Text Rewriter::header(const Node& declared, const Function& function) {
  const Tokens& all = syntax_->tokens;
  const Node* body = syntax_->body(declared);
  const size_t end = body != nullptr ? body->begin : declared.end;
  size_t open = declared.name;
  while (open < end && all[open] != "(") ++open;
  if (open == end) refuse(declared, "a function that is declared through a typedef");
  const size_t close = closing_bracket(all, open);
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::any_of(&all[declared.begin], &all[open],
                       [&](const Token& each) { return is_one_of(each.text, words); });
  };
  const bool is_demoted = function.index != 0 && has({"kernel", "__kernel"});
  Text text;
  for (size_t at = declared.begin; at < end; ++at) {
    const std::string& word = all[at].text;
    if (at == open) {
      const bool has_parameters = !syntax_->parameters(declared).empty();
      text += "(" + (has_parameters ? tokens(open + 1, close) + ", " : "") + added_parameters(function) + ") ";
      at = close;
    } else if (is_demoted && word == "__attribute__") {
      at = closing_bracket(all, at + 1);
    } else if (is_one_of(word, {"inline", "__inline", "__inline__"}) && !has({"static"})) {
      text += units_.size() > 1 && !has({"extern"}) ? "static " : "";
    } else if (!is_demoted || !is_one_of(word, {"kernel", "__kernel"})) {
      text += tokens(at, at + 1);
    }
  }
  return text;
}

Rewriter::Text Rewriter::definition(const Function& function) {
  function_ = &function;
  locals_.clear();
  setup_.clear();
  declared_spans_.clear();
  const Node& body = *syntax_->body(*function.node);
  const bool is_kernel = function.index == 0;
  const Text received = is_kernel ? receive_arguments(function) : receive_parameters(function);
  const Text inside = statements(body.children, body.begin + 1, body.end - 1);
  if (options_.takes_latitude) note_unfollowed(*function.node);
  if (is_kernel)
    return formatted("{{\nCLR_ENTER\n{}{}{}clr_start();\n{}clr_end: clr_leave(clr);\n}}", locals_, received, setup_,
                     inside);
  return formatted("{{\n{}{}{}{}}}", locals_, received, inside,
                   graph_.gathers(body) ? rejoin(*function.node) + ";\n" : "");
}

Rewriter::Text Rewriter::tokens(size_t begin, size_t end) const {
  Text text;
  for (size_t at = begin; at < end; ++at) {
    const Token& token = syntax_->tokens[at];
    if (token.kind == TokenKind::directive) text += '\n';
    text += token.text;
    text += token.kind == TokenKind::directive || token == ";" ? '\n' : ' ';
  }
  return text;
}

Rewriter::Text Rewriter::spliced(const Node& node, const std::function<Text(const Node&)>& render) const {
  Text text;
  size_t at = node.begin;
  for (const size_t index : node.children) {
    const Node& child = syntax_->nodes[index];
    if (child.begin < at) continue;
    text += tokens(at, child.begin);
    text += render(child) + " ";
    at = child.end;
  }
  return text + tokens(at, node.is_expression() ? node.expression_end() : node.end);
}

uint32_t Rewriter::add_site(Site site, size_t token) {
  site.spot = {unit_, token};
  site.function = function_->index;
  result_.sites.push_back(std::move(site));
  return static_cast<uint32_t>(result_.sites.size() - 1);
}

Rewriter::Text Rewriter::temporary(const Text& type, const Text& initialiser) {
  Text name = formatted("clr_{}", temporaries_++);
  locals_ += formatted("{} {}{};\n", type, name, initialiser.empty() ? "" : " = " + initialiser);
  return name;
}

void Rewriter::require(const Text& name, const Text& definition) {
  if (required_.insert(name).second) requirements_ += definition + "\n";
}

Instrumented instrument(std::span<const Syntax* const> units, const std::string& kernel,
                        const InstrumentOptions& options) {
  return Rewriter(units, kernel, options).run();
}

}  // namespace clr
