// Loads and stores. An lvalue becomes *(T*)probe(&lvalue), so whatever operator is applied to it stays as it was.

#include <bit>
#include <numeric>

#include "replay/instrument/rewriter.hpp"

namespace clr {
namespace {

/// The lanes that a name such as "xy", "s0f" or "odd" selects from a vector.
std::vector<uint32_t> selected_lanes(const std::string& name, uint32_t lanes) {
  std::vector<uint32_t> selected;
  const uint32_t half = (lanes + 1) / 2;
  if (is_one_of(name, {"lo", "hi", "even", "odd"})) {
    for (uint32_t index = 0; index < half; ++index)
      selected.push_back(name == "lo" ? index : name == "hi" ? half + index : 2 * index + (name == "odd" ? 1 : 0));
    return selected;
  }
  const std::string letters = lower_case(name);
  const bool is_numbered = letters[0] == 's';
  for (const char letter : letters.substr(is_numbered ? 1 : 0)) {
    const size_t at = std::string_view(is_numbered ? "0123456789abcdef" : "xyzwrgba").find(letter);
    selected.push_back(static_cast<uint32_t>(is_numbered ? at : at % 4));
  }
  return selected;
}

uint64_t lane_size_of(const Type& type) {
  return type.is_number() ? type.lane_size() : std::min<uint64_t>(type.alignment, 4);
}

}  // namespace

Rewriter::Place Rewriter::element(const Node& subscript, Indices indices) {
  const size_t which = is_pointer(syntax_->child(subscript, 0)) ? 0 : 1;
  const Node& base = syntax_->bare(syntax_->child(subscript, which));
  const Node& index = syntax_->child(subscript, 1 - which);
  const Type& type = syntax_->type_of(base);
  if (type.kind != TypeKind::array || type.size == 0) {
    const Pointer start = pointer(base);
    return {formatted("{}[{}]", start.text, value(index)), start.span};
  }
  Place part = place(base, indices);
  const bool is_open_ended = base.form == NodeForm::member && type.length <= 1 && part.span;
  const bool is_known_to_fit = index.constant && static_cast<uint64_t>(*index.constant) < type.length;
  if (indices == Indices::unchecked || is_open_ended || is_known_to_fit) {
    part.text += "[" + value(index) + "]";
  } else {
    if (part.stray.empty()) part.stray = "&" + temporary("clr_stray", "{0, 0}");
    part.text += formatted("[clr_index(({}), {}, {})]", value(index), type.length, part.stray);
  }
  return part;
}

Rewriter::Place Rewriter::place(const Node& written, Indices indices) {
  const Node& node = syntax_->bare(written);
  if (!is_lvalue(node) || node.form == NodeForm::swizzle)
    return {"(" + (is_lvalue(node) ? unconverted(node) : loosened(node)) + ")"};
  if (const Node* variable = syntax_->referent(node)) {
    if (syntax_->type_of(*variable).space == AddressSpace::global)
      refuse(node, "a global variable, which keeps its value between launches");
    return {.text = plain(node), .variable = variable};
  }
  if (node.kind == NodeKind::subscript) return element(node, indices);
  const Node& base = syntax_->child(node, 0);
  Place whole;
  if (is_pointer(base)) {
    const Pointer start = pointer(base);
    whole = {"(*" + start.text + ")", start.span};
  } else {
    whole = place(base, indices);
  }
  if (node.kind == NodeKind::unary) return whole;
  const Type& record = is_pointer(base) ? pointee(base) : syntax_->type_of(base);
  whole.text += "." + syntax_->tokens[node.expression_end() - 1].text;
  whole.may_alias |= record.has_overlays;
  whole.is_packed |= record.is_packed;
  return whole;
}

Rewriter::Text Rewriter::checked(const Node& node, const Pointer& address, const Extent& extent, const Use& use,
                                 const Text& stray) {
  const uint32_t how = use.how | static_cast<uint32_t>(std::countr_zero(extent.lane_size)) << clr_lane_size_at;
  const uint64_t piece = std::gcd(extent.size, how >> clr_lanes_at != 0 ? extent.lane_size : extent.alignment);
  span_flow_.accesses(address.span, extent.space, piece, how);
  uint64_t& largest = result_.largest_access[extent.space];
  largest = std::max(largest, extent.size);
  const Site site{.space = extent.space, .size = extent.size, .alignment = extent.alignment};
  return formatted("clr_at_{}({}, {}, {}, {}, {}, {}, {}, {})", space_name(extent.space), probe(site, node.begin),
                   untyped(extent.space, address.text), span_at(address.span), stray.empty() ? "&clr->no_stray" : stray,
                   extent.size, extent.alignment, how, use.value);
}

Rewriter::Text Rewriter::accessed_place(const Node& node, Place target, const Type& type, const Use& use) {
  if (type.size == 0 || type.kind == TypeKind::image || type.kind == TypeKind::sampler) return target.text;
  const auto known = objects_.find(target.variable);
  const bool is_followed = known != objects_.end() && known->second == options_.followed_object;
  const AddressSpace space = target.variable != nullptr ? syntax_->type_of(*target.variable).space : type.space;
  const bool needs_span = target.span || space == AddressSpace::local || is_followed;
  if (!needs_span && target.stray.empty()) return target.text;
  Text address;
  if (needs_span) {
    Pointer start{"&" + target.text, target.span.value_or(SpanFlow::nowhere)};
    if (!target.span) {
      const Pointer whole = whole_variable(*target.variable);
      start = {formatted("({}, {})", whole.text, start.text), whole.span};
    }
    address = checked(node, start, {space, type.size, target.is_packed ? 1 : type.alignment, lane_size_of(type)}, use,
                      target.stray);
  } else {
    result_.largest_access[space] = std::max(result_.largest_access[space], type.size);
    const Text object = target.variable != nullptr ? std::to_string(object_of(*target.variable)) : "clr_no_object";
    address =
        formatted("clr_element_{}({}, &{}, {}, {}, {})", space_name(space),
                  probe({.space = space, .size = type.size}, node.begin), target.text, target.stray, object, use.how);
  }
  if (!type.is_number() || (!target.may_alias && !target.is_packed)) {
    const bool is_whole_vector = node.form == NodeForm::swizzle;
    return formatted("(*(__typeof__(&{}{})){})", is_whole_vector ? "*" : "",
                     "(" + plain(is_whole_vector ? syntax_->child(node, 0) : node) + ")", address);
  }
  // A bare pointer to a member promises its type's alignment, and that no other type is stored there.
  const Text loose = formatted("clr_{}_{}", target.is_packed ? "packed" : "overlaid", type.name());
  require(loose, formatted("typedef {} __attribute__((may_alias{})) {};", type.name(),
                           target.is_packed ? ", aligned(1)" : "", loose));
  return formatted("(*(volatile {} {}*){})", space_qualifier(space), loose, address);
}

// Lanes have no address, so the probe goes round the whole vector. `lanes` are those that are used of this node.
Rewriter::Text Rewriter::accessed_lanes(const Node& written, Use use, std::vector<uint32_t> lanes) {
  const Node& node = syntax_->bare(written);
  const auto with_lanes = [&] {
    for (const uint32_t lane : lanes) use.how |= 1U << (clr_lanes_at + lane % 16);
    return use;
  };
  const bool is_indexed =
      node.kind == NodeKind::subscript && is_lvalue(node) && syntax_->type_of(syntax_->child(node, 0)).is_vector();
  if (is_indexed) {
    const Node& vector = syntax_->child(node, 0);
    const Node& index = syntax_->child(node, 1);
    const uint32_t count = syntax_->type_of(vector).lanes;
    if (index.constant && static_cast<uint64_t>(*index.constant) < count)
      return formatted("{}[{}]", accessed_lanes(vector, use, {static_cast<uint32_t>(*index.constant)}),
                       *index.constant);
    const Text whole = accessed_lanes(vector, use, {});
    return formatted("{}[clr_lane({}, ({}), {}, {})]", whole, probe({}, node.begin), value(index), count, use.how);
  }
  if (node.form != NodeForm::swizzle)
    return accessed_place(node, place(node, Indices::checked), syntax_->type_of(node), with_lanes());
  const Node& base = syntax_->child(node, 0);
  const Type& vector = is_pointer(base) ? pointee(base) : syntax_->type_of(base);
  const std::string& name = syntax_->tokens[node.expression_end() - 1].text;
  const std::vector<uint32_t> selected = selected_lanes(name, vector.lanes);
  for (uint32_t& lane : lanes) lane = selected[lane % selected.size()];
  if (lanes.empty()) lanes = selected;
  if (!is_pointer(base)) return accessed_lanes(base, use, lanes) + "." + name;
  const Pointer start = pointer(base);
  return accessed_place(node, {"(*" + start.text + ")", start.span}, vector, with_lanes()) + "." + name;
}

Rewriter::Text Rewriter::accessed(const Node& node, Use use) { return accessed_lanes(node, std::move(use), {}); }

}  // namespace clr
