#pragma once

#include "replay/archive/results.hpp"
#include "replay/archive/sidecar.hpp"

namespace clr {

/// One cell of the matrix, to be run.
struct CheckEntry {
  std::string trace;
  const Sidecar* sidecar;
  Configuration configuration;
  std::optional<Target> reference;
};

/// Fills in what `result` says of the run. What is missing from the trace goes to `gaps`.
void judge_entry(const CheckEntry& entry, Catalog& catalog, CheckResult& result, std::vector<std::string>& gaps);

}  // namespace clr
