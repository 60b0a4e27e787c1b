// The operands and intermediate results of one site.

#include "replay/instrument/watcher.hpp"
#include "trace/text.hpp"

namespace clr {

Watcher::Text Watcher::with_parts(uint32_t site, const Text& text) {
  if (options_.focus != site) return text;
  const Node& node = syntax_->nodes[result_.sites[site].spot.node];
  return formatted(" (clr_take_turn(clr), {}{})", parts_of(node, std::nullopt), text);
}

Watcher::Text Watcher::part(const Node& node, std::optional<size_t> whole, const LoggedType& logged,
                            const Text& value) {
  const bool is_load = is_lvalue(node) ||
                       (node.kind == NodeKind::call && built_in(called_name(*syntax_, node)).role == Role::vector_load);
  const uint32_t word = result_.part_words();
  result_.parts.push_back({syntax_->index_of(node), whole, logged, word, is_load});
  return logging(formatted("CLR_PART({})", word), logged, 0, value, value) + ", ";
}

Watcher::Text Watcher::parts_within(const Node& node, std::optional<size_t> whole) {
  const Node* decides = syntax_->condition(node);
  const bool is_plain_assignment =
      node.kind == NodeKind::assignment && syntax_->tokens[syntax_->operator_of(node)] == "=";
  const bool selects = node.form == NodeForm::member || selects_lanes(node) ||
                       (node.kind == NodeKind::unary && syntax_->sign_of(node) == "&");
  Text text;
  for (size_t index = 0; index < node.children.size(); ++index) {
    const Node& child = syntax_->child(node, index);
    if (!child.is_expression() || (index == 0 && (is_plain_assignment || node.kind == NodeKind::call))) continue;
    // What the program does not evaluate may not be safe to.
    const bool is_chosen = decides != nullptr && index > 0 && !syntax_->type_of(*decides).is_vector();
    const bool follows_effect = index > 0 && (is_chosen || syntax_->tokens[child.begin - 1] == ",") &&
                                node.kind != NodeKind::call && !is_repeatable(syntax_->child(node, 0));
    if (follows_effect) continue;
    const bool is_whole_of_lvalue = selects && index == 0 && is_lvalue(syntax_->bare(child));
    const Text parts = is_whole_of_lvalue ? parts_within(syntax_->bare(child), whole) : parts_of(child, whole);
    const bool is_otherwise = index == 2 || syntax_->tokens[child.begin - 1] == "||";
    text += is_chosen && !parts.empty()
                ? formatted("{}({}) ? ({}0) : 0, ", is_otherwise ? "!" : "", copy(*decides), parts)
                : parts;
  }
  return text;
}

Watcher::Text Watcher::parts_of(const Node& written, std::optional<size_t> whole) {
  constexpr size_t most_parts = 200;
  const Node& node = syntax_->bare(written);
  const bool has_operands =
      syntax_->contains(node, [&](const Node& each) { return is_lvalue(each) || each.kind == NodeKind::call; });
  if (!has_operands || node.form == NodeForm::unevaluated || result_.parts.size() >= most_parts) return "";
  const Type& type = syntax_->type_of(node);
  const std::optional<LoggedType> logged = logged_as(type);
  if (!logged || logged->points_into || node.kind == NodeKind::list || !is_repeatable(node))
    return parts_within(node, whole);
  const size_t own = result_.parts.size();
  Text text = part(node, whole, *logged, copy(node));
  const Node* memory = &node;
  while (selects_lanes(*memory)) memory = &syntax_->bare(syntax_->child(*memory, 0));
  const Type& stored = syntax_->type_of(*memory);
  if (is_lvalue(*memory) && options_.logs_addresses &&
      (stored.space == AddressSpace::global || stored.space == AddressSpace::local))
    text += part(*memory, own, {*built_in_type("ulong"), stored.space, stored.size}, "&(" + copy(*memory) + ")");
  return text + parts_within(node, own);
}

}  // namespace clr
