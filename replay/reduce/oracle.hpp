// Whether a candidate still shows the fault, and is still a program that a vendor has to accept.
#pragma once

#include "replay/checks/simulator.hpp"
#include "replay/run/test_case.hpp"
#include "replay/verdict/comparer.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

/// The kinds of fault that the checks have found in a case. Places are left out, since every edit moves them.
struct Objections {
  std::set<std::pair<FaultKind, std::string>> kinds;  ///< With the detail, where a kind covers several things.
  bool cut_short = false;                             ///< Oclgrind stopped reporting, so there may be more.

  void add(const std::vector<Fault>& faults);
  bool has(FaultKind kind) const { return kinds.contains({kind, ""}); }
  bool has_arithmetic() const { return has(FaultKind::division_by_zero) || has(FaultKind::signed_overflow); }
  bool cover(const Objections& others) const {
    return std::ranges::includes(kinds, others.kinds) && (cut_short || !others.cut_short);
  }
};

/// How a candidate has shown the fault.
struct Reproduction {
  Results expected;
  Results actual;
  std::optional<Difference> difference;
  Objections objections;
  double simulator_seconds = 0;
};

/// What the best case so far has, and so what a candidate has to have.
struct Requirements {
  std::optional<std::string> stop;  ///< The signature of the suspect's stop; nothing for wrong values.
  bool hangs = false;
  bool keeps_nan = false;  ///< Without it, all that is left of the cause `nan` is a permitted difference.
  int attempts = 0;        ///< In fresh processes.
  int failures = 0;
  bool needs_fresh_worker = false;
  Objections objections;  ///< A candidate may have these, and no others.
  bool simulates = false;
  bool probes = false;  ///< Its kernels check themselves on the reference. That is slower than simulating a small case.
  bool checks_values = true;  ///< Oclgrind takes pixels, among other things, for uninitialised.
  bool checks_arithmetic = true;
  bool simulator_agrees = false;
  /// Optimising gives Oclgrind false alarms and bugs of its own, and a vendor who sees one will look no further.
  bool quiet_when_optimised = false;
  std::optional<size_t> second_opinion;  ///< Among the other devices. Only where the simulator cannot give it.
  bool cured_unoptimised = false;
  double simulator_timeout = 0;
  double device_timeout = 0;

  /// An edit can make a loop endless, so a candidate gets this many times what its parent took.
  static constexpr double patience = 8;

  /// Follows the best case as it gets smaller: an objection that has gone may not come back.
  void follow(const Reproduction& best);
  /// How often to run a candidate, for a fault as frequent as this one to show 19 times in 20.
  int tries() const;
  /// Those that are known to be undefined get no check, since it would print a line each time.
  std::set<FaultKind> arithmetic_to_check() const;
  /// Whether an edit that changes what the kernel does can be trusted.
  bool guards_meaning() const { return sees_all() && (simulator_agrees || second_opinion); }
  bool is_checked() const { return probes || simulates; }
  /// Whether the case checks itself, or the simulator runs it and is still reporting at its end.
  bool sees_all() const { return probes || (simulates && !objections.cut_short); }
};

struct OracleDevices {
  Target suspect;
  Configuration reference;
  std::optional<Target> simulator;
  /// Those that could give a second opinion beside the simulator, the best first.
  std::vector<Configuration> others;
};

/// One thread's benches. The data of the cases that it is given is in the trace, or inside them.
class Oracle {
 public:
  Oracle(const TraceFile& trace, const OracleDevices& devices, const JudgeOptions& options,
         std::function<void()> heartbeat);

  /// `wanted` is asked between runs; once it says no, nothing is returned.
  std::optional<Reproduction> judge(const TestCase& test, const Requirements& required,
                                    const std::function<bool()>& wanted);
  /// Sees how the suspect goes wrong, if it does, and how often. It starts the requirements, or holds to those given.
  std::optional<Reproduction> measure(const TestCase& test, Requirements& required, int least_attempts);
  /// Each turns on the checks that the case can now pass. None is ever turned off.
  void try_simulator(const TestCase& test, const Results& expected, Requirements& required);
  /// For a case that the simulator does not run.
  void try_probes(const TestCase& test, Requirements& required);
  void tighten(const TestCase& test, const Results& expected, Requirements& required);

  const BenchContext& benches() const { return benches_; }
  Results run_fresh(const Configuration& device, const TestCase& test, double timeout) const {
    return Bench(benches_, device).with_timeout(timeout).run(test.steps);
  }
  std::optional<Difference> first_difference(const TestCase& test, const Results& expected,
                                             const Results& actual) const {
    return Comparer(pool_, options_.compare).compare(test.steps, expected, actual).first();
  }
  bool agree(const TestCase& test, const Results& first, const Results& second) const {
    return !first.stop && !second.stop && first.readbacks.size() == second.readbacks.size() &&
           !first_difference(test, first, second);
  }

 private:
  enum class Worker : uint8_t { kept, fresh };

  /// `checked` has been through prepare_checks().
  Examination simulate(const TestCase& checked, const Requirements& required, Objections& objections);
  /// Returns false if the case could not be checked in full.
  bool probe(const TestCase& test, const Requirements& required, Objections& objections);
  bool is_quiet_when_optimised(const TestCase& test, const Results& expected, const Requirements& required);
  bool shows_fault(const TestCase& test, const Requirements& required, Reproduction& shown) const;
  bool reproduces(const TestCase& test, const Requirements& required, Worker worker, Reproduction& shown);

  const OracleDevices& devices_;
  const JudgeOptions& options_;
  ChunkPool pool_;
  BenchContext benches_;
  Bench suspect_{benches_, {devices_.suspect}};
  Bench unoptimised_{benches_, unoptimised(devices_.suspect)};
  Bench reference_{benches_, devices_.reference};
  /// For sources that print their undefined arithmetic, which an optimiser could assume away.
  Bench printing_{benches_, unoptimised(devices_.reference.target), {.reads_log = true}};
  std::deque<Bench> others_;
  std::optional<Simulator> simulator_;
};

}  // namespace clr
