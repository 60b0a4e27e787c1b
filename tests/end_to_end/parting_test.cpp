// The statement at which two devices part.

#include "tests/support/stepping.hpp"

namespace clr::test {
namespace {

class Parting : public SteppingTest {
 protected:
  static Environment with_rule(const std::string& rule, const char* platform = "rusticl") {
    return faulty({{"FAULT_MISCOMPILE", rule}, {"FAULT_PLATFORM", platform}});
  }
  Result part(const std::string& rule, const Words& options = {}) const {
    return step(Words{"--reference", "oclgrind"} + options, with_rule(rule));
  }
  static ::testing::AssertionResult names(const Result& result, const std::string& kind, int line) {
    if (result.status() == 1 && result["first.kind"] == kind && result["first.line"] == std::to_string(line) &&
        result["first.last_line"] == result["first.line"])
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << result;
  }
};

TEST_F(Parting, FollowsAValueThroughMemoryToTheExpressionAndItsOperands) {
  record_buffer(R"(kernel void k(global uint* out) {
  local uint tile[16];
  uint i = get_global_id(0), unused = hadd(i, 90u);
  uint own = i * 3;
  if (i == 37) own = 1 + hadd(own, 9u);
  tile[i % 16] = own;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[15 - i % 16] * 2;
})");
  const Result result = part("hadd(=>max(");
  EXPECT_TRUE(names(result, "result", 5)) << "the difference at line 3 leads nowhere";
  EXPECT_EQ(result["item.0"], "37");
  EXPECT_EQ(result["first.expression"], "hadd(own, 9u)");
  EXPECT_EQ(result["first.expected"], "60");
  EXPECT_EQ(result["first.actual"], "111");
  EXPECT_EQ(result["first.operands.0.expression"], "own");
  EXPECT_EQ(result["first.operands.0.actual"], "111");
  EXPECT_EQ(result["first.stored_by.item.0"], "42");
  EXPECT_EQ(result["first.stored_by.line"], "8");

  EXPECT_EQ(part("hadd(=>max(", {"--item", "42"})["item.0"], "37");
  const Result innocent = part("hadd(=>max(", {"--item", "43"});
  EXPECT_EQ(innocent.status(), 0) << innocent;
  EXPECT_TRUE(has(innocent["warnings.0"], "other work-items do store wrong values"));
  const Result sound = step({"--reference", "oclgrind"});
  EXPECT_EQ(sound.status(), 0) << sound;
  EXPECT_EQ(sound["steps.0.expected"], sound["steps.0.value"]);

  const std::string text =
      clreplay({"step", trace, "--launch", "1", "--reference", "oclgrind"}, with_rule("hadd(=>max(")).out;
  EXPECT_TRUE(text.starts_with("different: In launch 1, of kernel k, the devices part at line 5")) << text;
  EXPECT_TRUE(has(text, "it passes from one work-item to the other through memory"));
}

TEST_F(Parting, PassesOverRoundingAndFindsConditionsAndAddresses) {
  record_buffer(R"(kernel void k(global float* out) {
  int i = get_global_id(0);
  float wave = sin(i * 0.37f) * exp(i * 0.01f) + 3;
  if (hadd(i, 2) > 20)
    wave = floor(wave * 0.25f) + copysign(wave, -1.0f);
  out[i < 2 ? mul24(i, 1) : i] = wave;
})");
  EXPECT_TRUE(names(part("copysign(=>fmax("), "result", 5));
  EXPECT_TRUE(names(part("hadd(=>max("), "result", 4));
  EXPECT_TRUE(names(part("mul24(=>1 - mul24("), "result", 6));
}

TEST_F(Parting, BlamesAStrayStoreAndNotItsVictim) {
  const Result recorded = record(program("fills_plane", {R"(kernel void k(global uint* out) {
  uint band = get_group_id(1);
  uint row = hadd(band, band) * 4 + get_local_id(1);
  out[row * 64 + get_global_id(0)] = band + 1;
})",
                                                         "-w", "64", "16", "4"}));
  ASSERT_EQ(recorded.status(), 0) << recorded;
  EXPECT_TRUE(names(part("hadd(=>0 * hadd("), "result", 3));
}

