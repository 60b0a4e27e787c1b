// Differences for which no driver may be blamed, and their neighbours for which one must.

#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

class Blame : public Diagnosing {
 protected:
  Result diagnose_miscompiled(const std::string& body, const std::string& rule) {
    record(program("repeats_kernel", {kernel(body), "1", ""}), {}, miscompiling(rule));
    return diagnose({}, miscompiling(rule));
  }
  void expect_lack(const std::string& device, const std::string& lack) {
    for (const Result& result : {replay({"--device", driver(device)}), diagnose({"--device", driver(device)})}) {
      EXPECT_EQ(result.status(), 2) << result;
      EXPECT_TRUE(has(result.err, lack));
    }
  }
};

TEST_F(Blame, WhatOpenClLeavesOpenGetsItsCauseAndLine) {
  NEEDS_DRIVER("intel");
  const std::map<std::string, std::string> expected{
      {"negative_to_unsigned", "undefined 3"},  {"beyond_int", "undefined 3"},
      {"mul24_beyond", "undefined 3"},          {"denormals_by_option", "fast-math 3"},
      {"fast_normalize_of_ones", "rounding 3"}, {"votes_for_rounded_bins", "rounding 3"}};
  Words kernels;
  for (const auto& [name, verdict] : expected) kernels.push_back(name);
  record(program("latitude", kernels));
  const Result result = diagnose({"--device", driver("intel"), "--reference", "pocl"});
  std::map<std::string, std::string> found;
  for (int index = 0; result.json.contains(formatted("findings.{}.cause", index)); ++index) {
    const auto value = [&](const char* key) { return result[formatted("findings.{}.{}", index, key)]; };
    found.emplace(value("kernel"), value("cause") + " " + value("line"));
  }
  EXPECT_EQ(found, expected) << result;
}

TEST_F(Blame, APermittedDifferenceIsNotReducedForAVendor) {
  NEEDS_DRIVER("intel");
  record(program("latitude", {"fast_normalize_of_ones"}));
  const Result reduced = clreplay({"reduce", trace, "--device", driver("intel"), "-o", "small.cltrace"});
  EXPECT_EQ(reduced.status(), 2) << reduced;
  EXPECT_TRUE(has(reduced.err, "permits"));
}

TEST_F(Blame, ALastPlaceThatAFloorBlowsUpIsRounding) {
  const Result result = diagnose_miscompiled("out[i] = floor(rsqrt(n + 1.0f / (1 << 2 * (i % 8))));",
                                             "floor(rsqrt(=>floor(0x1.fffffep-1f * rsqrt(");
  EXPECT_EQ(result["findings.0.cause"], "rounding") << result;
  EXPECT_EQ(result["findings.0.line"], "3");
}

TEST_F(Blame, ADenormalMayBeFlushedOnlyByADeviceThatSaysSo) {
  record(program("repeats_kernel", {kernel("out[i] = in[i] * 1e-30f * (1e-12f + n) > 0;"), "1", ""}));
  Environment flushing = miscompiling("n) > 0=>n) >= FLT_MIN");
  flushing["OCL_ICD_VENDORS"] = driver("pocl");
  EXPECT_EQ(diagnose({}, flushing)["findings.0.cause"], "compiler");
  flushing["FAULT_PLATFORM"] = "rusticl";
  flushing.erase("OCL_ICD_VENDORS");
  EXPECT_TRUE(concludes(diagnose({"--device", "rusticl"}, flushing), "rounding", "\"line\": 3"));
}

TEST_F(Blame, AFunctionBeyondItsBoundIsTheCompilersFault) {
  const std::string body = "out[i] = 1e5f * exp(in[i]);";
  EXPECT_EQ(diagnose_miscompiled(body, "exp(in[i])=>(exp(in[i]) * 1.001f)")["findings.0.cause"], "compiler");
}

