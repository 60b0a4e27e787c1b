#include <csignal>
#include <filesystem>

#include "replay/source/tokens.hpp"
#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

/// The suspect is an Oclgrind that miscompiles when it optimises, since no other driver builds as quickly.
class Reduce : public EndToEnd {
 protected:
  void SetUp() override {
    NEEDS_DRIVER("oclgrind");
    NEEDS_DRIVER("rusticl");
    environment["OCL_ICD_VENDORS"] = driver("rusticl");
  }
  static Environment with_faults(Environment faults) {
    faults.insert({"FAULT_PLATFORM", "Oclgrind"});
    return faulty(std::move(faults));
  }
  void record_kernel(const std::string& source) const {
    const Result recorded = record(program("fills_buffer", {source, "256"}));
    ASSERT_EQ(recorded.status(), 0) << recorded;
  }
  Words reduce_command() const { return {"reduce", trace, "--device", "oclgrind", "-o", "small.cltrace", "--json"}; }
  Result reduce(const Environment& faults, const Words& options = {}) const {
    return clreplay(reduce_command() + options, with_faults(faults));
  }
  std::string verdict_of_small(const Environment& changes) const {
    return clreplay({"small.cltrace", "--json"}, changes)["verdict"];
  }

  const Environment wrong_rotate{{"FAULT_MISCOMPILE", "rotate(=>max("}};
  const std::string short_kernel =
      "kernel void k(global uint* out) { uint i = get_global_id(0); out[i] = 7; out[i] += rotate(i, 9u); }";
};

TEST_F(Reduce, TakesOneLongLineWithIncludesAndMacrosDownToTheExpression) {
  write("mix.h",
        "#if defined(OPTION) && __OPENCL_VERSION__ >= 110\n#define TWICE(x) ((x) + (x))\n#endif\ntypedef uint word;\n");
  record_kernel(
      "#include \"mix.h\"\n/* a secret */ word unused(word a) { return a * 3; } word turn(word a, word spare) { return "
      "rotate(a, 9u); } "
      "kernel void other(global word* out) { out[0] = unused(1); } kernel void k(global word* out) { local word "
      "tile[16]; "
      "word sum, i = get_global_id(0); tile[i & 15] = i; barrier(CLK_LOCAL_MEM_FENCE); sum = tile[(i + 1) & 15]; "
      "for (int n = 0; n < 3; n++) { if (n == 1) sum += turn(TWICE(i), n); else sum ^= n; } out[i] = sum / (i | 1); }");
  const Result result = reduce(wrong_rotate);
  ASSERT_EQ(result.status(), 0) << result;
  const std::string source = result["sources.0"];
  EXPECT_TRUE(has(source, "rotate("));
  EXPECT_LE(tokenise(source).size(), 30U) << source;
  EXPECT_EQ(result["reduced.lines"], "3") << source;
  EXPECT_EQ(result["cause"], "compiler");
  EXPECT_EQ(result["failures"], result["attempts"]);
  EXPECT_TRUE(has(result["workaround"], "-cl-opt-disable"));
  EXPECT_EQ(result["warnings.#"], "0") << result;
  EXPECT_EQ(verdict_of_small(with_faults(wrong_rotate)), "different") << "by default it is replayed on the suspect";
  EXPECT_EQ(verdict_of_small({}), "identical");

  ASSERT_EQ(clreplay({"export", "small.cltrace", "-o", "report"}).status(), 0);
  const Words repro{"sh", "-c", "cd report && cc repro.c -lOpenCL -o repro && ./repro"};
  Environment on_suspect = with_faults(wrong_rotate);
  on_suspect["OCL_ICD_VENDORS"] = driver("oclgrind");
  EXPECT_EQ(run(repro, on_suspect).status(), 1);
  EXPECT_EQ(run(repro).status(), 0);
  const std::string report = read_whole_file(file("report/REPORT.md")).value_or("");
  EXPECT_TRUE(has(report, "data races"));
  EXPECT_TRUE(has(report, "It goes wrong at line 2"));
}

