// Calls: of the program's own functions, and of the built-in ones that use memory.

#include "replay/instrument/rewriter.hpp"

namespace clr {
namespace {

// The values that Clang's header gives these.
constexpr int64_t order_relaxed = 0;
constexpr int64_t order_acquire = 2;
constexpr int64_t order_release = 3;
constexpr int64_t order_sequential = 5;
constexpr int64_t scope_device = 2;
constexpr int64_t scope_all_devices = 3;

}  // namespace

Rewriter::Text Rewriter::with_arguments(const Node& call, const std::map<size_t, Text>& replaced) {
  std::vector<std::string> arguments;
  for (size_t index = 1; index < call.children.size(); ++index) {
    const auto found = replaced.find(index - 1);
    arguments.push_back(found != replaced.end() ? found->second : value(syntax_->child(call, index)));
  }
  return formatted("{}({})", called_name(*syntax_, call), joined(arguments, ", "));
}

Rewriter::Pointer Rewriter::own_call(const Node& node, const Function& callee) {
  const Syntax& its = *units_[callee.unit];
  const std::vector<const Node*> parameters = its.parameters(*callee.node);
  if (parameters.size() + 1 != node.children.size()) refuse(node, "a call that does not match its function");
  Text arguments;
  Text spans;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const Node& argument = syntax_->child(node, index + 1);
    const TypeKind kind = its.type_of(*parameters[index]).kind;
    const bool is_handle = kind == TypeKind::image || kind == TypeKind::sampler;
    if (kind != TypeKind::pointer && !is_handle) {
      arguments += value(argument) + ", ";
      continue;
    }
    const Pointer given = is_handle ? Pointer{plain(argument), handle(argument)} : pointer(argument);
    span_flow_.flows(given.span, companion_of(*parameters[index]));
    arguments += given.text + ", ";
    spans += ", " + span_at(given.span);
  }
  Pointer result;
  if (is_pointer(node)) {
    result.span = span_flow_.add_span();
    span_flow_.flows(companion_of(*callee.node), result.span);
  }
  result.text = formatted("{}({}clr, clr_chain + {}u, {}{})", called_name(*syntax_, node), arguments,
                          graph_.first_chain(node), is_pointer(node) ? span_at(result.span) : "0", spans);
  return result;
}

/// An argument that points to one value, which the function uses.
Rewriter::Text Rewriter::through(const Node& call, size_t argument, uint32_t how) {
  const Node& node = syntax_->child(call, argument + 1);
  if (!is_pointer(node)) return value(node);
  const Type& type = pointee(node);
  const Extent extent{type.space, type.size, type.alignment, type.lane_size()};
  return typed_as(node, checked(call, pointer(node), extent, {how}));
}

Rewriter::Text Rewriter::vector_access(const Node& node, const BuiltIn& function) {
  const size_t last = node.children.size() - 1;
  const Node& start = syntax_->child(node, last);
  const Type& lane = pointee(start);
  const uint32_t stride = function.is_aligned && function.lanes == 3 ? 4 : function.lanes;
  const Extent extent{lane.space, lane.size * function.lanes, lane.size * (function.is_aligned ? stride : 1),
                      lane.size};
  const auto access = [&](std::map<size_t, Text> arguments, const Use& use) {
    const Text offset = value(syntax_->child(node, last - 1));
    Pointer address = pointer(start);
    address.text = formatted("{} + (size_t)({}) * {}", address.text, offset, stride);
    arguments[last - 2] = "0";
    arguments[last - 1] = typed_as(start, checked(node, address, extent, use));
    return with_arguments(node, arguments);
  };
  if (function.role == Role::vector_load) return access({}, {clr_read});
  const Node& stored = syntax_->child(node, 1);
  if (syntax_->type_of(stored).lanes != function.lanes) return access({}, {clr_write});
  return storing(stored, value(stored), [&](const Text& name, const Use& use) { return access({{0, name}}, use); });
}

