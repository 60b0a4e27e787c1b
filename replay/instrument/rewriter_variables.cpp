// Variables and parameters: their objects, the spans that go with pointers, and the fill of those without a value.

#include "replay/instrument/rewriter.hpp"
#include "trace/hash.hpp"

namespace clr {
namespace {

/// Padding is masked by a table with a byte for each byte of an element.
constexpr uint64_t largest_mask = 4096;

/// The bits of each byte that hold a value. A union has those that all its members have.
Bytes mask_of(const Syntax& syntax, const Type& type) {
  Bytes mask(type.size, type.is_number() || type.is_union ? 0xff : type.kind == TypeKind::boolean ? 1 : 0);
  if (type.lanes == 3) std::fill_n(mask.rbegin(), type.lane_size(), 0);
  if (type.kind == TypeKind::array) {
    const Bytes element = mask_of(syntax, syntax.element_of(type));
    for (size_t at = 0; at < mask.size(); ++at) mask[at] = element[at % element.size()];
  }
  for (const Type::Field& field : type.fields) {
    Bytes part = mask_of(syntax, syntax.types[field.type]);
    if (type.is_union) part.resize(mask.size());
    for (size_t at = 0; at < part.size() && field.offset + at < mask.size(); ++at)
      mask[field.offset + at] = type.is_union ? mask[at] & part[at] : part[at];
  }
  return mask;
}

/// The token that ends a declarator: a comma or a semicolon.
size_t end_of_declarator(const Tokens& tokens, size_t at) {
  for (; !is_one_of(tokens[at].text, {",", ";"}) && at + 1 < tokens.size(); ++at) {
    if (is_one_of(tokens[at].text, {"(", "[", "{"})) at = closing_bracket(tokens, at);
  }
  return at;
}

}  // namespace

uint32_t Rewriter::object_of(const Node& declaration) {
  const auto [entry, is_new] = objects_.try_emplace(&declaration, result_.objects.size());
  const Type& type = syntax_->type_of(declaration);
  if (is_new) result_.objects.push_back({syntax_->name_of(declaration), type.kind, type.space, {}, type.size});
  return entry->second;
}

// A pointer whose own address is taken can change unseen, so its object is looked up.
bool Rewriter::has_companion(const Node& declaration) const {
  const Type& type = syntax_->type_of(declaration);
  if (type.kind != TypeKind::pointer || type.space != AddressSpace::private_memory) return false;
  return std::ranges::none_of(declaration.uses, [&](size_t use) {
    const Node* above = syntax_->parent(syntax_->nodes[use]);
    while (above->kind == NodeKind::parentheses) above = syntax_->parent(*above);
    return above->kind == NodeKind::unary && syntax_->sign_of(*above) == "&";
  });
}

SpanId Rewriter::companion_of(const Node& declaration) {
  const auto [entry, is_new] = companions_.try_emplace(&declaration);
  if (is_new) entry->second = span_flow_.add_span();
  return entry->second;
}

Rewriter::Text Rewriter::span_at(SpanId span) {
  if (declared_spans_.insert(span).second) {
    locals_ += formatted("clr_span clr_span_{} = clr_empty_span({});\n", span,
                         span == SpanFlow::anywhere ? "clr_any_object" : "clr_no_object");
  }
  return formatted("&clr_span_{}", span);
}

Rewriter::Pointer Rewriter::whole_variable(const Node& variable) {
  const Type& type = syntax_->type_of(variable);
  if (type.size == 0) refuse(variable, "an array whose size is not known");
  const uint32_t object = object_of(variable);
  const SpanId span = span_flow_.add_span();
  span_flow_.holds(span, object);
  const bool is_replaced = type.space == AddressSpace::local;
  return {formatted("clr_whole_{}(clr, {}{}, {}, {}, CLR_OBJECT_{})", space_name(type.space), is_replaced ? "" : "&",
                    syntax_->name_of(variable), span_at(span), type.size, object),
          span};
}

Rewriter::Text Rewriter::fill(const Node& declaration, const Type& type, const Text& memory) {
  const Type* element = &type;
  while (element->kind == TypeKind::array) element = &syntax_->element_of(*element);
  Bytes mask = element->size <= largest_mask ? mask_of(*syntax_, *element) : Bytes();
  if (std::ranges::count(mask, 0xff) == std::ssize(mask)) mask.clear();
  const Text name = mask.empty() ? "0" : formatted("clr_mask_{}", hash_of(mask).low);
  if (!mask.empty()) {
    std::vector<std::string> numbers;
    for (const uint8_t byte : mask) numbers.push_back(std::to_string(byte));
    require(name, formatted("static __constant uchar {}[] = {{{}}};", name, joined(numbers, ",")));
  }
  const uint32_t site =
      add_site({.kind = SiteKind::variable, .space = type.space, .object = object_of(declaration)}, declaration.name);
  return formatted("clr_fill{}(clr, {}, {}, {}, {})", type.space == AddressSpace::local ? "_local" : "", site, memory,
                   name, mask.size());
}

// A local variable becomes a pointer to storage of the same size, which is declared first so that it can be filled
// while the whole group is still together.
Rewriter::Text Rewriter::declarator(const Node& variable, Text& after) {
  const Type& type = syntax_->type_of(variable);
  const std::string& name = syntax_->name_of(variable);
  const size_t end = end_of_declarator(syntax_->tokens, variable.name);
  if (type.space == AddressSpace::local) {
    if (function_->index != 0) refuse(variable, "a kernel with local variables that another one calls");
    const Text storage = formatted("clr_storage_{}", object_of(variable));
    locals_ += formatted("__local uint {}[{}] __attribute__((aligned({})));\n", storage, (type.size + 3) / 4,
                         std::max<uint64_t>(type.alignment, 16));
    setup_ += fill(variable, type, formatted("{}, {}", storage, type.size)) + ";\n";
    result_.traits.observes_groups = true;
    return formatted("(*{}) {} = (__local void*){}", name, tokens(variable.name + 1, end), storage);
  }
  if (type.space != AddressSpace::private_memory || type.kind == TypeKind::sampler) return tokens(variable.name, end);
  const Node* initialiser = syntax_->initialiser(variable);
  if (initialiser != nullptr && has_companion(variable)) {
    const Node& inner = initialiser->kind == NodeKind::list && !initialiser->children.empty()
                            ? syntax_->child(*initialiser, 0)
                            : *initialiser;
    const SpanId span = companion_of(variable);
    return tokens(variable.name, initialiser->begin) + bound(inner, pointee(variable).space, span_at(span), span);
  }
  if (initialiser != nullptr) return tokens(variable.name, initialiser->begin) + value(*initialiser);
  if (type.kind == TypeKind::pointer) return tokens(variable.name, end) + "= 0";
  if (type.kind == TypeKind::other || type.is_const || type.size == 0) return tokens(variable.name, end);
  const Text filling = fill(variable, type, formatted("(__private void*)&{}, {}", name, type.size));
  if (syntax_->parent(variable)->is_statement) after += filling + ";\n";
  const bool fills_at_once = !syntax_->parent(variable)->is_statement && type.kind != TypeKind::array;
  return tokens(variable.name, end) + (fills_at_once ? formatted("= ({}, {})", filling, name) : "");
}

Rewriter::Text Rewriter::declaration(const Node& statement) {
  Text text;
  Text after;
  size_t at = statement.begin;
  // The types may name variables, in sizeof and __typeof__.
  const auto specifiers = [&](const Node& declared, size_t end) {
    for (const size_t index : declared.children) {
      const Node& part = syntax_->nodes[index];
      if (!part.is_expression() || part.begin < at || part.end > end) continue;
      text += tokens(at, part.begin) + plain(part);
      at = part.end;
    }
    text += tokens(at, end);
  };
  for (const size_t index : statement.children) {
    const Node& declared = syntax_->nodes[index];
    if (declared.kind == NodeKind::function) refuse(declared, "a function that is declared inside another");
    if (declared.kind != NodeKind::variable) continue;
    specifiers(declared, declared.name);
    text += declarator(declared, after);
    at = end_of_declarator(syntax_->tokens, declared.name);
  }
  return text + tokens(at, statement.end) + after;
}

Rewriter::Text Rewriter::receive_parameters(const Function& function) {
  Text text;
  const std::vector<const Node*> parameters = syntax_->parameters(*function.node);
  for (size_t index = 0; index < parameters.size(); ++index) {
    const TypeKind kind = syntax_->type_of(*parameters[index]).kind;
    const SpanId span = companion_of(*parameters[index]);
    if (has_companion(*parameters[index]) || kind == TypeKind::image || kind == TypeKind::sampler) {
      text += formatted("*{} = *clr_given_{};\n", span_at(span), index);
    } else if (kind == TypeKind::pointer) {
      span_flow_.flows(span, SpanFlow::anywhere);
    }
  }
  return text;
}

Rewriter::Text Rewriter::receive_arguments(const Function& kernel) {
  Text text;
  for (const Node* parameter : syntax_->parameters(*kernel.node)) {
    const uint32_t index = result_.own_arguments++;
    const Type& type = syntax_->type_of(*parameter);
    const bool is_handle = type.kind == TypeKind::image || type.kind == TypeKind::sampler;
    if (type.kind != TypeKind::pointer && !is_handle) continue;
    const AddressSpace space = is_handle ? AddressSpace::global : pointee(*parameter).space;
    const std::string& name = syntax_->name_of(*parameter);
    const auto object = static_cast<uint32_t>(result_.objects.size());
    result_.objects.push_back({name, type.kind, space, index});
    result_.traits.observes_groups |= space == AddressSpace::local;
    if (parameter->uses.empty() && space != AddressSpace::global) continue;
    result_.described.push_back(object);
    const SpanId span = companion_of(*parameter);
    span_flow_.holds(span, object);
    if (!is_handle && !has_companion(*parameter)) span_flow_.flows(span, SpanFlow::anywhere);
    text += formatted("*{} = ", span_at(span));
    if (type.kind == TypeKind::image) {
      result_.traits.images = true;
      text += formatted("clr_image(clr_sizes_{0}, clr_cell_{0}, {0}, CLR_SHIFT_{0});\n", object);
    } else if (type.kind == TypeKind::sampler) {
      text += formatted("clr_sampler(clr_sizes_{}.x);\n", object);
    } else {
      text += formatted(
          "clr_argument(clr, CLR{0}_ADDRESS({1}), clr_sizes_{2}, clr_in_{3}, {2}, CLR_SHIFT_{2}, CLR_SLOT_{2});\n",
          space == AddressSpace::constant ? "_CONSTANT" : "", name, object, space_name(space));
    }
    if (space != AddressSpace::local) continue;
    // The fill belongs to what the parameter points to, and not to the parameter, which is an object of its own.
    objects_[parameter] = object;
    text += fill(*parameter, pointee(*parameter), formatted("{}, (uint)clr_sizes_{}.y", name, object)) + ";\n";
    objects_.erase(parameter);
  }
  return text;
}

}  // namespace clr