TEST_F(Blame, ResultsThatFollowTheOrderOfAtomicsAreHarmless) {
  const Words kernels{"last_exchange", "running_offsets", "float_sums", "linked_lists", "append"};
  record(program("latitude", kernels));
  // Each work-item does what another would have done, which no order of atomics can tell from the real thing.
  const Result result = diagnose({}, miscompiling("uint i = get_global_id(0)=>uint i = 255 - get_global_id(0)"));
  EXPECT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["findings.#"], std::to_string(kernels.size())) << result;
  for (size_t index = 0; index < kernels.size(); ++index)
    EXPECT_EQ(result[formatted("findings.{}.cause", index)], "order") << result;
}

TEST_F(Blame, AWrongValueInAnAppendIsNotPutDownToItsOrder) {
  const Result result = diagnose_miscompiled("if (i > 0) out[1 + atomic_inc(out)] = i * 5;", "i * 5=>i * 5 + (i == 9)");
  EXPECT_EQ(result["findings.0.cause"], "compiler") << result;
}

TEST_F(Blame, AReplaySaysWhetherItsResultVaries) {
  record(program("repeats_kernel", {kernel("out[i] = i + 10;"), "1", ""}));
  Environment faults = miscompiling("+ 10=>+ 20");
  EXPECT_EQ(replay({}, faults)["varies"], "false");
  write("builds", "");
  faults["FAULT_ONCE"] = faults["CLREPLAY_SANDBOX_WRITE"] = file("builds");
  const Result result = replay({}, faults);
  EXPECT_EQ(result["varies"], "true") << result;
  EXPECT_TRUE(has(result["warnings.0"], "varies from run to run"));
}

TEST_F(Blame, AReferenceWithAThirdResultIsOutvoted) {
  NEEDS_DRIVER("pocl7");
  use_drivers({"pocl", "rusticl", "pocl7"});
  Environment faults = miscompiling("+ 10=>+ 20");
  faults["FAULT_PLATFORM"] = "rusticl";
  faults["FAULT_UNOPTIMISED_TOO"] = "1";
  faults["OCLGRIND_BUILD_OPTIONS"] = "-Dmax=min";
  record(program("repeats_kernel", {kernel("out[i] = max(i, 30u) + 10;"), "1", ""}), {},
         {{"OCL_ICD_VENDORS", driver("pocl")}});
  const Result result = diagnose({"--device", "rusticl", "--reference", "oclgrind"}, faults);
  EXPECT_EQ(result["findings.0.cause"], "compiler") << result;
  EXPECT_TRUE(has(result["findings.0.wrong_device"], "rusticl"));
  EXPECT_TRUE(has(result.err, "it is outvoted by"));
}

TEST_F(Blame, ADeviceThatLacksSomethingGetsNoVerdict) {
  NEEDS_DRIVER("pocl7");
  NEEDS_DRIVER("intel");
  const std::string adds_one = "kernel void bump(global uint* d) { d[get_global_id(0)] += 1; }";
  record(program("given_source", {adds_one, "-cl-std=CL2.0"}));
  expect_lack("pocl7", "-cl-std=CL2.0");
  record(program("given_source", {adds_one, "-UNAME"}), {}, {{"SAMPLE_PLATFORM", "rusticl"}});
  expect_lack("intel", "-U NAME");
  record(program("given_source", {"#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable\n"
                                  "kernel void bump(global ulong* d) { atom_inc(d); }"}));
  expect_lack("rusticl", "cl_khr_int64_base_atomics");
}

TEST_F(Blame, AConstantBufferBeyondTheLimitGetsNoVerdict) {
  record(program("constant_table", {"16777216"}), {}, {{"SAMPLE_PLATFORM", "rusticl"}});
  const Environment refusing = faulty({{"FAULT_REFUSE_LAUNCH", "1"}});
  for (const Result& result : {replay({"--device", "pocl"}, refusing), diagnose({"--device", "pocl"}, refusing),
                               diagnose({"--device", "pocl"}, miscompiling("last -=>1 +"))}) {
    EXPECT_EQ(result.status(), 2) << result;
    EXPECT_TRUE(has(result.err, "constant buffer"));
  }
}

TEST_F(Blame, ABufferOfTheLargestSizeIsNoFault) {
  environment["POCL_MEMORY_LIMIT"] = "1";
  record(program("largest_buffer"));
  const Result result = diagnose();
  EXPECT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["kernels_checked"], "1") << result;
}

