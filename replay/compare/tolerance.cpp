#include "replay/compare/tolerance.hpp"

#include <cmath>
#include <utility>

#include "replay/compare/default_tolerance.hpp"
#include "replay/source/pixels.hpp"

namespace clr {

Tolerance Tolerance::or_else(const Tolerance& other) const {
  if (exact) return *this;
  Tolerance result = is_default() ? other : *this;
  result.integer = integer ? integer : other.integer;
  result.outliers = outliers ? outliers : other.outliers;
  // What is exact for floats alone is no distance at all.
  if ((result.integer || result.outliers) && std::exchange(result.exact, false)) result.ulp = 0;
  return result;
}

uint64_t ulp_distance(Scalar scalar, const uint8_t* first, const uint8_t* second) {
  const uint64_t sign = uint64_t{1} << (8 * scalar.size - 1);
  // Floats as integers in the same order.
  const auto ordinal = [&](uint64_t bits) {
    const auto magnitude = static_cast<int64_t>(bits & ~sign);
    return (bits & sign) != 0 ? -magnitude : magnitude;
  };
  const auto [low, high] = std::minmax({ordinal(scalar.bits(first)), ordinal(scalar.bits(second))});
  return static_cast<uint64_t>(high) - static_cast<uint64_t>(low);
}

bool is_ordinary(Scalar scalar, double value) {
  const double magnitude = std::abs(value);
  if (!(magnitude < default_tolerance(scalar).sentinel)) return false;
  if (magnitude < 999'999) return true;
  // Programs also mark "nothing here" with a power of ten, a row of nines, or the largest integer.
  const auto is_near = [&](double round) { return std::abs(magnitude - round) <= std::max(1.0, round * 1e-7); };
  return !is_near(std::pow(10, std::round(std::log10(magnitude)))) && !is_near(0x1p31) && !is_near(0x1p32);
}

double pixel_steps(const Tolerance& tolerance, Scalar scalar) {
  constexpr double most_of_range = 1.0 / 32;
  // The second field of a packed pixel is among its widest.
  const uint32_t bits = scalar.packing != 0 ? scalar.packing >> 8 & 0xff : 8 * scalar.size;
  return std::max(tolerance.integer.value_or(0),
                  std::min(tolerance.ulp.value_or(1), std::ldexp(most_of_range, static_cast<int>(bits))));
}

Closeness judge(const Tolerance& tolerance, Scalar scalar, const uint8_t* expected, const uint8_t* actual,
                double scale) {
  using enum Closeness;
  if (scalar.bits(expected) == scalar.bits(actual)) return identical;
  if (scalar.packing != 0) {
    const auto steps = static_cast<double>(packed_distance(scalar, expected, actual));
    return steps == 0 ? identical : !tolerance.exact && steps <= pixel_steps(tolerance, scalar) ? close : different;
  }
  if (tolerance.exact || (scalar.is_integer() && !tolerance.integer)) return different;
  if (scalar.is_integer()) {
    // With the sign bit flipped, signed integers are in the order of unsigned ones.
    const uint64_t sign = scalar.is_signed() ? uint64_t{1} << (8 * scalar.size - 1) : 0;
    const auto [low, high] = std::minmax({scalar.bits(expected) ^ sign, scalar.bits(actual) ^ sign});
    return static_cast<double>(high - low) <= *tolerance.integer ? close : different;
  }
  const double first = scalar.value(expected);
  const double second = scalar.value(actual);
  const double error = std::abs(first - second);
  // Normalised pixels are rounded from floats, and may land on either neighbour.
  if (scalar.kind != ScalarKind::floating) return error <= pixel_steps(tolerance, scalar) ? close : different;
  if (!std::isfinite(first) || !std::isfinite(second))
    return std::isnan(first) && std::isnan(second) ? close : different;
  if (error == 0) return close;
  const double larger = std::max(std::abs(first), std::abs(second));
  if (!tolerance.is_default()) {
    const bool within = static_cast<double>(ulp_distance(scalar, expected, actual)) <= tolerance.ulp.value_or(0) ||
                        error <= tolerance.relative.value_or(0) * larger || error <= tolerance.absolute.value_or(0);
    return within ? close : different;
  }
  const DefaultTolerance& defaults = default_tolerance(scalar);
  const bool underflowed =
      larger <= defaults.smallest_normal && (first == 0 || second == 0 || ulp_distance(scalar, expected, actual) <= 4);
  if (error <= defaults.relative * larger || underflowed) return close;
  return error <= defaults.of_scale * scale ? close_to_zero : different;
}

}  // namespace clr
