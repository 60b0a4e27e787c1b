// Whether a candidate still shows the fault, and is still a program that a vendor has to accept.
#pragma once

#include "replay/checks/simulator.hpp"
#include "replay/reduce/requirements.hpp"
#include "replay/run/test_case.hpp"
#include "replay/verdict/verdict.hpp"

namespace clr {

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
  std::deque<Bench> others_;
  std::optional<Simulator> simulator_;
};

}  // namespace clr
