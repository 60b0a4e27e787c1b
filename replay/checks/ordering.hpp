#pragma once

#include <list>

#include "replay/state/work.hpp"

namespace clr {

/// Follows a trace's work, and finds uses of memory that nothing orders. The event graph tells, without running
/// anything.
class UnorderedUses {
 public:
  struct Use {
    CommandNumber command = 0;
    std::string action;  ///< As action_of() gives it.
    Timing timing;
    Access access;
  };

  /// The recent uses that overlap the work's and are not ordered before it, where one of the two may write.
  std::vector<Use> follow(const Work& work);

 private:
  std::map<Id, std::list<Use>> recent_;
};

/// A launch's kernel, or any other command's kind.
std::string action_of(const Work& work);

}  // namespace clr
