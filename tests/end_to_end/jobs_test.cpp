// Three people's jobs from end to end, as docs/stranger.md, docs/pictures.md and docs/fixing.md show them.

#include <filesystem>

#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

using Jobs = Diagnosing;

TEST_F(Jobs, NoCommandCallsTheDriverOfAWrongRecordingGood) {
  NEEDS_DRIVER("pocl7");
  const std::string faulty = driver("pocl7");
  const Words failing{"sh", "-c", built("kernels/miscompile") + " pocl-regression; exit 3"};
  ASSERT_EQ(
      record(failing, {"--note", "Wrong since /home/marguerite was upgraded"}, {{"OCL_ICD_VENDORS", faulty}}).status(),
      3);
  const Words both{"check", trace, "--device", "pocl", "--device", faulty};
  const Result raw = clreplay(both);
  EXPECT_TRUE(raw.out.starts_with("failed: 1 differs from the recording, 1 as recorded\n")) << raw;
  EXPECT_TRUE(has(raw.out, "--reference D tells which is right"));
  for (const char* word : {"good", "bad", "passed"}) EXPECT_FALSE(contains(raw.out, word)) << raw;
  EXPECT_EQ(clreplay(both + Words{"--json"})["repairs.#"], "0");
  EXPECT_TRUE(has(clreplay(both + Words{"--reference", "rusticl"}).out, "first bad PoCL 7.1"));

  ASSERT_EQ(diagnose({"--device", faulty, "--reference", "pocl", "--save", "told.cltrace"})["findings.0.cause"],
            "compiler");
  ASSERT_EQ(clreplay({"trim", "told.cltrace", "--launch", "1", "--device", faulty, "-o", "cut.cltrace"}).status(), 0);
  const Result reduced =
      clreplay({"reduce", "told.cltrace", "--device", faulty, "--reference", "pocl", "-o", "bug.cltrace"},
               {{"CLREPLAY_LIBCLANG", "none"}});
  ASSERT_EQ(reduced.status(), 0) << reduced;
  ASSERT_EQ(clreplay({"export", "bug.cltrace", "-o", "out"}).status(), 0);
  for (const std::string name : {"told", "cut", "bug", "out/trace"}) {
    const Result story = info(name + ".cltrace");
    EXPECT_TRUE(has(story["suspect"], "7.1")) << name;
    EXPECT_TRUE(has(story["note"], "Wrong since")) << name;
    EXPECT_TRUE(has(story["ending"], "3")) << name;
    EXPECT_TRUE(has(story["workaround"], "-cl-opt-disable")) << name;
    EXPECT_EQ(story["confirmed"], name == "told" || name == "cut" ? "false" : "true") << name;
  }
  EXPECT_TRUE(split(clreplay({"info", "bug.cltrace"}).out, '\n').at(1).starts_with("  suspect"));
  EXPECT_TRUE(clreplay({"bug.cltrace"}).out.starts_with("identical: the suspect, "));
  EXPECT_TRUE(has(split(clreplay({"check", "bug.cltrace"}).out, '\n').at(0), "the suspect was not run"));
  EXPECT_TRUE(has(*read_whole_file(file("out/REPORT.md")), "Wrong since"));
  const Result repro =
      run({"sh", "-c", "cd out && cc repro.c -lOpenCL -o repro && ! ./repro && ./repro -cl-opt-disable"},
          {{"OCL_ICD_VENDORS", faulty}});
  EXPECT_EQ(repro.status(), 0) << repro;

  ASSERT_EQ(clreplay({"scrub", "told.cltrace", "-o", "public.cltrace", "--no-check"}).status(), 0);
  EXPECT_FALSE(contains(info("public.cltrace")["note"], "marguerite"));
}

TEST_F(Jobs, APermittedDifferenceIsNotReportedAsAFailure) {
  ASSERT_EQ(record({built("kernels/compensated_sum"), "-cl-fast-relaxed-math"}).status(), 0);
  ASSERT_EQ(diagnose({"--save", "told.cltrace"})["findings.0.cause"], "fast-math");
  ASSERT_EQ(clreplay({"export", "told.cltrace", "--reference", "oclgrind", "-o", "out"}).status(), 0);
  const std::string report = *read_whole_file(file("out/REPORT.md"));
  EXPECT_FALSE(contains(report.substr(0, report.find('\n')), "fails")) << report;
  EXPECT_TRUE(has(report, "OpenCL permits this difference"));
}

}  // namespace
}  // namespace clr::test