TEST_F(Reduce, FindsTheLaunchAmongSixtyAndKeepsNoOtherData) {
  record({built("kernels/fault_case"), "stereo_sampler"});
  const Result result = reduce({{"FAULT_MISCOMPILE", "abs_diff(=>max("}});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["launch"], "30");
  EXPECT_EQ(result["reduced.launches"], "1");
  EXPECT_EQ(result["reduced.work_items"], "1");
  EXPECT_LE(std::stoi(result["reduced.bytes"]), 16);
  EXPECT_TRUE(has(result["sources.0"], "abs_diff("));
  EXPECT_LT(std::filesystem::file_size(file("small.cltrace")), 4096U) << "the pipeline's noise alone is that large";
}

TEST_F(Reduce, KeepsTheSameCrashAndTheUnusedCodeThatCausesIt) {
  record_kernel(
      "uint idle(uint a) { return clz(a); } uint spare(uint a) { return a; } kernel void k(global uint* out) { "
      "out[get_global_id(0)] = popcount(3u); }");
  const Environment aborts = faulty({{"FAULT_PLATFORM", "rusticl"}, {"FAULT_ABORT_BUILD", "clz|popcount"}});
  const Result result = clreplay({"reduce", trace, "-o", "small.cltrace", "--json"}, aborts);
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result["sources.0"], "clz"));
  EXPECT_FALSE(contains(result["sources.0"], "popcount") || contains(result["sources.0"], "spare")) << result;
  EXPECT_EQ(result["reduced.launches"], "1");
  EXPECT_EQ(verdict_of_small(aborts), "crashed");
}

TEST_F(Reduce, NeverMakesTheKernelUndefined) {
  // The fault needs the division and the local memory, and each has an undefined form that is shorter.
  record_kernel(
      "kernel void k(global uint* out) { local uint t[16]; uint i = get_local_id(0); t[i] = 90; "
      "barrier(CLK_LOCAL_MEM_FENCE); out[get_global_id(0)] = t[15 - i] / (i | 1); }");
  const Result result = reduce({{"FAULT_MISCOMPILE", "] / =>] + 1 + "}});
  ASSERT_EQ(result.status(), 0) << result;
  const std::string source = result["sources.0"];
  EXPECT_FALSE(contains(source, "/ 0") || contains(source, "/ i;") || contains(source, "/ get_local_id(0);")) << source;
  const Result diagnosis = clreplay({"diagnose", "small.cltrace", "--json"});
  EXPECT_EQ(diagnosis["findings.#"], "0") << source << diagnosis;
  EXPECT_EQ(diagnosis["kernels_checked"], "1");
}

TEST_F(Reduce, KeepsTheKernelDefinedWithoutOclgrind) {
  record_kernel(
      "kernel void k(global uint* out) { uint a[2]; a[0] = 9; a[1] = 1; out[get_global_id(0)] = rotate(a[0], 9u); }");
  use_drivers({"pocl", "rusticl"}, Simulator::hidden);
  const Result result =
      clreplay({"reduce", trace, "--device", "rusticl", "-o", "small.cltrace", "--json", "--jobs", "2"},
               faulty({{"FAULT_PLATFORM", "rusticl"}, {"FAULT_MISCOMPILE", "rotate(=>max("}}));
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_FALSE(contains(result["sources.0"], "a[1]")) << result;
  EXPECT_TRUE(has(result["ruled_out.0"], "data races"));
  EXPECT_EQ(clreplay({"sanitize", "small.cltrace", "--device", "pocl"}).status(), 0) << result;
}

TEST_F(Reduce, SaysWhenTheOriginalIsUndefinedAlready) {
  record_kernel("kernel void k(global int* out) { int i = get_global_id(0); out[i] = (i + 2) * 0x7fffffff; }");
  // The fault needs the very product that overflows.
  const Result result = reduce({{"FAULT_MISCOMPILE", "(i + 2) * 0x7fffffff=>5"}});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result["warnings.0"], "signed overflow"));
  EXPECT_EQ(result["ruled_out.#"], "1") << result;
  EXPECT_EQ(result["cause"], "undetermined");
  ASSERT_EQ(clreplay({"export", "small.cltrace", "-o", "report"}).status(), 0);
  EXPECT_TRUE(has(read_whole_file(file("report/REPORT.md")).value_or(""), "may be undefined: signed overflow"));
}

