// What is compared as what.

#include "tests/support/diagnosing.hpp"
#include "tests/support/forged.hpp"
#include "trace/opencl.hpp"

namespace clr::test {
namespace {

using ComparedValues = Diagnosing;

TEST_F(ComparedValues, ATypedefFollowsTheMacrosOfItsDevice) {
  const std::string source =
      "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n#ifndef STEP\n#define STEP "
      "0\n#endif\n"
      "kernel void k(global real* out) { int i = get_global_id(0); out[i] = i % 2 ? 1 : 1 + STEP; }";
  ASSERT_EQ(record(program("fills_buffer", {source, "512"}), {}, {{"SAMPLE_PLATFORM", "rusticl"}}).status(), 0);
  const Result wrong = replay({"--flags", "-DSTEP=1"});
  EXPECT_EQ(wrong["first.type"], "float") << wrong;
  EXPECT_EQ(wrong["first.actual"], "2") << wrong;
  const Result rounded = replay({"--flags", "-DSTEP=2e-7f"});
  EXPECT_EQ(rounded["verdict"], "close") << rounded;
  EXPECT_TRUE(has(replay({"--device", "pocl"}).err, "holds float on the expected side and double on the actual one"));
}

}  // namespace
}  // namespace clr::test
