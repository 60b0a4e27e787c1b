// Barriers, and the votes that keep a group together on its way to them. runtime/barriers.cl explains the votes.

#include <utility>

#include "replay/instrument/rewriter.hpp"

namespace clr {
namespace {

// The values that Clang's header gives these.
constexpr int64_t local_fence = 1;
constexpr int64_t scope_work_group = 1;

}  // namespace

Rewriter::Text Rewriter::barrier(const Node& node, Role role) {
  if (role == Role::collective || role == Role::wait) {
    const Text start = probe({SiteKind::barrier}, node.begin);
    return formatted("(clr_{}({}), {})", role == Role::wait ? "wait" : "meet", start, with_arguments(node, {}));
  }
  const Node& flags = syntax_->child(node, 1);
  Traits& traits = result_.traits;
  traits.global_barriers |= !flags.constant || (*flags.constant & ~local_fence) != 0;
  traits.sub_group_barriers |= role == Role::sub_group_barrier;
  const Text start =
      role == Role::barrier ? "clr_barrier(" + probe({SiteKind::barrier}, node.begin) : "clr_sub_group_barrier(clr";
  // The flags must not be evaluated twice, so where they are not constant the real barrier has all.
  const Text noted = formatted("{}, {})", start, value(flags));
  const Text real =
      with_arguments(node, {{0, "CLR_BARRIER_FLAGS(" + (flags.constant ? plain(flags) : "CLR_BOTH_FENCES") + ")"}});
  const bool is_wide = node.children.size() > 2 && syntax_->child(node, 2).constant != scope_work_group;
  if (role != Role::barrier || !is_wide) return formatted("({}, {})", noted, real);
  traits.signals = true;
  return formatted("(clr_fence(clr, clr_acquires), {}, {}, clr_fence(clr, clr_releases))", noted, real);
}

Rewriter::Text Rewriter::vote(size_t token, size_t region, const Text& choice) {
  result_.traits.votes = true;
  return formatted("clr_vote(clr, {}, {}, {})", add_site({SiteKind::branch}, token), region, choice);
}

std::vector<const Node*> Rewriter::jumps_out_of(Nodes list) const {
  const Node bounds{.begin = syntax_->nodes[list.front()].begin, .end = syntax_->nodes[list.back()].end};
  const auto has_label = [&](const std::string& name) {
    return std::ranges::any_of(list, [&](size_t index) {
      return syntax_->contains(syntax_->nodes[index], [&](const Node& node) {
        return node.kind == NodeKind::label && syntax_->tokens[node.begin] == name;
      });
    });
  };
  std::vector<const Node*> jumps;
  for (const size_t index : list) {
    syntax_->contains(syntax_->nodes[index], [&](const Node& node) {
      const Node* target = jump_target(*syntax_, node);
      const bool stays = target == nullptr || target->is_within(bounds) ||
                         (node.form == NodeForm::jump && has_label(syntax_->tokens[node.begin + 1].text));
      if (!stays) jumps.push_back(&node);
      return false;
    });
  }
  return jumps;
}

// The ways join again where the farthest jump lands. For a continue, that is the end of the loop's body.
size_t Rewriter::region_after(const std::vector<const Node*>& jumps, size_t otherwise) const {
  const Node* farthest = nullptr;
  for (const Node* each : jumps) {
    const Node* target = jump_target(*syntax_, *each);
    if (each->form == NodeForm::loop_continue)
      target =
          target->kind == NodeKind::do_loop ? &syntax_->child(*target, 0) : &syntax_->nodes[target->children.back()];
    if (farthest == nullptr || farthest->is_within(*target)) farthest = target;
  }
  return farthest != nullptr ? id_of(*farthest) : otherwise;
}

size_t Rewriter::region_of(const Node& node) const {
  const size_t index = syntax_->index_of(node);
  return region_after(jumps_out_of({&index, 1}), id_of(node));
}

Rewriter::Text Rewriter::decision(const Node& node) {
  const Node& condition = *syntax_->condition(node);
  const auto gathers = [&](size_t index) {
    return (&syntax_->nodes[index] != &condition || node.is_loop()) && graph_.gathers(syntax_->nodes[index]);
  };
  const Text text = value(condition);
  if (std::ranges::none_of(node.children, gathers) || syntax_->type_of(condition).is_vector() ||
      !uniformity_.varies(*syntax_, condition))
    return text;
  if (node.kind != NodeKind::selection) return vote(condition.begin, region_of(node), "(" + text + ") ? 1 : 0");
  return "(int)" + vote(condition.begin, region_of(node), "(uint)(" + text + ")");
}

// Other jumps in a loop may be voted on, and a vote is a barrier too.
bool Rewriter::skips_barrier(const Node& jump) const {
  const Node& target = *jump_target(*syntax_, jump);
  if (!graph_.gathers(target)) return false;
  if (jump.form == NodeForm::loop_break || jump.form == NodeForm::jump) return true;
  const auto is_skipped = [&](const Node& node) {
    const bool is_other_jump = jump_target(*syntax_, node) != nullptr && node.form != jump.form;
    return (jump.form == NodeForm::loop_continue && is_other_jump) ||
           (node.kind == NodeKind::call && graph_.gathers(node) && node.begin > jump.begin);
  };
  for (const Node* above = &jump; jump.kind == NodeKind::exit && above != &target; above = syntax_->parent(*above)) {
    if (above->is_loop() && graph_.gathers(*above)) return true;
  }
  return syntax_->contains(target, is_skipped);
}

// Work-items may take different ways through statements without a barrier. What matters is only whether they leave
// them by the same jump, so each jump goes to the end first, where the group votes on it.
Rewriter::Text Rewriter::staged(Nodes list, size_t begin) {
  const std::vector<const Node*> jumps = jumps_out_of(list);
  const auto is_uneven = [&](const Node* each) {
    const auto holder =
        std::ranges::find_if(list, [&](size_t index) { return each->is_within(syntax_->nodes[index]); });
    return uniformity_.is_reached_unevenly(*syntax_, *each, syntax_->nodes[*holder]);
  };
  const auto uneven = std::ranges::find_if(jumps, is_uneven);
  const bool votes =
      uneven != jumps.end() && std::ranges::any_of(jumps, [&](const Node* each) { return skips_barrier(*each); });
  if (votes) stage_ = Stage{.name = temporary("uint", "0"), .jumps = jumps};
  Text text;
  for (const size_t index : list) {
    const Node& node = syntax_->nodes[index];
    text += tokens(std::exchange(begin, node.end), node.begin);
    text += statement(node);
  }
  if (!votes) return text;
  const Text name = std::exchange(stage_, {})->name;
  const Text choice = temporary("uint");
  text += formatted("{0}_end: {1} = ~{2};\n{0} = 0;\n", name, choice,
                    vote((*uneven)->begin, region_after(jumps, 0), "~" + name));
  bool has_result = false;
  for (size_t index = 0; index < jumps.size(); ++index) {
    const Node& each = *jumps[index];
    const bool gives_result =
        each.kind == NodeKind::exit && !each.children.empty() && syntax_->type_of(syntax_->child(each, 0)).size != 0;
    has_result |= gives_result;
    text += formatted(
        "if ({} == {}) {}", choice, index + 1,
        each.kind == NodeKind::exit ? exit(gives_result ? name + "_result" : "") : tokens(each.begin, each.end));
  }
  if (!has_result) return text;
  Text arguments;
  Text spans;
  for (const Node* parameter : syntax_->parameters(*function_->node)) {
    arguments += syntax_->name_of(*parameter) + ", ";
    if (has_span(syntax_->type_of(*parameter))) spans += ", 0";
  }
  locals_ += formatted("__typeof__({}({}clr, 0, 0{})) {}_result;\n", function_->described.name, arguments, spans, name);
  return text;
}

}  // namespace clr
