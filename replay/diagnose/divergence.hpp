#pragma once

#include "replay/diagnose/wrong_values.hpp"
#include "replay/trials/regroup.hpp"

namespace clr {

/// Work whose results on the suspect differ from the reference's, from identical inputs.
struct Divergence {
  Work work;
  const State& before;
  Configuration reference;
  Results expected;
  Results actual;  ///< It may be a stop.
  /// If `work` is a slice: the launch that it was cut from, and its groups.
  std::optional<Work> whole;
  GroupBox groups;
  /// The suspect gets the slice right on its own, so `actual` is what the whole launch leaves in the slice's bytes.
  bool needs_whole = false;
  bool is_one_item = false;  ///< Of a launch that has a fault of its own elsewhere.

  const Work& launch() const { return whole ? *whole : work; }
};

/// The state before a launch, with what the `whole` of it gave in the values that a `slice` of it has changed.
Results within_slice(Testbed& testbed, const Work& launch, const State& before, const Results& slice, Results whole);

/// A device, and what it has made of some work.
struct Witness {
  const Configuration& device;
  const Results& results;
};

std::optional<GroupBox> group_that_changes(Testbed& testbed, const Slicer& slicer, const State& before, Id root,
                                           Range bytes, const Configuration& device);
/// The group that stores a value on which two witnesses differ. The first is asked, unless it has left the value alone.
std::optional<GroupBox> group_behind(Testbed& testbed, const Slicer& slicer, const State& before,
                                     const WrongValues::Value& value, const Witness& first, const Witness& second);

}  // namespace clr
