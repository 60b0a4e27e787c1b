#pragma once

#include "replay/source/value_type.hpp"

namespace clr {

/// docs/comparing.md gives the reasons for these.
struct DefaultTolerance {
  double relative;
  double of_scale;
  double smallest_normal;
  double sentinel;
};

inline const DefaultTolerance& default_tolerance(Scalar scalar) {
  static constexpr DefaultTolerance for_half{4e-3, 1e-3, 0x1p-14, 6e4};
  static constexpr DefaultTolerance for_float{1e-5, 2e-6, 0x1p-126, 1e18};
  static constexpr DefaultTolerance for_double{1e-12, 1e-13, 0x1p-1022, 1e30};
  return scalar.size == 2 ? for_half : scalar.size == 4 ? for_float : for_double;
}

}  // namespace clr
