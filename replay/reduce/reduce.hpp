#pragma once

#include "replay/diagnose/finding.hpp"
#include "replay/reduce/oracle.hpp"

namespace clr {

inline constexpr double default_reduce_budget = 1800;

struct Reduction {
  enum class Ending : uint8_t { finished, out_of_time, interrupted };

  Ending ending = Ending::finished;
  OracleDevices devices;
  Requirements passed;  ///< What every step has met.
  Reproduction shown;
  Cause cause = Cause::undetermined;
  std::optional<Finding> own_fault;  ///< If a diagnosis of the result blames no driver.
  /// Where the devices part in the original, and in the result. Each is null if that is not known.
  std::shared_ptr<const Stepping> stepping;
  std::shared_ptr<const Stepping> reduced_stepping;
  /// The other devices that are here, by what they make of the result.
  std::vector<std::string> right_on;
  std::vector<std::string> wrong_on;
  uint64_t launch = 0;  ///< In the original; zero if the fault needs several commands.
  std::string kernel;
  CaseSize original;  ///< The whole trace's commands and launches, and otherwise what the search started from.
  CaseSize reduced;
  std::vector<std::string> sources;  ///< Those that could be edited.
  uint64_t tried = 0;
  uint64_t kept = 0;
  double seconds = 0;
  Remarks warnings;
};

struct ReduceOptions {
  DiagnoseOptions diagnosis;  ///< Its budget is that of the whole reduction.
  size_t jobs = 1;
  std::string output;
  /// Words the record that goes into the output.
  std::function<FaultSummary(const Reduction&)> summarise;
};

struct NothingToReduce {
  Diagnosis diagnosis;
};

/// Shrinks the trace while its fault persists. The output is written anew for each smaller case, so it always holds
/// the best so far. Throws NothingToReduce if no replay shows a fault of the suspect.
Reduction reduce(const OpenTrace& trace, const ReduceOptions& options);

}  // namespace clr
