#pragma once

#include "replay/state/contents.hpp"
#include "replay/state/soundness.hpp"
#include "trace/error.hpp"
#include "trace/invariant.hpp"
#include "trace/step_reader.hpp"

namespace clr {

/// Data is uploaded before any kernel has given it a type, so this reads a little way ahead for the launch that will.
class FirstUses {
 public:
  explicit FirstUses(const TraceFile& trace) : reader_(trace) {}

  /// Not known() if no launch near `now` takes the memory. `now` never falls.
  Typing of(Id root, CommandNumber now) {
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

 private:
  bool read_on() {
    Step step;
    try {
      ended_ = ended_ || !reader_.next(step);
      if (ended_) return false;
      const Effects& effects = apply_validated(tracker_, step, "");
      reached_ = std::max(reached_, step.number);
      for (const Access& access : effects.accesses) {
        if (!access.argument || access.memory->image) continue;
        typings_.try_emplace(access.memory->root, Typing::by_argument(effects.kernel, access));
      }
      if (const auto* release = step.as<Release>(); release != nullptr && typings_.contains(release->id))
        releases_.emplace_back(step.number, release->id);
    } catch (const Error&) {
      // Whoever reads behind this will meet the damage, and report it.
      ended_ = true;
    }
    return !ended_;
  }

  StepReader reader_;
  Tracker tracker_;
  CommandNumber reached_ = 0;
  CommandNumber last_asked_ = 0;
  bool ended_ = false;
  std::unordered_map<Id, Typing> typings_;
  std::deque<std::pair<CommandNumber, Id>> releases_;
};

}  // namespace clr
