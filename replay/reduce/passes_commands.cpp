// Fewer commands.

#include "replay/reduce/pass.hpp"
#include "trace/references.hpp"

namespace clr {
namespace {

/// Whether it is there for its own sake, and not to provide for a later command.
bool is_action(const Step& step) {
  return enqueue_of(step.command) != nullptr || (object_made(step.command) == 0 && object_changed(step.command) == 0);
}

std::vector<size_t> indices_where(const TestCase& test, const std::function<bool(const Step&)>& is_wanted) {
  std::vector<size_t> indices;
  for (size_t index = 0; index < test.steps.size(); ++index) {
    if (is_wanted(test.steps[index])) indices.push_back(index);
  }
  return indices;
}

Plan removal_plan(const TestCase& test, std::vector<size_t> indices, Setup setup) {
  std::ranges::reverse(indices);
  const auto count_of = [](const TestCase& each, auto is_it) { return std::ranges::count_if(each.steps, is_it); };
  return {indices.size(), [=, &test](size_t first, size_t last) -> std::optional<TestCase> {
            TestCase smaller = test;
            remove_steps(smaller, {&indices[first], &indices[last - 1] + 1});
            if (setup == Setup::dropped) {
              const std::vector<size_t> idle = idle_steps(smaller);
              remove_steps(smaller, {idle.begin(), idle.end()});
            }
            // Even where the build is what crashes, a report should show what the kernel is meant to do.
            const auto is_launch = [](const Step& step) { return step.as<Launch>() != nullptr; };
            const bool loses_point = (count_of(smaller, is_launch) == 0 && count_of(test, is_launch) > 0) ||
                                     (count_of(smaller, is_readback) == 0 && count_of(test, is_readback) > 0);
            return loses_point ? std::nullopt : std::optional(std::move(smaller));
          }};
}

}  // namespace

void remove_steps(TestCase& test, const std::set<size_t>& indices) {
  Tracker tracker;
  std::vector<Step> kept;
  for (size_t index = 0; index < test.steps.size(); ++index) {
    Step& step = test.steps[index];
    const std::vector<Id> used = objects_used(step.command);
    const bool can_run = std::ranges::all_of(used, [&](Id id) { return tracker.is_live(id); });
    if (!indices.contains(index) && can_run && tracker.apply(step).obstacle.empty()) kept.push_back(std::move(step));
  }
  test.steps = std::move(kept);
  test.renumber();
}

std::vector<size_t> idle_steps(const TestCase& test) {
  std::vector<size_t> idle;
  std::set<Id> needed;
  /// The arguments that are set again before the kernel's next launch.
  std::map<Id, std::set<uint32_t>> set_later;
  for (size_t index = test.steps.size(); index-- > 0;) {
    const Step& step = test.steps[index];
    // A release goes with its object, or else is dropped like an action.
    if (step.as<Release>() != nullptr) continue;
    const auto* argument = step.as<SetArg>();
    const bool is_overwritten = argument != nullptr && !set_later[argument->kernel].insert(argument->index).second;
    const bool only_waits = step.as<Finish>() != nullptr || step.as<Flush>() != nullptr;
    if (is_overwritten || (!is_action(step) && !needed.contains(object_made(step.command)) &&
                           !needed.contains(object_changed(step.command)))) {
      idle.insert(idle.begin(), index);
    } else if (!only_waits) {
      for (const Id id : objects_used(step.command)) {
        needed.insert(id);
        if (object_changed(step.command) == 0) set_later.erase(id);
      }
      if (const Enqueue* on = enqueue_of(step.command)) needed.insert(on->wait.begin(), on->wait.end());
    }
  }
  return idle;
}

Pass drop_commands(Setup setup) {
  const auto may_go = [setup](const Step& step) {
    return is_action(step) || (setup == Setup::kept && step.as<Release>() != nullptr);
  };
  const auto plan = [=](const TestCase& test) { return removal_plan(test, indices_where(test, may_go), setup); };
  return {"dropping commands", plan, Batching::in_bulk};
}

Pass drop_idle_setup() {
  return {"dropping unused objects",
          [](const TestCase& test) { return removal_plan(test, idle_steps(test), Setup::kept); }, Batching::in_bulk};
}

Pass drop_events() {
  const auto plan = [](const TestCase& test) {
    const std::vector<size_t> indices = indices_where(test, [](const Step& step) {
      return enqueue_of(step.command) != nullptr && enqueue_of(step.command)->event != 0;
    });
    const auto apply = [indices, &test](size_t first, size_t last) {
      TestCase changed = test;
      for (size_t at = first; at < last; ++at) enqueue_of(changed.steps[indices[at]].command)->event = 0;
      remove_steps(changed, {});
      return changed;
    };
    return Plan{indices.size(), apply};
  };
  return {"dropping events", plan, Batching::in_bulk};
}

}  // namespace clr
