#pragma once

// The waits that make a one-thread program keep the recording's order. They are the worker's (run/worker/jobs.hpp),
// worked out beforehand: a command that a user event holds back is never waited for, so the program cannot deadlock.

#include <map>
#include <set>
#include <unordered_map>

#include "replay/export/phrases.hpp"
#include "trace/step.hpp"

namespace clr::repro {

/// An enqueued command or a user event goes by the number of its command.
using Numbers = std::vector<CommandNumber>;

struct Waiting {
  Numbers events;          ///< To wait for, in this order.
  std::vector<Id> queues;  ///< To finish after that.
  Numbers completed;       ///< What is then known to be complete, for the first time.
};

/// What the program does around one step.
struct Plan {
  Waiting before;
  Numbers wait_list;  ///< For a SetUserEvent, the event.
  bool blocking = false;
  bool left_out = false;  ///< A flush or release that could block for ever.
  bool map_is_held = false;
  Waiting after;
};

class Order {
 public:
  /// Throws Inexpressible.
  Plan follow(const Step& step);
  /// Waits for everything that can complete.
  void drain(Waiting& waiting);
  bool is_in_order(Id queue) const { return queues_.at(queue).in_order; }
  /// A queue of the context with nothing in it; zero if there is none.
  Id idle_queue(Id context) const;

 private:
  struct Job {
    Id queue = 0;
    Numbers after;
    std::set<CommandNumber> gates;  ///< The user events, not yet set, that hold it back.
    uint64_t place_in_queue = 0;
    uint64_t host_bytes = 0;
  };
  struct Queue {
    Id context = 0;
    bool in_order = true;
    bool usable = true;
    std::set<CommandNumber> open;
    uint64_t held = 0;  ///< How many of the open ones have gates.
    CommandNumber fence = 0;
    uint64_t submitted = 0;
  };

  void enqueue(const Step& step, const Enqueue& on, Plan& plan);
  void release(Id id, Plan& plan);
  void set_user_event(const SetUserEvent& command, Plan& plan);
  void wait(CommandNumber number, Waiting& waiting);
  void finish(Id queue, uint64_t overtaken, Waiting& waiting);
  /// Completes the jobs and all that they follow. Those in other queues are waited for, since that is what flushes
  /// them.
  void complete(Numbers jobs, Numbers& crossings, Numbers& completed);
  bool can_complete(CommandNumber number) const;

  std::unordered_map<CommandNumber, Job> open_;
  std::map<Id, Queue> queues_;
  std::unordered_map<Id, CommandNumber> events_;
  std::set<CommandNumber> failed_events_;
  std::map<Id, std::pair<Id, CommandNumber>> maps_;  ///< With the memory and the command of each.
  std::set<Id> allocations_;
  uint64_t host_bytes_ = 0;
};

}  // namespace clr::repro