TEST_F(Parting, SeesADroppedStoreOfZeroToFreshMemory) {
  const std::string source =
      "kernel void k(global uint* out) {\n  uint i = get_global_id(0);\n  if (hadd(i, 0u) < 32)\n    out[i] = 0;\n}";
  ASSERT_EQ(record(program("fills_buffer", {source, "256", "fresh"})).status(), 0);
  const Result result = part("hadd(=>max(");
  EXPECT_TRUE(names(result, "result", 3));
  EXPECT_TRUE(has(result["warnings.0"], "filled with 0x55"));
}

TEST_F(Parting, TellsAFaultInAFactorFromRounding) {
  record_buffer(
      "kernel void k(global float* out) {\n  out[get_global_id(0)] = 1e-3f * sqrt(get_global_id(0) + 1e9f);\n}");
  const Result result = part("sqrt(=>cbrt(");
  EXPECT_TRUE(names(result, "result", 2));
  EXPECT_EQ(result["first.expression"], "sqrt(get_global_id(0) + 1e9f)");
}

TEST_F(Parting, NamesAnArrayWhoseLengthIsWorkedOutWrongly) {
  record_buffer(R"(kernel void k(global uint* out) {
  local uint tile[4][3 + +1];
  uint i = get_global_id(0);
  if (i % 16 == 0) for (uint at = 0; at < 16; ++at) ((local uint*)tile)[at] = at;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[i] = tile[i % 2][1];
})");
  const Result result = part("3 + +1=>5");
  EXPECT_TRUE(names(result, "result", 2));
  EXPECT_EQ(result["first.actual"], "20");
}

TEST_F(Parting, ZoomsInOnOneTurnOfALongLoop) {
  environment["SAMPLE_PLATFORM"] = "Portable";
  record_buffer(R"(kernel void k(global uint* out) {
  uint sum = 0;
  for (uint turn = 0; turn < (get_global_id(0) == 9 ? 50000 : 3); ++turn) {
    sum = sum * 3 + turn;
    sum += hadd(turn == 41000 ? 8u : 2u, 2u);
  }
  out[get_global_id(0)] = sum;
})");
  const Result result = step({"--reference", "rusticl", "--device", "pocl"}, with_rule("hadd(=>max(", "Portable"));
  EXPECT_TRUE(names(result, "result", 5));
  EXPECT_EQ(result["first.operands.1.expression"], "turn");
  EXPECT_EQ(result["first.operands.1.actual"], "41000");
}

TEST_F(Parting, ReportsARangeAndTheCureWhereAWatchCuresTheFault) {
  record_buffer(R"(kernel void k(global uint* out) {
  uint i = get_global_id(0);
  uint other = i + 1;
  uint middle = hadd(i, 90u);
  uint sum = middle + other;
  out[i] = sum;
})");
  // A watch on the declaration stands between the two tokens.
  const Result result = part("middle = hadd(=>middle = max(");
  EXPECT_EQ(result["first.kind"], "range") << result;
  EXPECT_EQ(result["first.line"], "4");
  EXPECT_EQ(result["first.last_line"], "5");
  EXPECT_EQ(result["first.cures.#"], "1");
  EXPECT_EQ(result["first.cures.0.line"], "4");

  const Result hidden = part("kernel void k(global uint* out) {=>kernel void k(global uint* out) { if (out) return;");
  EXPECT_EQ(hidden.status(), 1);
  EXPECT_EQ(hidden["first.line"], "(absent)");
  EXPECT_TRUE(has(hidden["obstacle"], "any change to its source cures it")) << hidden;
}

TEST_F(Parting, FindsAWrongPixelAndAWrongAtomicOperand) {
  const Result recorded = record(program("fills_plane", {R"(kernel void k(write_only image2d_t out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  float red = at.x == 21 && at.y == 13 ? copysign(0.25f, 1.0f) : 0.5f;
  write_imagef(out, at, (float4)(red, 0, 0, 1));
})",
                                                         "-w", "32", "16", "image"}));
  ASSERT_EQ(recorded.status(), 0) << recorded;
  const Result pixel = part("copysign(=>fmax(");
  EXPECT_TRUE(names(pixel, "result", 3));
  EXPECT_EQ(pixel["item.0"] + "," + pixel["item.1"], "21,13");

  record_buffer("kernel void k(global uint* out) {\nuint i = get_global_id(0);\natomic_add(out,\n hadd(i, 4u));\n}");
  EXPECT_TRUE(names(part("hadd(=>max("), "result", 4));
}

}  // namespace
}  // namespace clr::test