TEST_F(Blame, NobodyIsBlamedAcrossASemaphore) {
  record(program("semaphore", {"none"}));
  ASSERT_EQ(diagnose()["findings.0.cause"], "host-sync");
  ASSERT_EQ(record(program("semaphore"), {}, faulty({})).status(), 0);
  const Result result = diagnose();
  EXPECT_EQ(result["findings.#"], "0") << result;
  EXPECT_TRUE(has(result.err, "clEnqueueWaitSemaphoresKHR"));
  EXPECT_EQ(replay({"--flags", "-DSALT=2"})["verdict"], "unverified");
}

TEST_F(Blame, WhatDependsOnACallThatIsLeftOutIsUnverified) {
  NEEDS_DRIVER("pocl7");
  environment["OCL_ICD_VENDORS"] = driver("pocl7");
  for (const char* name : {"mutable_command_buffer", "device_address"}) {
    const Result recorded = record(program(name));
    ASSERT_EQ(recorded.status(), 0) << recorded;
    const Result replayed = replay();
    EXPECT_EQ(replayed["verdict"], "unverified") << replayed;
    const Result diagnosed = diagnose();
    EXPECT_EQ(diagnosed["findings.#"], "0") << diagnosed;
  }
}

TEST_F(Blame, ChangingTheSourceOfAWriteTooEarlyIsTheHostsFault) {
  for (const char* fate : {"refilled", "unmapped"}) {
    ASSERT_EQ(record(program("source_of_write", {fate})).status(), 0);
    EXPECT_TRUE(concludes(diagnose(), "host-sync", "changes or frees the source")) << fate;
  }
  record(program("source_of_write", {"waited"}));
  EXPECT_EQ(diagnose()["findings.#"], "0");
}

TEST_F(Blame, AStoreToAReadOnlyBufferInALaterLaunchIsFound) {
  record(program("swaps_buffers", {"read-only"}));
  const Result result = diagnose();
  EXPECT_TRUE(concludes(result, "out-of-bounds", "CL_MEM_READ_ONLY"));
  EXPECT_EQ(result["findings.0.launch"], "2");
}

TEST_F(Blame, GroupsMayHandDataOnThroughReleaseAndAcquire) {
  write("kernel.cl", R"(kernel void relay(global uint* out, global atomic_uint* counts, global uint* handed) {
    local uint ticket;
    uint lane = get_local_id(0);
    if (lane == 0) ticket = atomic_fetch_add_explicit(counts, 1, memory_order_relaxed, memory_scope_device);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint row = ticket;
    handed[row * 8 + lane] = row + lane;
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    if (lane == 0) {
      atomic_store_explicit(counts + 1 + row, 1, memory_order_release, memory_scope_device);
      while (row > 0 && !atomic_load_explicit(counts + row, memory_order_acquire, memory_scope_device)) {}
    }
    work_group_barrier(CLK_GLOBAL_MEM_FENCE, memory_scope_device);
    if (row > 0) out[row * 8 + lane] = handed[row * 8 - 8 + lane];
  })");
  record(program("kernel_file", {file("kernel.cl"), "32", "8", "0", "0", "0", "0", "0"}), {},
         {{"SAMPLE_OPTIONS", "-cl-std=CL3.0"}});
  const Result result = diagnose();
  EXPECT_EQ(result.status(), 0) << result;
}

TEST_F(Blame, ACastThatBreaksTheAliasingRuleIsTheKernelsFault) {
  const std::string source =
      kernel("out[i] = relabel(out + i, (global float*)out + i + n);",
             "uint relabel(global uint* word, global float* real) { *word = 1; *real = 2; return *word; }\n");
  record(program("repeats_kernel", {source, "1", ""}));
  const Result result = diagnose({}, {{"OCL_ICD_VENDORS", driver("pocl")}});
  EXPECT_TRUE(concludes(result, "undefined", "pointers of any type may alias"));
}

}  // namespace
}  // namespace clr::test
