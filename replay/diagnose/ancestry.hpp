#pragma once

#include "replay/state/work.hpp"

namespace clr {

/// The launches that some bytes may have been computed by, since they were last seen right.
struct Ancestors {
  uint64_t first = 0;  ///< Zero if there are none.
  uint64_t last = 0;
  std::map<KernelName, KernelRef> kernels;

  void add(const Ancestors& other);
  bool holds(uint64_t launch) const { return first <= launch && launch <= last; }
};

/// Follows the content of each root backwards, through the launches and copies that it has come from.
class Ancestry {
 public:
  void follow(const Work& work);
  const Ancestors& behind(Id root) { return ancestors_[root]; }
  /// A read-back vouches for a root if it shows all of it. Returns whether it does.
  bool vouch(const Work& read);

 private:
  std::map<Id, Ancestors> ancestors_;
};

/// For the first read-back that is wrong.
Ancestors ancestors_of(const TraceFile& trace, CommandNumber read);
/// The works that the memory after all of them depends on: no read, and nothing whose output is overwritten unused.
std::vector<Work> works_that_last(std::span<const Work> works);

}  // namespace clr
