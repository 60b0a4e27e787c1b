#pragma once

// How the floats in a trace's buffers develop over its launches.

#include "replay/compare/type_choice.hpp"
#include "replay/run/run_trace.hpp"

namespace clr {

struct BufferHistory {
  /// The three figures are of the finite values, and NaN if there is none.
  struct Point {
    uint64_t launch = 0;  ///< After which it was taken.
    double minimum = 0;
    double maximum = 0;
    double mean = 0;
    uint64_t nans = 0;
  };

  std::string label;
  std::vector<Point> points;
};

struct History {
  std::string side;
  std::map<Id, BufferHistory> buffers;  ///< The few that most launches write.
};

/// Replays the trace, and looks at its buffers after up to a hundred of its launches. It ends early if the replay stops
/// or takes more than a minute.
History history_of(std::string side, const OpenTrace& trace, const Configuration& device,
                   const std::vector<TypeOverride>& types, double timeout);

}  // namespace clr
