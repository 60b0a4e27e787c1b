#pragma once

// Whether a candidate still shows the fault, and is still a program that a vendor has to accept.

#include "replay/checks/arithmetic.hpp"
#include "replay/reduce/runner.hpp"

namespace clr {

/// Who takes part.
struct Devices {
  Target suspect;
  Configuration reference;
  std::optional<Target> simulator;
  /// Those that could give a second opinion beside the simulator, the best first.
  std::vector<Configuration> others;
};

/// A candidate that holds.
struct Evidence {
  Observation expected;
  Observation actual;
  std::optional<Difference> difference;
  Complaints complaints;
  double simulator_seconds = 0;
};

/// What the best case so far has, and so what a candidate has to have.
struct Standard {
  std::optional<std::string> stop;  ///< The signature of the suspect's stop; nothing for wrong values.
  bool hangs = false;
  int attempts = 0;  ///< In fresh processes.
  int failures = 0;
  bool needs_fresh_worker = false;
  Complaints complaints;
  bool simulates = false;
  bool checks_values = true;  ///< Oclgrind takes pixels, among other things, for uninitialised.
  bool checks_arithmetic = true;
  bool simulator_agrees = false;
  /// Optimising gives Oclgrind false alarms and bugs of its own, and a vendor who sees one will look no further.
  bool quiet_when_optimised = false;
  std::optional<size_t> second_opinion;  ///< Among the other devices. Only where the simulator cannot give it.
  bool cured_unoptimised = false;
  double simulator_timeout = 0;
  double device_timeout = 0;

  /// Follows the best case as it gets smaller: a complaint that has gone may not come back.
  void note(const Evidence& evidence);
  /// How often to run a candidate, for a fault as frequent as this one to show 19 times in 20.
  int tries() const;
  /// Whether an edit that changes what the kernel does can be trusted.
  bool guards_meaning() const { return sees_all() && (simulator_agrees || second_opinion); }
  /// Whether the simulator runs the case, and is still reporting at its end.
  bool sees_all() const { return simulates && !complaints.contains(cut_short_complaint); }
  bool allows(const Complaints& found) const;
};

/// One thread's workers.
class Oracle {
 public:
  Oracle(const TraceFile& trace, const Devices& devices, const JudgeOptions& options,
         const std::function<void()>& heartbeat);

  /// `wanted` is asked between runs; once it says no, nothing is returned.
  std::optional<Evidence> judge(const TestCase& test, const Standard& standard,
                                const std::function<bool()>& wanted) const;
  /// Sees how the suspect goes wrong, if it does, and how often. It starts a standard, or holds to the one given.
  std::optional<Evidence> measure(const TestCase& test, Standard& standard, int least_attempts) const;
  /// Turns on each check that the case can now pass. None is ever turned off.
  void tighten(const TestCase& test, const Observation& expected, Standard& standard, bool may_simulate) const;

  const Runner& suspect() const { return suspect_; }
  const Runner& reference() const { return reference_; }
  Runner runner_for(const Configuration& configuration) const;
  bool agree(const TestCase& test, const Observation& first, const Observation& second) const;

 private:
  /// Returns the case as the simulator runs it.
  TestCase inspect(const TestCase& test, const Standard& standard, Complaints& complaints) const;
  Observation simulate(TestCase test, const Standard& standard, Complaints& complaints) const;
  void try_simulator(const TestCase& test, const Observation& expected, Standard& standard) const;
  bool is_quiet_when_optimised(const TestCase& test, const Observation& expected, const Standard& standard) const;
  bool shows_fault(const TestCase& test, const Standard& standard, Evidence& evidence) const;
  bool reproduces(const TestCase& test, const Standard& standard, bool fresh, Evidence& evidence) const;

  const TraceFile& trace_;
  const Devices& devices_;
  const JudgeOptions& options_;
  std::function<void()> heartbeat_;
  Runner suspect_;
  Runner unoptimised_;
  Runner reference_;
  std::optional<Runner> simulator_;
  std::optional<Runner> simulator_without_values_;
  std::optional<Runner> optimising_simulator_;
  std::vector<Runner> others_;
};

}  // namespace clr
