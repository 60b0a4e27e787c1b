#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class Comparing : public EndToEnd {
 protected:
  /// Records a kernel of 64 work-items whose body has `out`, `i`, and a macro BENT that is 0 until replayed with
  /// `bent`.
  void record_kernel(const std::string& type, const std::string& body, size_t element_size,
                     const std::string& declarations = "") {
    const std::string source = formatted(
        "#ifndef BENT\n#define BENT 0\n#endif\n{}\nkernel void k(global {}* out) {{ size_t i = get_global_id(0); {} }}",
        declarations, type, body);
    ASSERT_EQ(record(program("fills_buffer", {source, std::to_string(64 * element_size)})).status(), 0);
  }
  Result bent(const Words& options = {}, const Environment& changes = {}) {
    return replay(Words{"--flags", "-DBENT=1"} + options, changes);
  }
};

TEST_F(Comparing, OneFloatOffByOnePercentOfTheLargestIsCaught) {
  record_kernel("float", "out[i] = (i == 5 ? 1000.0f : i == 9 ? 1e-3f + BENT * 10.0f : i == 7 ? FLT_MAX : 2.0f);", 4);
  const Result result = bent();
  EXPECT_EQ(result.status(), 1);
  EXPECT_EQ(result["verdict"], "different");
  EXPECT_EQ(result["first.offset"], "36");
  EXPECT_EQ(result["first.type"], "float");
  EXPECT_EQ(result["first.expected"], "0.001");
  EXPECT_EQ(result["first.actual"], "10.001");
  EXPECT_EQ(result["first.values_different"], "1");
  EXPECT_EQ(bent({"--abs", "11"})["verdict"], "close");
  const std::string text = clreplay({trace, "--flags", "-DBENT=1"}).out;
  EXPECT_TRUE(text.starts_with("different: 1 of 1 read-back differs\n")) << text;
  EXPECT_TRUE(has(text, "kernel k, argument 0 (out)"));
  EXPECT_TRUE(has(text, "1 of 64 values differs; the largest error is 10, at [9]"));
}

TEST_F(Comparing, RoundingIsCloseUnlessTheUserSaysOtherwise) {
  record_kernel("float", "out[i] = as_float(as_uint(1.0f + i) + 3 * BENT);", 4);
  EXPECT_EQ(bent()["verdict"], "close");
  EXPECT_EQ(bent().status(), 0);
  EXPECT_EQ(bent({"--exact"})["verdict"], "different");
  EXPECT_EQ(bent({"--ulp", "2"})["verdict"], "different");
  EXPECT_EQ(bent({"--ulp", "3"})["verdict"], "close");
  EXPECT_EQ(bent({"--rel", "1e-8"})["verdict"], "different");
  EXPECT_EQ(bent({"--type", "out=uint"})["first.type"], "uint");
  EXPECT_TRUE(has(bent({"--type", "nothing=uint"})["warnings.0"], "names no buffer"));
}

TEST_F(Comparing, IntegersMustBeEqualUnlessTheyAreFloatsInDisguise) {
  record_kernel("int", "out[i] = as_int(-2.0f) + (i == 1 ? BENT : 0);", 4);
  EXPECT_EQ(bent()["first.actual"], "-1073741823");
  EXPECT_EQ(bent({"--type", "float"})["verdict"], "close");
}

TEST_F(Comparing, HalfAndDouble) {
  record_kernel("half", "vstore_half(1.0f + BENT * 0.001f, i, out);", 2);
  EXPECT_EQ(bent()["verdict"], "close");
  EXPECT_EQ(bent({"--exact"})["first.type"], "half");
  record_kernel("double", "out[i] = 1.0 + BENT * 1e-9;", 8);
  EXPECT_EQ(bent()["first.actual"], "1.000000001");
}

TEST_F(Comparing, PaddingOfStructsAndVectorsIsIgnored) {
  const std::string declarations =
      "typedef float real; typedef struct { uchar tag; real weights[2]; float3 at; } Item;";
  record_kernel("Item",
                "out[i].weights[1] = 1.0f + BENT * 2e-7f; ((global uchar*)(out + i))[2] = BENT; ((global uint*)(out + "
                "i))[7] = BENT * 0x40000000;",
                32, declarations);
  EXPECT_EQ(bent()["verdict"], "close") << bent();
  const Result without = bent({}, {{"CLREPLAY_LIBCLANG", "none"}});
  EXPECT_EQ(without["verdict"], "different");
  EXPECT_TRUE(has(without["warnings.0"], "without libclang"));

  record_kernel("Item", "out[i].at.y = i == 2 ? BENT : 0;", 32, declarations);
  const Result result = bent();
  EXPECT_EQ(result["first.element"], "[2].at.y");
  EXPECT_EQ(result["first.element_type"], "Item");
  EXPECT_EQ(result["first.offset"], "84");
}

TEST_F(Comparing, TypeFollowsACopy) {
  record(program("floats_read_through_a_copy"));
  const Result result = replay({"--flags", "-DSALT=2"});
  EXPECT_EQ(result["verdict"], "close") << result;
  EXPECT_EQ(result["unwritten_bytes"], "1024");
}

