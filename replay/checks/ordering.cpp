#include "replay/checks/ordering.hpp"

namespace clr {

std::string action_of(const Work& work) {
  return work.is_launch() ? work.effects.kernel->name : std::string(kind_name(work.step.command));
}

std::vector<UnorderedUses::Use> UnorderedUses::follow(const Work& work) {
  constexpr size_t uses_remembered = 64;
  std::vector<Use> unordered;
  if (const auto* release = work.step.as<Release>()) {
    recent_.erase(release->id);
    return unordered;
  }
  for (const Access& access : work.effects.accesses) {
    std::list<Use>& uses = recent_[access.memory->root];
    for (const Use& use : uses) {
      const bool conflicts =
          (access.writes || use.access.writes) && access.where.bounds().overlaps(use.access.where.bounds());
      if (conflicts && use.command != work.step.number && !work.timing.follows(use.timing)) unordered.push_back(use);
    }
    if (work.timing.is_hosts()) continue;
    // Whatever is unordered with an earlier use that this one follows and covers is so with this one too.
    std::erase_if(uses, [&](const Use& use) {
      return use.command != work.step.number && work.timing.follows(use.timing) &&
             (access.writes || !use.access.writes) && access.where.bounds().covers(use.access.where.bounds());
    });
    uses.push_back({work.step.number, action_of(work), work.timing, access});
    if (uses.size() > uses_remembered) uses.pop_front();
  }
  return unordered;
}

}  // namespace clr