/// `how`, as the arguments for order and scope change it. One that is not constant counts as the strongest.
uint32_t Rewriter::ordering(const Node& call, uint32_t how, size_t first_order) const {
  const size_t count = call.children.size() - 1;
  if (first_order >= count) return how;
  const int64_t order = syntax_->child(call, first_order + 1).constant.value_or(order_sequential);
  if (order == order_relaxed || order == order_acquire) how &= ~uint32_t{clr_releases};
  if (order == order_relaxed || order == order_release) how &= ~uint32_t{clr_acquires};
  const size_t orders = built_in(called_name(*syntax_, call)).takes_expected ? 2 : 1;
  const int64_t scope =
      count > first_order + orders ? syntax_->child(call, count).constant.value_or(scope_device) : scope_device;
  return scope == scope_device || scope == scope_all_devices ? how : how | clr_within_group;
}

Rewriter::Text Rewriter::atomic(const Node& node, const BuiltIn& function) {
  const std::string& name = called_name(*syntax_, node);
  const bool has_operand = (function.how & clr_atomic_write) != 0 && !name.starts_with("atomic_flag");
  const size_t operands = 1 + (has_operand ? 1 : 0) + (function.takes_expected ? 1 : 0);
  const uint32_t how = name.ends_with("_explicit") ? ordering(node, function.how, operands) : function.how;
  result_.traits.atomics = true;
  result_.traits.signals |= (how & (clr_releases | clr_acquires)) != 0;
  result_.traits.global_barriers |= (how & clr_within_group) != 0;
  std::map<size_t, Text> arguments{{0, through(node, 0, how)}};
  if (function.takes_expected) arguments[1] = through(node, 1, clr_read | clr_write);
  return with_arguments(node, arguments);
}

// A copy that would overrun copies nothing.
Rewriter::Text Rewriter::copy(const Node& node) {
  result_.traits.copies = result_.traits.global_barriers = true;
  const bool is_strided = node.children.size() == 6;
  const Text count = temporary("size_t");
  const Text stride = temporary("size_t");
  Text text = formatted("({} = {}, ", count, value(syntax_->child(node, 3)));
  text += formatted("{} = {}, ", stride, is_strided ? value(syntax_->child(node, 4)) : "1");
  std::map<size_t, Text> arguments{{2, count}};
  if (is_strided) arguments[3] = stride;
  std::vector<std::string> sides;
  for (size_t index = 0; index < 2; ++index) {
    const Node& side = syntax_->child(node, index + 1);
    const Type& type = pointee(side);
    const uint32_t how = index == 0 ? clr_write : clr_read;
    const Pointer start = pointer(side);
    const Text name = temporary(space_qualifier(type.space) + " void*");
    text += formatted("{} = {}, ", name, untyped(type.space, start.text));
    arguments[index] = typed_as(side, name);
    span_flow_.accesses(start.span, type.space, type.size, how);
    const Site site{.space = type.space, .size = type.size, .alignment = type.size};
    sides.push_back(formatted("clr_copy_side({0}, {1}, CLR_ADDRESS({2}), clr_in_{3}, {4}, {5} * {6}, {6}, {7})",
                              probe(site, node.begin), span_at(start.span), name, space_name(type.space), count,
                              type.space == AddressSpace::global ? stride : "1", type.size, how));
  }
  text += formatted("clr_meet(clr, clr_chain, {}), ", add_site({SiteKind::barrier}, node.begin));
  return formatted("{0}clr_hold_group(), {1} = {2} ? {1} : 0, clr_hold_group(), {3})", text, count,
                   joined(sides, " & "), with_arguments(node, arguments));
}

/// The span that describes an image or a sampler.
SpanId Rewriter::handle(const Node& written) {
  const Node& node = syntax_->bare(written);
  const Node* referent = syntax_->referent(node);
  if (referent != nullptr && referent->kind == NodeKind::parameter) return companion_of(*referent);
  // Clang leaves the parentheses out of a sampler's initialiser, so that need not start at the "=".
  if (referent != nullptr && !referent->children.empty()) return handle(syntax_->nodes[referent->children.back()]);
  if (!node.constant) refuse(node, "an image or a sampler that is chosen as the kernel runs");
  const SpanId span = span_flow_.add_span();
  declared_spans_.insert(span);
  locals_ += formatted("clr_span clr_span_{} = clr_sampler({});\n", span, *node.constant);
  return span;
}