TEST_F(Comparing, WhatNothingWroteIsNoDifference) {
  record(program("reads_what_nothing_wrote"));
  const Result result = replay();
  EXPECT_EQ(result["verdict"], "unverified");
  EXPECT_EQ(result["unwritten_bytes"], "1024");
  EXPECT_EQ(result.status(), 0);
}

TEST_F(Comparing, UnwrittenPartIsNoDifferenceButADroppedStoreIs) {
  const Words command =
      program("fills_part_of_fresh_buffer",
              {"kernel void k(global uint* out) { uint i = get_global_id(0); if (i != 999) out[i] = i + 1; }"});
  const Environment dropping = faulty({{"FAULT_MISCOMPILE", "999=>20"}});
  record(command);
  const Result sound = replay();
  EXPECT_EQ(sound["verdict"], "identical") << sound;
  EXPECT_NE(sound["unwritten_bytes"], "0");
  EXPECT_TRUE(has(sound["warnings.0"], "unoptimised"));
  replay({"--save", "saved.cltrace"});
  EXPECT_EQ(clreplay({"diff", trace, "saved.cltrace", "--json"})["verdict"], "identical");

  const Result dropped = replay({}, dropping);
  EXPECT_EQ(dropped["verdict"], "different") << dropped;
  EXPECT_EQ(dropped["first.offset"], "80");
  EXPECT_EQ(dropped["first.values_different"], "1");

  // Recorded and replayed on the device that drops it, only a witness can tell that the store belongs there.
  record(command, {}, dropping);
  EXPECT_TRUE(has(clreplay({trace}, dropping).out, "written on one side only"));
}

TEST_F(Comparing, DroppedStoreOfZeroIsADifference) {
  record(program("fills_part_of_fresh_buffer",
                 {"#ifndef LOST\n#define LOST 999\n#endif\nkernel void k(global uint* out) { for (uint i = "
                  "get_global_id(0); i < 256; i += 64) if (i != LOST) out[i] = 0; }"}));
  EXPECT_EQ(replay({"--flags", "-DLOST=998"})["verdict"], "identical");
  EXPECT_EQ(replay({"--flags", "-DLOST=3"})["first.offset"], "12");
}

TEST_F(Comparing, KernelThatReadsFreshMemoryIsPointedOut) {
  record(program("fills_part_of_fresh_buffer", {"kernel void k(global uint* out) { out[get_global_id(0)] *= 3; }"}));
  const Result result = clreplay({trace});
  EXPECT_EQ(result.status(), 1);
  EXPECT_TRUE(has(result.out, "reads memory that nothing initialised"));
}

TEST_F(Comparing, SavedRunStandsAloneAndDiffs) {
  record(program("large_transfers"));
  replay({"--save", "same.cltrace"});
  replay({"--save", "other.cltrace", "--flags", "-DSALT=2"});
  EXPECT_EQ(clreplay({"diff", trace, "same.cltrace", "--json"})["verdict"], "identical");
  const Result different = clreplay({"diff", trace, "other.cltrace", "--json"});
  EXPECT_EQ(different["verdict"], "different");
  EXPECT_EQ(different.status(), 1);
  EXPECT_EQ(clreplay({"other.cltrace", "--json"})["verdict"], "identical");
  EXPECT_EQ(replay({"--save", trace}).status(), 2);
  record(program("maps"));
  EXPECT_TRUE(has(clreplay({"diff", trace, "same.cltrace"}).out, "They part"));
}

TEST_F(Comparing, FlagsApplyToOneSideEach) {
  record({built("kernels/compensated_sum"), "-cl-fast-relaxed-math"});
  EXPECT_EQ(replay({"--drop-flags", "-cl-fast-relaxed-math"})["verdict"], "different");
  EXPECT_TRUE(has(replay({"--drop-flags", "-cl-mad-enable"})["warnings.0"], "no build has the option"));
  record(program("write_launch_read"));
  EXPECT_EQ(replay({"--reference", "cpu", "--flags", "-DSALT=2"})["verdict"], "different");
  EXPECT_EQ(replay({"--reference", "cpu", "--flags", "-DSALT=2", "--reference-flags", "-DSALT=2"})["verdict"],
            "identical");
  EXPECT_EQ(replay({"--reference-flags", "-DSALT=2"}).status(), 2);
}

TEST_F(Comparing, DifferenceThatAGapCouldExplainIsNoVerdict) {
  const Result recorded = record(program("unknown_extension"));
  if (recorded.status() == 77) GTEST_SKIP() << "this PoCL lacks the extension";
  for (const std::string& text : {recorded.err, info().out, replay().out})
    EXPECT_TRUE(has(text, "clSetContentSizeBufferPoCL"));
  EXPECT_EQ(replay()["verdict"], "unverified");
}

TEST_F(Comparing, SystemSvmIsNamedAndLeftOut) {
  NEEDS_DRIVER("pocl7");
  environment["OCL_ICD_VENDORS"] = driver("pocl7");
  EXPECT_TRUE(has(record(program("system_svm")).err, "system SVM"));
  const Result result = replay();
  EXPECT_EQ(result["verdict"], "unverified") << result;
  EXPECT_TRUE(has(result.out, "system SVM"));
}

}  // namespace
}  // namespace clr::test
