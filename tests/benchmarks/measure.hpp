#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace clr::benchmark {

using Words = std::vector<std::string>;

/// One run of a command, in seconds and bytes.
struct Cost {
  double whole = 0;
  double loop = 0;     ///< Zero unless the command reports its loop.
  double to_exit = 0;  ///< From the start of the loop until the last process has ended.
  double largest_process = 0;
  double all_processes = 0;  ///< Zero unless it was asked for.
};

/// Runs a command in `folder`, and throws Error with its output unless its exit status is at most `worst_status`.
/// Adding up the processes' memory takes polling, which disturbs the times.
Cost measure(const Words& command, const std::string& folder, int worst_status = 0, bool add_up_memory = false);
/// Of each figure by itself.
Cost median(const std::vector<Cost>& costs);
uint64_t bytes_in(const std::string& folder);

}  // namespace clr::benchmark
