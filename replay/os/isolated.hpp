#pragma once

#include <functional>

#include "replay/os/process.hpp"

namespace clr {

struct IsolatedJobs {
  size_t count = 0;
  size_t at_once = 1;
  /// Runs in a copy of this process, so whatever it changes, prints or dies of stays there.
  std::function<std::string(size_t job)> work;
  /// Runs here. There is no answer if the copy died first.
  std::function<void(size_t job, const std::optional<std::string>& answer, const Exit& exit)> done;
  /// Called often while jobs run.
  std::function<void()> heartbeat;
};

/// No other thread may be at work while it runs. The copies' scratch files are removed, however they end.
void run_isolated(const IsolatedJobs& jobs);

}  // namespace clr
