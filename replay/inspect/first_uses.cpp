#include "replay/inspect/first_uses.hpp"

#include "replay/state/soundness.hpp"
#include "trace/error.hpp"

namespace clr {

bool FirstUses::read_on() {
  Step step;
  const Effects* checked = nullptr;
  try {
    ended_ = ended_ || !reader_.next(step);
    if (!ended_) checked = &apply_checked(tracker_, step, "");
  } catch (const Error&) {
    // Whoever reads behind this will meet the damage, and report it.
    ended_ = true;
  }
  if (ended_) return false;
  reached_ = std::max(reached_, step.number);
  const Effects& effects = *checked;
  for (const Access& access : effects.accesses) {
    if (!access.argument || access.memory->image) continue;
    typings_.try_emplace(access.memory->root,
                         Typing{effects.kernel, *access.argument, {}, 0, static_cast<int64_t>(access.pointer)});
  }
  if (const auto* release = step.as<Release>(); release != nullptr && typings_.contains(release->id))
    releases_.emplace_back(step.number, release->id);
  return true;
}

Typing FirstUses::of(Id root, CommandNumber now) {
  constexpr CommandNumber horizon = 10'000;
  do {
    for (; !releases_.empty() && releases_.front().first < now; releases_.pop_front())
      typings_.erase(releases_.front().second);
    if (const auto found = typings_.find(root); found != typings_.end()) return found->second;
  } while (reached_ < now + horizon && read_on());
  return {};
}

}  // namespace clr
