#include "replay/diagnose/ancestry.hpp"

namespace clr {
namespace {

bool covers_root(const Access& access) { return access.where.rows.packed_size() == root_of(access.memory)->size; }

}  // namespace

void Ancestors::add(const Ancestors& other) {
  if (other.first == 0) return;
  first = first == 0 ? other.first : std::min(first, other.first);
  last = std::max(last, other.last);
  kernels.insert(other.kernels.begin(), other.kernels.end());
}

void Ancestry::follow(const Work& work) {
  if (const auto* release = work.step.as<Release>()) return void(ancestors_.erase(release->id));
  Ancestors inputs;
  if (work.is_launch())
    inputs = {work.effects.launch, work.effects.launch, {{name_of(work.effects.kernel), work.effects.kernel}}};
  for (const Access& access : work.effects.accesses) {
    if (access.reads) inputs.add(ancestors_[access.memory->root]);
  }
  for (const Access& access : work.effects.accesses) {
    if (access.writes && !access.reads && covers_root(access)) ancestors_.erase(access.memory->root);
    if (access.writes) ancestors_[access.memory->root].add(inputs);
  }
}

bool Ancestry::vouch(const Work& read) {
  const Access& access = read.effects.accesses[0];
  if (covers_root(access)) ancestors_.erase(access.memory->root);
  return covers_root(access);
}

Ancestors ancestors_of(const TraceFile& trace, CommandNumber read) {
  Ancestry ancestry;
  WorkReader reader(trace);
  for (Work work; reader.next(work);) {
    if (work.step.number == read) return ancestry.behind(work.effects.accesses.at(0).memory->root);
    if (work.step.readback) ancestry.vouch(work);
    ancestry.follow(work);
  }
  return {};
}

std::vector<Work> works_that_last(std::span<const Work> works) {
  std::vector<Work> lasting;
  std::set<Id> overwritten;
  // A pointer in shared memory can lead to any other.
  const auto leaves_nothing = [&](const Access& access) {
    return !root_of(access.memory)->allocation && (!access.writes || overwritten.contains(access.memory->root));
  };
  for (auto work = works.rbegin(); work != works.rend(); ++work) {
    const std::vector<Access>& accesses = work->effects.accesses;
    if (work->step.as<Release>() == nullptr && work->pipes.empty() && std::ranges::all_of(accesses, leaves_nothing))
      continue;
    for (const Access& access : accesses) {
      if (access.writes && covers_root(access)) overwritten.insert(access.memory->root);
    }
    for (const Access& access : accesses) {
      if (access.reads || work->is_launch()) overwritten.erase(access.memory->root);
    }
    lasting.push_back(*work);
  }
  std::ranges::reverse(lasting);
  return lasting;
}

}  // namespace clr
