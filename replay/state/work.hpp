#pragma once

#include <deque>
#include <list>

#include "replay/state/tracker.hpp"
#include "trace/step_reader.hpp"

namespace clr {

/// Which commands are known to be complete: how far along each chain, a series of commands that run in order.
using Clock = std::map<uint32_t, uint64_t>;

/// A command's place in the order that the application asked for.
struct Timing {
  uint32_t chain = 0;
  uint64_t place = 0;  ///< Zero for what the host does itself, which is complete at once.
  Id queue = 0;
  Clock after;

  bool is_hosts() const { return place == 0; }
  bool follows(const Timing& earlier) const;
};

/// One thing done to memory, with all that is needed to do it again anywhere: a Write, Read, Copy, Fill or Launch, or
/// the Release of a root. Maps, bare stores and first contents have become reads and writes.
struct Work {
  Step step;
  Effects effects;
  std::shared_ptr<const KernelState> kernel;
  std::map<Id, CreateSampler> samplers;
  std::vector<MemoryRef> pipes;
  Timing timing;
  bool is_bare_store = false;  ///< To memory that the host has no right to touch.
  /// The maps that are open over memory which it uses, with their commands.
  std::vector<std::pair<CommandNumber, Access>> open_maps;

  bool is_launch() const { return effects.launch != 0; }
  std::string description() const;
};

struct RootUse {
  MemoryRef root;
  bool may_write = false;
};

/// The root memory objects that the work uses, by id.
std::map<Id, RootUse> roots_of(std::span<const Work> works);
uint64_t work_items_of(const Launch& launch);

/// Kernels are told apart by program and name.
using KernelKey = std::pair<ProgramRef, std::string>;
inline KernelKey key_of(const KernelRef& kernel) { return {kernel->program, kernel->name}; }
/// These two hold across separate readings of the trace.
using KernelName = std::pair<CommandNumber, std::string>;
inline KernelName name_of(const KernelRef& kernel) { return {kernel->program->built_at, kernel->name}; }
bool same_kernel(const KernelRef& first, const KernelRef& second);

/// Streams a trace as work in one valid serial order: the recorded one, except that what a user event holds back comes
/// when the event is set. Commands with an obstacle, and those held for good, are left out.
class WorkReader {
 public:
  explicit WorkReader(const TraceFile& trace) : trace_(trace), reader_(trace) {}
  bool next(Work& work);

 private:
  struct Item {
    CommandNumber number = 0;
    std::optional<Enqueue> on;
    bool is_barrier = false;
    bool waits_for_queue = false;
    bool completes_on_return = true;
    bool returned = false;
    std::vector<Work> works;
  };
  struct QueueState {
    bool in_order = true;
    std::vector<uint32_t> chains;
    Clock fence;
    Clock all;
  };

  void accept(Step& step);
  void lower(Step& step, const Effects& effects, std::vector<Work>& works);
  void lower_stores(const Step& step, const Effects& effects, std::vector<Work>& works);
  void follow_host(const Step& step);
  bool is_held(const Item& item, std::list<Item>::const_iterator before) const;
  void release(Item& item);
  void retry_held(const SetUserEvent& set);

  const TraceFile& trace_;
  StepReader reader_;
  Tracker tracker_;
  std::deque<Work> ready_;
  std::list<Item> held_;
  std::unordered_map<Id, QueueState> queues_;
  std::unordered_map<Id, Clock> events_;  ///< Of those that nothing holds back.
  std::unordered_map<CommandNumber, Clock> blocked_calls_;
  std::vector<uint64_t> chain_lengths_;
  Clock host_;
  std::map<Id, std::pair<CommandNumber, Access>> open_maps_;
  std::map<Id, Map> map_commands_;
};

}  // namespace clr