// A read that would miss the image reads its first pixel, and such a write is not made.
Rewriter::Text Rewriter::image_access(const Node& node, Role role) {
  const Node& second = syntax_->child(node, 2);
  const bool has_sampler = syntax_->types[second.converted_type].kind == TypeKind::sampler;
  const size_t at = has_sampler ? 2 : 1;
  const Type& type = syntax_->types[syntax_->child(node, at + 1).converted_type];
  const SpanId image = handle(syntax_->child(node, 1));
  span_flow_.accesses(image, AddressSpace::global, 1, role == Role::image_read ? clr_read : clr_write);
  const Text name = temporary(type.name());
  Text assigned = formatted("{} = {}", name, value(syntax_->child(node, at + 1)));
  const Text lanes = type.lanes == 1 ? name + ", 0, 0" : type.lanes == 2 ? name + ", 0" : name + ".xyz";
  const Text pixel = formatted("({}3)({})", type.lane, lanes);
  const Text start = formatted("{}, {}", probe({.space = AddressSpace::global}, node.begin), span_at(image));
  if (role == Role::image_write) {
    const Node& written = syntax_->nodes[node.children.back()];
    return storing(written, loose_pixel(node, written, value(written), ""), [&](const Text& colour, const Use& use) {
      return formatted("({}, clr_has_pixel({}, {}, {}, {}) ? {} : (void)0)", assigned, start, pixel, use.how, use.value,
                       with_arguments(node, {{at, name}, {node.children.size() - 2, colour}}));
    });
  }
  Text test = formatted("clr_has_pixel({}, {}, clr_read, 0)", start, pixel);
  if (has_sampler && type.kind == TypeKind::floating) {
    test = formatted("clr_has_sample({}, {}, {})", start, span_at(handle(second)), pixel);
  } else if (has_sampler) {
    test = formatted("(({})->base || {})", span_at(handle(second)), test);
  }
  Text sampling;
  if (has_sampler && options_.takes_latitude) {
    const Text sampler = span_at(handle(second));
    sampling = formatted("{}, {:d}", sampler, type.kind == TypeKind::integer);
    if (type.kind == TypeKind::floating)
      assigned +=
          formatted(", {} += clr_coordinate_error(clr, {}, {}, {})", name,
                    latitude_site(called_name(*syntax_, node), clr_inexact, node.begin), span_at(image), sampler);
  }
  const Text read = with_arguments(node, {{at, formatted("{} ? {} : ({})0", test, name, type.name())}});
  return formatted("({}, {})", assigned, loose_pixel(node, node, read, sampling));
}

Rewriter::Text Rewriter::call(const Node& node) {
  if (const Function* callee = graph_.callee(node)) return own_call(node, *callee).text;
  const std::string& name = called_name(*syntax_, node);
  const BuiltIn function = built_in(name);
  const size_t count = node.children.size() - 1;
  Traits& traits = result_.traits;
  traits.observes_groups |=
      function.gathers_group() || function.role == Role::local_query || function.role == Role::group_query;
  switch (function.role) {
    case Role::barrier:
    case Role::sub_group_barrier:
    case Role::collective:
    case Role::wait: return barrier(node, function.role);
    case Role::fence:
      traits.signals = true;
      return formatted("(clr_fence(clr, {}), {})", ordering(node, function.how, 1), with_arguments(node, {}));
    case Role::vector_load:
    case Role::vector_store: return vector_access(node, function);
    case Role::atomic: return atomic(node, function);
    case Role::stores_through_last: return with_arguments(node, {{count - 1, through(node, count - 1, clr_write)}});
    case Role::copy: return copy(node);
    case Role::image_read:
    case Role::image_write: return image_access(node, function.role);
    case Role::conversion:
    case Role::mul24:
    case Role::clamp:
    case Role::smoothstep: return bounded_call(node, function);
    case Role::passes_pointer:
    case Role::leaves_memory_alone: return with_arguments(node, {});
    case Role::plain:
    case Role::global_query:
    case Role::local_query:
    case Role::group_query: break;
  }
  for (size_t index = 1; index <= count; ++index) {
    if (is_pointer(syntax_->child(node, index))) refuse(node, formatted("a pointer that is passed to {}", name));
  }
  return with_arguments(node, {});
}

}  // namespace clr
