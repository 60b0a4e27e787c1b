#pragma once

#include "replay/run/run_trace.hpp"

namespace clr {

/// When each command of one replay ran.
struct TimedRun {
  std::string label;
  std::vector<CommandTime> times;  ///< By command.
  /// A driver gives no times, so these are the host's, around one command at a time.
  bool by_host_clock = false;
};

/// The runs were made with `timed`. If a driver told no times, each is made once more, so that one clock serves all.
std::vector<TimedRun> timed_runs(const OpenTrace& trace, const std::vector<std::pair<Configuration, const Run*>>& runs,
                                 double timeout, Remarks& warnings);

/// Calls `visit` for each command that has a time, in recorded order.
void for_each_timed(const TraceFile& trace, const TimedRun& run,
                    const std::function<void(const Step&, const Effects&, const CommandTime&)>& visit);

/// Time per kernel and per kind of transfer, for one or two replays of a trace.
struct Profile {
  struct Times {
    uint64_t count = 0;
    uint64_t total = 0;  ///< Nanoseconds, like the next two.
    uint64_t median = 0;
    uint64_t longest = 0;
  };
  struct Row {
    std::string name;
    bool is_kernel = true;
    Id program = 0;  ///< Zero unless kernels of several programs have the name.
    std::vector<Times> sides;
  };
  struct Side {
    std::string label;
    bool by_host_clock = false;
  };

  std::vector<Side> sides;  ///< The device, and then the reference.
  std::vector<Row> rows;    ///< Kernels first, each part by falling time on the device.
};

Profile profile_of(const TraceFile& trace, const std::vector<TimedRun>& runs);
/// The heading and the rows of a table for people.
std::vector<std::vector<std::string>> profile_table(const Profile& profile);
/// "device" or "reference", and what that is.
std::vector<std::vector<std::string>> profile_legend(const Profile& profile);

}  // namespace clr
