#pragma once

#include <future>

#include "replay/os/priority.hpp"
#include "replay/run/run_trace.hpp"

namespace clr {

/// A replay of the whole trace that is made once. It may be started ahead, on a thread of its own: a replay of many
/// short commands mostly waits for them.
class KeptReplay {
 public:
  KeptReplay(const OpenTrace& trace, const std::optional<Target>& device, RunOptions options)
      : trace_(trace), device_(device), options_(std::move(options)) {}
  KeptReplay(const KeptReplay&) = delete;
  KeptReplay& operator=(const KeptReplay&) = delete;
  ~KeptReplay() { is_abandoned_ = true; }

  /// It gives way to the caller's own work.
  void start_ahead() { start(os::lower_thread_priority); }
  /// Null if it has not ended within that time. It goes on then.
  const Run* wait(double seconds);

 private:
  void start(void (*prepare_thread)());

  const OpenTrace& trace_;
  const std::optional<Target>& device_;
  RunOptions options_;
  std::atomic<bool> is_abandoned_ = false;
  std::unique_ptr<Run> run_;
  std::future<std::unique_ptr<Run>> under_way_;
};

}  // namespace clr
