#pragma once

#include "replay/diagnose/step_list.hpp"
#include "replay/diagnose/watching.hpp"

namespace clr {

/// The steps of a log's work-items in one order in which they could have run: from barrier to barrier, and in
/// between one work-item after the other.
class Course {
 public:
  struct Moment {
    uint32_t item = 0;
    const WatchLog::Entry* entry = nullptr;
  };

  Course(WatchedKernel& kernel, const WatchLog& watch_log);

  size_t size() const { return moments_.size(); }
  const Moment& operator[](size_t index) const { return moments_[index]; }
  const WatchLog& watch_log() const { return watch_log_; }
  const WatchSite& site(size_t index) const { return kernel_.site(moments_[index].entry->site); }
  Logged value(size_t index) const { return value_in(watch_log_, index); }
  /// The other log has to have that step.
  Logged value_in(const WatchLog& other, size_t index) const;
  Visit visit(size_t index) const;

  /// A plan that forces this many steps, and logs them or not.
  WatchPlan forcing(size_t count, uint64_t window = 0) const;
  /// The last step before `end` for which the test holds.
  std::optional<size_t> last(size_t end, const std::function<bool(size_t)>& test) const;
  /// Whether the step has the address of a store that covers this byte of a root.
  bool stores_to(size_t index, const Work& launch, Id root, uint64_t offset) const;
  std::optional<size_t> last_store_to(const Work& launch, Id root, uint64_t offset) const {
    return last(size(), [&](size_t index) { return stores_to(index, launch, root, offset); });
  }

 private:
  WatchedKernel& kernel_;
  const WatchLog& watch_log_;
  std::vector<Moment> moments_;
};

/// The parts of one step, as a run with that step's site in focus has logged them.
class Parts {
 public:
  Parts(WatchedKernel& kernel, const WatchOptions& options, WatchLog watch_log, size_t item);

  size_t size() const { return numbers_.size(); }
  const Part& part(size_t index) const { return code_.parts[numbers_[index]]; }
  /// Nothing if it was not computed.
  std::optional<Logged> value(size_t index) const { return value_of(part(index)); }
  std::optional<NamedAddress> address(size_t index) const;
  NodeSpot spot(size_t index) const { return {unit_, part(index).node}; }
  /// With nothing for `whole`, those that belong to no other.
  std::vector<size_t> within(std::optional<size_t> whole) const;
  /// Those, and then the variables and loads below them, each once.
  std::vector<size_t> operands_of(std::optional<size_t> whole) const;

 private:
  std::optional<Logged> value_of(const Part& part) const;

  WatchedKernel& kernel_;
  const Watched& code_;
  size_t unit_;
  WatchLog watch_log_;
  size_t item_;
  std::vector<size_t> numbers_;  ///< Of the parts that are no addresses.
};

}  // namespace clr
