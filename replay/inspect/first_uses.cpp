#include "replay/inspect/first_uses.hpp"

#include "replay/state/soundness.hpp"
#include "trace/error.hpp"
#include "trace/invariant.hpp"

namespace clr {

bool FirstUses::read_on() {
  Step step;
  const Effects* validated = nullptr;
  try {
    ended_ = ended_ || !reader_.next(step);
    if (!ended_) validated = &apply_validated(tracker_, step, "");
  } catch (const Error&) {
    // Whoever reads behind this will meet the damage, and report it.
    ended_ = true;
  }
  if (ended_) return false;
  reached_ = std::max(reached_, step.number);
  const Effects& effects = *validated;
  for (const Access& access : effects.accesses) {
    if (!access.argument || access.memory->image) continue;
    typings_.try_emplace(access.memory->root, Typing::by_argument(effects.kernel, access));
  }
  if (const auto* release = step.as<Release>(); release != nullptr && typings_.contains(release->id))
    releases_.emplace_back(step.number, release->id);
  return true;
}

Typing FirstUses::of(Id root, CommandNumber now) {
  constexpr CommandNumber horizon = 10'000;
  expect(now >= last_asked_, "first uses are asked for in the order of the commands");
  last_asked_ = now;
  do {
    for (; !releases_.empty() && releases_.front().first < now; releases_.pop_front())
      typings_.erase(releases_.front().second);
    if (const auto found = typings_.find(root); found != typings_.end()) return found->second;
  } while (reached_ < now + horizon && read_on());
  return {};
}

}  // namespace clr
