#pragma once

#include "replay/reduce/test_case.hpp"

namespace clr {

/// Runs test cases on one device. A driver's first build takes several times as long as its later ones, so the worker
/// is kept from case to case, unless a fresh one is asked for. It belongs to one thread, which its worker dies with.
class Runner {
 public:
  /// The cases' data is in `trace` or inside them. `heartbeat` is called while one runs, and may throw.
  Runner(const TraceFile& trace, Device made_for, Configuration configuration, std::function<void()> heartbeat);

  Observation run(const TestCase& test, double timeout, bool fresh = false) const;

 private:
  struct Worker;

  const TraceFile& trace_;
  Device made_for_;
  Configuration configuration_;
  std::function<void()> heartbeat_;
  mutable std::shared_ptr<Worker> kept_;
};

/// The first read-back that differs beyond the tolerance. Neither device may have stopped.
std::optional<Difference> first_difference(const TestCase& test, const Observation& expected, const Observation& actual,
                                           const ChunkSource& chunks, const CompareOptions& options);

/// What tells one crash, hang or refusal from another: how it ended, in what kind of command, and the driver's message
/// without the numbers that vary.
std::string stop_signature(const TestCase& test, const Stop& stop);

}  // namespace clr
