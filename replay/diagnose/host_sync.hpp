#pragma once

#include "replay/checks/ordering.hpp"
#include "replay/diagnose/testbed.hpp"

namespace clr {

/// Finds uses of memory that nothing orders. The event graph gives the candidates without running anything. A pointer
/// argument may be written without being so, so each pair is then run in both orders, and counts if that matters.
class HostSync {
 public:
  HostSync(Testbed& testbed, Diagnosis& diagnosis);

  /// Whether the work has to be run alone, with the state before it at hand.
  bool wants(const Work& work) const { return involved_.contains(work.step.number); }
  bool wants_any_after(CommandNumber command) const { return involved_.upper_bound(command) != involved_.end(); }
  /// For each such work, in order. `bench` is the reference, and `results` are its own.
  void examine(const Work& work, const State& before, const Results& results, Bench& bench);
  std::vector<const State*> kept_states() const;

 private:
  struct Earlier {
    Work work;
    State before;
  };

  void try_both_orders(const Earlier& earlier, const Work& later, const State& before, Bench& bench);

  Comparer& comparer_;
  Diagnosis& diagnosis_;
  std::multimap<CommandNumber, CommandNumber> earlier_by_later_;
  std::set<CommandNumber> involved_;
  std::set<CommandNumber> firsts_;
  std::map<CommandNumber, Earlier> kept_;
};

}  // namespace clr
