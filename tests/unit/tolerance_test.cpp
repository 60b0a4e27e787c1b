#include "replay/compare/tolerance.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "replay/text/terminal.hpp"
#include "trace/container.hpp"

namespace clr {
namespace {

using enum Closeness;

Closeness floats(float expected, float actual, double scale = 0, const Tolerance& tolerance = {}) {
  return judge(tolerance, {ScalarKind::floating, 4}, raw_bytes(expected).data(), raw_bytes(actual).data(), scale);
}

TEST(Tolerance, SpecialValues) {
  EXPECT_EQ(floats(NAN, -NAN), close);
  EXPECT_EQ(floats(NAN, 1), different);
  EXPECT_EQ(floats(INFINITY, INFINITY), identical);
  EXPECT_EQ(floats(INFINITY, -INFINITY), different);
  EXPECT_EQ(floats(INFINITY, 3.4028235e38F, 0, {.ulp = 10}), different);
  EXPECT_EQ(floats(0.0F, -0.0F), close);
  EXPECT_EQ(floats(0.0F, -0.0F, 0, {.exact = true}), different);
  EXPECT_EQ(floats(1e-40F, 0), close);
}

TEST(Tolerance, NearZeroIsJudgedBesideTheLargestValue) {
  EXPECT_EQ(floats(1e-4F, -1e-4F, 1000), close_to_zero);
  EXPECT_EQ(floats(1e-4F, -1e-4F, 1), different);
  EXPECT_EQ(floats(1e-4F, -1e-4F, 1000, {.relative = 0.1}), different);
  EXPECT_EQ(floats(1, 1.000005F), close);
  EXPECT_EQ(floats(1, 1.0001F, 1), different);
}

TEST(Tolerance, SentinelsSetNoScale) {
  for (const float sentinel : {1e9F, -1e6F, 9999999.0F, 2147483647.0F, 3e38F, NAN})
    EXPECT_FALSE(is_ordinary({ScalarKind::floating, 4}, sentinel));
  EXPECT_TRUE(is_ordinary({ScalarKind::floating, 4}, 1234567));
  EXPECT_EQ(floats(3e-45F, 2e-42F), different);
}

TEST(Tolerance, NormalisedPixelsMayDifferByOneStep) {
  const std::array<uint8_t, 3> values{10, 11, 12};
  EXPECT_EQ(judge({}, {ScalarKind::unsigned_normalized, 1}, &values[0], &values[1], 0), close);
  EXPECT_EQ(judge({}, {ScalarKind::unsigned_normalized, 1}, &values[0], &values[2], 0), different);
  EXPECT_EQ(judge({}, {ScalarKind::unsigned_integer, 1}, &values[0], &values[1], 0), different);
}

TEST(Tolerance, NoNumberOfUlpMakesBlackCloseToWhite) {
  const std::array<uint8_t, 3> values{0, 8, 255};
  EXPECT_EQ(judge({.ulp = 1024}, {ScalarKind::unsigned_normalized, 1}, &values[0], &values[1], 0), close);
  EXPECT_EQ(judge({.ulp = 1024}, {ScalarKind::unsigned_normalized, 1}, &values[0], &values[2], 0), different);
}

TEST(Terminal, ControlCharactersAreEscaped) { EXPECT_EQ(printable("a\x1b[2J\xc2\x9b\té\n"), "a\\x1b[2J\\u009b\té\n"); }

}  // namespace
}  // namespace clr
