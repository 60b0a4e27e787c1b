#pragma once

#include "replay/source/value_type.hpp"

namespace clr {

/// What the user asked for. If any bound is given, only the given ones apply; otherwise the defaults for each type do.
struct Tolerance {
  bool exact = false;
  std::optional<double> ulp;
  std::optional<double> relative;
  std::optional<double> absolute;
  std::optional<double> integer;
  std::optional<double> outliers;  ///< The fraction of a read-back's values that may differ beyond the bounds.
  CLR_FIELDS(exact, ulp, relative, absolute, integer, outliers)

  /// For floats.
  bool is_default() const { return !exact && !ulp && !relative && !absolute; }
  bool has_bound() const { return ulp || relative || absolute || integer; }
  /// With what `other` says of whichever this leaves open: floats, integers and outliers.
  Tolerance or_else(const Tolerance& other) const;
};

enum class Closeness : uint8_t {
  identical,
  close,
  close_to_zero,  ///< Only beside the largest value: the rounding noise of a sum that cancels.
  different
};

/// `scale` is the largest ordinary magnitude among the values that these two belong with.
Closeness judge(const Tolerance& tolerance, Scalar scalar, const uint8_t* expected, const uint8_t* actual,
                double scale);
/// Whether a value counts towards the scale. Infinities and the huge values that stand in for them do not.
bool is_ordinary(Scalar scalar, double value);
/// How many representable values apart two floats are.
uint64_t ulp_distance(Scalar scalar, const uint8_t* first, const uint8_t* second);

/// How far apart normalised pixels may be. A number of ULP that suits floats would let any two pass, so it has a cap.
double pixel_steps(const Tolerance& tolerance, Scalar scalar);

}  // namespace clr
