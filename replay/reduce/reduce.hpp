#pragma once

#include "replay/reduce/test_case.hpp"

namespace clr {

inline constexpr double default_reduce_budget = 1800;

struct ReduceOptions {
  DiagnoseOptions diagnosis;  ///< Its budget is that of the whole reduction.
  size_t jobs = 1;
  std::string output;
};

struct Reduction {
  enum class Ending : uint8_t { finished, out_of_time, interrupted };

  Ending ending = Ending::finished;
  FaultSummary fault_summary;
  std::string reference;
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

/// Shrinks the trace while its fault persists. The output is written anew for each smaller case, so it always holds
/// the best so far. Throws Error if there is nothing to reduce.
Reduction reduce(const OpenTrace& trace, const ReduceOptions& options);

}  // namespace clr
