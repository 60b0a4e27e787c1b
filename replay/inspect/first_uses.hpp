#pragma once

#include "replay/state/contents.hpp"
#include "replay/state/tracker.hpp"
#include "trace/step_reader.hpp"

namespace clr {

/// Data is uploaded before any kernel has given it a type, so this reads a little way ahead for the launch that will.
class FirstUses {
 public:
  explicit FirstUses(const TraceFile& trace) : reader_(trace) {}

  /// Not known() if no launch near `now` takes the memory. `now` never falls.
  Typing of(Id root, CommandNumber now);

 private:
  bool read_on();

  StepReader reader_;
  Tracker tracker_;
  CommandNumber reached_ = 0;
  CommandNumber last_asked_ = 0;
  bool ended_ = false;
  std::unordered_map<Id, Typing> typings_;
  std::deque<std::pair<CommandNumber, Id>> releases_;
};

}  // namespace clr