TEST_F(Reduce, ClaimsNoCheckThatItCouldNotMake) {
  record_kernel(short_kernel);
  Environment without_libclang = wrong_rotate;
  without_libclang["CLREPLAY_LIBCLANG"] = "none";
  const Result result = reduce(without_libclang);
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result.err, "libclang is not installed"));
  EXPECT_FALSE(contains(result.out, "division by zero")) << result;
}

TEST_F(Reduce, KeepsTheFewCommandsThatARuntimeFaultNeeds) {
  record({built("kernels/fault_case"), "overtaken"});
  const Environment overtakes = faulty({{"FAULT_PLATFORM", "rusticl"}, {"FAULT_OVERTAKE", "scramble"}});
  const Result result = clreplay({"reduce", trace, "-o", "small.cltrace", "--json", "--budget", "240"}, overtakes);
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["cause"], "runtime");
  EXPECT_EQ(result["reduced.launches"], "2");
  EXPECT_EQ(verdict_of_small(overtakes), "different");
}

TEST_F(Reduce, RetriesAFaultThatShowsInSomeRunsOnly) {
  record_kernel("kernel void k(global uint* out) { uint i = get_global_id(0); out[i] = rotate(i, 9u); }");
  Environment faults = wrong_rotate;
  write("builds", "");
  faults["FAULT_EVERY_OTHER"] = faults["CLREPLAY_SANDBOX_WRITE"] = file("builds");
  const Result result = reduce(faults, {"--jobs", "1"});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result["sources.0"], "rotate("));
  EXPECT_LT(std::stoi(result["failures"]), std::stoi(result["attempts"]));
  EXPECT_LT(std::stoi(result["reduced.tokens"]), std::stoi(result["original.tokens"]));
}

TEST_F(Reduce, KeepsAHangAndStopsAtItsBudget) {
  record_kernel(short_kernel);
  const Environment hangs{{"FAULT_MISCOMPILE", "= 7;=>= 7; while (((volatile global uint*)out)[0] != 1) {}"}};
  const Result result = reduce(hangs, {"--timeout", "3", "--budget", "16"});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["complete"], "false");
  EXPECT_TRUE(has(result["symptom"], "hangs"));
  EXPECT_EQ(clreplay({"small.cltrace", "--json", "--timeout", "1"}, with_faults(hangs))["verdict"], "hung");
}

TEST_F(Reduce, KeepsTheBestSoFarWhenInterrupted) {
  record_kernel(short_kernel);
  const std::string script = "(until [ -e small.cltrace ]; do sleep 0.05; done; kill -INT $$) & exec \"$@\"";
  const Result result =
      run(Words{"sh", "-c", script, "sh", built("bin/clreplay")} + reduce_command(), with_faults(wrong_rotate));
  EXPECT_EQ(result.exit.killed_by, SIGINT) << result;
  EXPECT_EQ(result["complete"], "false");
  EXPECT_EQ(verdict_of_small(with_faults(wrong_rotate)), "different");
  EXPECT_TRUE(std::filesystem::is_empty(file("tmp")));
}

TEST_F(Reduce, SaysSoWithNothingToReduce) {
  record_kernel(short_kernel);
  const Result result = reduce({});
  EXPECT_EQ(result.status(), 2);
  EXPECT_TRUE(has(result.err, "nothing to reduce"));
  EXPECT_FALSE(std::filesystem::exists(file("small.cltrace")));
  EXPECT_TRUE(has(clreplay({"reduce", trace, "-o", trace}).err, trace));
  EXPECT_TRUE(has(clreplay({"reduce", trace, "-o", "absent/small.cltrace"}).err, "absent"));
  EXPECT_TRUE(has(clreplay({"reduce", trace, "-o", "small.cltrace", "--jobs", "0"}).err, "--jobs"));
}

}  // namespace
}  // namespace clr::test
