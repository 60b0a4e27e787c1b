#pragma once

#include "replay/diagnose/course.hpp"
#include "replay/trials/not_finite.hpp"

namespace clr {

struct Birth {
  Stepping stepping;  ///< It has a turning point, or else an obstacle.
  /// The value is no result: the launch only passes it on, or its source spells an infinity out.
  bool is_given = false;
};

/// Finds the expression that a NaN or an infinity in the output of a launch is made by, on one device.
Birth find_birth(const Scene& scene, const Configuration& device, const Results& results, Id root,
                 const NotFinite& value);

}  // namespace clr
