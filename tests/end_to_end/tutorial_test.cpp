// Follows docs/tutorial.md step by step, on a real miscompile of PoCL.

#include <filesystem>

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class Tutorial : public EndToEnd {};

TEST_F(Tutorial, GoesFromAWrongPictureToAVendorsReport) {
  NEEDS_DRIVER("rusticl");
  NEEDS_DRIVER("oclgrind");
  const std::string right_digest = "78e3b942\n";
  const Result recorded = record({built("kernels/soft_rings")});
  ASSERT_EQ(recorded.status(), 0) << recorded;
  if (recorded.out == right_digest) GTEST_SKIP() << "this version of PoCL compiles the sample correctly";

  // From here on, clreplay sees every registered driver, as it does for the reader.
  environment["OCL_ICD_VENDORS"] = std::nullopt;
  ASSERT_EQ(clreplay({"extract", trace, "-o", "out"}).status(), 0);
  EXPECT_TRUE(std::filesystem::exists(file("out/readback-20-image7-out.png")));

  EXPECT_EQ(replay()["verdict"], "identical");
  const Result compared = replay({"--reference", "rusticl", "--html", "rings.html"});
  EXPECT_EQ(compared["verdict"], "different") << compared;
  EXPECT_EQ(compared["first.kernel"], "colour");
  EXPECT_TRUE(std::filesystem::exists(file("rings.html")));

  const Result diagnosis = clreplay({"diagnose", trace, "--json"});
  EXPECT_EQ(diagnosis["findings.0.cause"], "compiler") << diagnosis;
  EXPECT_EQ(diagnosis["findings.0.kernel"], "soften");
  EXPECT_EQ(diagnosis["findings.0.launch"], "2");
  EXPECT_EQ(replay({"--flags", "-cl-opt-disable", "--reference", "rusticl"})["verdict"], "identical");

  const Result reduced = clreplay({"reduce", trace, "-o", "bug.cltrace", "--json"});
  ASSERT_EQ(reduced.status(), 0) << reduced;
  EXPECT_EQ(reduced["cause"], "compiler");
  EXPECT_EQ(reduced["reduced.launches"], "1");
  EXPECT_LE(std::stoi(reduced["reduced.lines"]), 15) << reduced["sources.0"];

  ASSERT_EQ(clreplay({"export", "bug.cltrace", "-o", "report"}).status(), 0);
  EXPECT_TRUE(has(read_whole_file(file("report/REPORT.md")).value_or(""), "-cl-opt-disable"));
  const Result on_pocl = run({"sh", "-c", "cd report && cc repro.c -lOpenCL -o repro && ./repro"});
  EXPECT_EQ(on_pocl.status(), 1) << on_pocl;
  EXPECT_TRUE(has(on_pocl.out, "WRONG"));
  const Result simulated = run({"sh", "-c", "cd report && oclgrind --data-races --uninitialized ./repro"});
  EXPECT_EQ(simulated.status(), 0) << simulated;
  EXPECT_EQ(simulated.err, "");
}

}  // namespace
}  // namespace clr::test
