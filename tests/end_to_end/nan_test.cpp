// Where a NaN or an infinity is born.

#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

class Nan : public Diagnosing {
 protected:
  void record_body(const std::string& body, const std::string& launches = "1") const {
    const std::string source =
        "kernel void k(global float* out, global const float* in, uint n) {\n"
        "  uint i = get_global_id(0);\n" +
        body + "\n}";
    const Result recorded = record(program("repeats_kernel", {source, launches, "-w"}));
    ASSERT_EQ(recorded.status(), 0) << recorded;
  }
};

TEST_F(Nan, IsTracedThroughASimulationWithNoSecondDevice) {
  use_drivers({"pocl"}, Simulator::hidden);
  ASSERT_EQ(record({built("kernels/draining_basin"), "64", "40"}).status(), 0);
  const Result result = diagnose({"--nan"});
  EXPECT_EQ(result.status(), 1) << result;
  EXPECT_EQ(result["findings.0.cause"], "nan");
  EXPECT_EQ(result["findings.0.launch"], "30");
  EXPECT_EQ(result["findings.0.line"], "8");
  EXPECT_EQ(result["findings.0.statement.item.0"], "2069");
  EXPECT_EQ(result["findings.0.statement.expression"], "sqrt(2 * 9.81f * depth)");
  EXPECT_EQ(result["findings.0.statement.operands.1.expression"], "depth");
  EXPECT_EQ(result["findings.0.statement.operands.1.actual"], "-1");
}

TEST_F(Nan, CountsOnlyWhatIsMadeFromFiniteValuesAndReachesTheHost) {
  environment["SAMPLE_PLATFORM"] = "rusticl";
  const std::string harmless = R"(  float dropped = sqrt(-in[i]);
  float nearest = i == 3 ? INFINITY : fmin(dropped, in[i]);
  out[i] = nearest;
)";
  record_body(harmless + "  if (n == 2 && i == 50) out[i] = 1 / (in[i] - out[i]);", "4");
  const Result result = diagnose({"--nan"});
  EXPECT_EQ(result["findings.0.launch"], "3") << result;
  EXPECT_EQ(result["findings.0.line"], "6");
  EXPECT_EQ(result["findings.0.statement.actual"], "inf");

  record_body(harmless);
  const Result clean = diagnose({"--nan"});
  EXPECT_EQ(clean.status(), 0) << clean;
  EXPECT_EQ(clean["findings.#"], "0");
  EXPECT_TRUE(has(clean["warnings.0"], "returns inf, which no examined launch has computed"));
}

TEST_F(Nan, OnOneSideIsNeverHarmless) {
  record_body(R"(  float hi = in[i], lo = in[i + n];
  out[i] = sqrt(hi*hi - lo*lo);)");
  if (replay({"--device", "rusticl"}).status() == 0) GTEST_SKIP() << "PoCL does not contract on this processor";
  const Result result = diagnose();
  EXPECT_EQ(result.status(), 1);
  EXPECT_TRUE(concludes(result, "nan", "contraction"));
  EXPECT_EQ(result["findings.0.line"], "4");
  EXPECT_EQ(result["findings.0.statement.expression"], "sqrt(hi*hi - lo*lo)");

  const Result reduced = clreplay({"reduce", trace, "-o", "small.cltrace", "--json"});
  EXPECT_EQ(reduced.status(), 0) << reduced;
  EXPECT_EQ(reduced["cause"], "nan");
  EXPECT_TRUE(has(reduced["sources.0"], "sqrt("));
}

}  // namespace
}  // namespace clr::test
