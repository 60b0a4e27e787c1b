#include <set>

#include "tests/support/harness.hpp"
#include "trace/os/file.hpp"

namespace clr::test {
namespace {

/// A fault's kernel, its cause and its lines, as "test-programs planted" lists them.
using Planted = std::set<std::string>;

const Words overruns{"global_write",   "global_read",      "constant_read",     "constant_array", "local_write",
                     "local_argument", "private_array",    "through_helpers",   "struct_member",  "vector_load",
                     "vector_store",   "atomic_update",    "asynchronous_copy", "sub_buffer",     "svm",
                     "svm_pointer",    "read_only_buffer", "write_only_buffer", "misaligned",     "image"};
const Words disorders{"local_race",      "global_race_in_group", "race_between_groups", "atomic_beside_plain",
                      "skipped_barrier", "uneven_loop",          "early_return",        "unordered_upload"};
const Words values{"unwritten_local", "unwritten_private", "division_by_zero", "conversion", "wide_mul24"};

class Sanitize : public EndToEnd {
 protected:
  Result sanitize(const Words& options = {}) const { return clreplay(Words{"sanitize", trace, "--json"} + options); }
  static Words planted(const std::string& form, const Words& names, const std::string& items = "4096") {
    return program("planted", Words{form, items} + names);
  }

  /// Records a kernel of four groups of eight, whose arguments are `out`, `data` and `more`.
  void record_kernel(const std::string& source, const Words& data = {"0"}) {
    write("kernel.cl", source);
    ASSERT_EQ(record(program("kernel_file", Words{file("kernel.cl"), "32", "8"} + data)).status(), 0);
  }

  Planted listed(const Words& names) const {
    Planted all;
    for (const std::string& line : split(run(program("planted")).out, '\n')) {
      if (std::ranges::count(names, line.substr(0, line.find(' '))) > 0) all.insert(line);
    }
    return all;
  }

  static Planted found_in(const Result& result) {
    Planted all;
    for (int index = 0; result.json.contains(formatted("findings.{}.cause", index)); ++index) {
      const auto value = [&](const char* key) { return result[formatted("findings.{}.{}", index, key)]; };
      std::string text = value("kernel") + " " + value("cause");
      for (const std::string& line : std::set{value("line"), value("other.line")})
        text += line == "null" || line == "(absent)" ? "" : " " + line;
      all.insert(text);
    }
    return all;
  }

  void expect_named(const Words& names) {
    ASSERT_EQ(record(planted("faulty", names)).status(), 0);
    const Result result = sanitize();
    EXPECT_EQ(result.status(), 1) << result;
    EXPECT_EQ(found_in(result).size(), names.size());
    EXPECT_EQ(found_in(result), listed(names)) << result.err;
  }

  void expect_cleared() const {
    const Result result = sanitize();
    EXPECT_EQ(result.status(), 0) << result;
    EXPECT_EQ(result["kernels_checked"], result["kernels"]);
  }
};

TEST_F(Sanitize, NamesEachOverrun) { expect_named(overruns); }
TEST_F(Sanitize, NamesRacesDivergentBarriersAndUnorderedCommands) { expect_named(disorders); }
TEST_F(Sanitize, NamesUnspecifiedValuesThatMatter) { expect_named(values); }
TEST_F(Sanitize, NamesTheLoadOfMemoryThatNothingWrote) { expect_named({"unwritten_global"}); }

TEST_F(Sanitize, ClearsTheTwins) {
  ASSERT_EQ(record(planted("twin", overruns + disorders + values + Words{"unwritten_global"})).status(), 0);
  expect_cleared();
}

TEST_F(Sanitize, WorksOnTheOtherImplementations) {
  for (const auto& [name, own] : {std::pair{"rusticl", "private_array"}, {"pocl7", "early_return"}, {"intel", "usm"}}) {
    SCOPED_TRACE(name);
    environment["OCL_ICD_VENDORS"] = driver(name);
    if (!driver(name).empty()) expect_named({own, "local_race", "image"});
  }
}

TEST_F(Sanitize, AgreesWithOclgrindOnGeneratedKernels) {
  NEEDS_DRIVER("oclgrind");
  const std::string script = SOURCE_FOLDER "/tests/suites/generated.py";
  const Result result = run({"python3", "-B", script, built("bin/clreplay"), built("tests/test-programs"), "--oclgrind",
                             driver("oclgrind"), "--cases", "12", "--jobs", "1"});
  EXPECT_TRUE(has(result.out, "sanitize is wrong on 0, and Oclgrind on 0")) << result;
}

TEST_F(Sanitize, RecordsAnApplicationAndWritesEachReport) {
  const Result result = clreplay(Words{"sanitize", "--json", "--sarif", "r.sarif", "--html", "r.html", "--"} +
                                 planted("faulty", {"through_helpers"}));
  EXPECT_EQ(result.status(), 1) << result;
  EXPECT_EQ(result["findings.0.line"], "3");
  EXPECT_EQ(result["findings.0.item.0"], "2053");
  EXPECT_EQ(result["findings.0.count"], "1");
  EXPECT_EQ(result["findings.0.calls.0.function"], "last_of");
  EXPECT_EQ(result["findings.0.calls.1.function"], "choose");
  EXPECT_TRUE(has(result["findings.0.evidence.0"], "variable odd"));
  const Result sarif = run({"python3", "-c",
                            "import json; r = json.load(open('r.sarif'))['runs'][0]['results'][0];"
                            "print(r['ruleId'], r['locations'][0]['physicalLocation']['region']['startLine'])"});
  EXPECT_EQ(sarif.out, "out-of-bounds 3\n") << sarif;
  EXPECT_TRUE(has(read_whole_file(file("r.html")).value_or(""), "work-item 2053 reads out of bounds"));
}

TEST_F(Sanitize, SuppressesWhatAFileListsAndNothingElse) {
  record_kernel(R"(kernel void mark(global uint* out, global uint* data, global uint* more) {
    out[0] = get_global_id(0);
    more[get_global_id(0) / 2] = get_global_id(0);
  })");
  EXPECT_EQ(sanitize({"--write-suppressions", "all.txt"})["findings.#"], "2");
  const Result all = sanitize({"--suppress", "all.txt"});
  EXPECT_EQ(all.status(), 0) << all;
  EXPECT_EQ(all["suppressed"], "2");
  write("one.txt", "\xef\xbb\xbf# As an editor on Windows saves it.\r\nRACE mark 2\r\nrace gone\r\n");
  const Result one = sanitize({"--suppress", "one.txt"});
  EXPECT_EQ(found_in(one), Planted{"mark race 3"});
  EXPECT_TRUE(has(one.err, "line 3 of one.txt suppresses nothing"));
  write("bad.txt", "\nraces mark\n");
  const Result bad = sanitize({"--suppress", "bad.txt"});
  EXPECT_EQ(bad.status(), 2);
  EXPECT_TRUE(has(bad.err, "bad.txt, line 2: \"races\" is not a cause"));
}

TEST_F(Sanitize, WhatCannotChangeAResultIsNoFault) {
  record_kernel(R"(typedef struct { char tag; int value; } padded;
  kernel void harmless(global padded* out, global uint* data, global uint* more) {
    uint i = get_global_id(0), unused[2], quotient = i / data[0];
    padded own;
    own.tag = own.value = unused[0] = i;
    if (i < 16) out[i] = own;
    more[0] = data[0] ? quotient + unused[1] : 7;
  })");
  const Result result = sanitize();
  EXPECT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result.err, "line 7: several work-items store the same value"));
}

TEST_F(Sanitize, TheUnusedLaneOfAVectorIsNotTakenForFreshMemory) {
  record(program("fills_buffer", {R"(kernel void k(global int3* out) {
    int3 own[2];
    own[0].x = own[0].y = own[0].z = own[1].x = own[1].y = own[1].z = 1;
    out[get_global_id(0)] = own[get_global_id(0) % 2];
  })",
                                  "1024", "fresh"}));
  expect_cleared();
}

TEST_F(Sanitize, AVectorMadeFromOneScalarCanBeChecked) {
  record_kernel(
      "kernel void k(global uint* out, global uint* data, global uint* more) {\n"
      "  out[get_global_id(0)] = convert_uint4((float4)(data[0] * 2.0f)).y;\n}");
  const Result result = sanitize();
  EXPECT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["kernels_checked"], "1") << result;
}

TEST_F(Sanitize, ReleaseAndAcquireOrderTheAccessesOfTwoGroups) {
  NEEDS_DRIVER("intel");
  environment["OCL_ICD_VENDORS"] = driver("intel");
  const auto hands_on = [&](const std::string& release) {
    write("kernel.cl",
          formatted(R"(kernel void hand_on(global uint* out, global atomic_uint* done, global uint* more) {{
      more[get_global_id(0)] = get_global_id(0);
      work_group_barrier(CLK_GLOBAL_MEM_FENCE);
      if (get_local_id(0) > 0) return;
      if (atomic_fetch_add_explicit(done, 1, {}, memory_scope_device) == 3) out[0] = more[1] + more[9] + more[17] + more[25];
    }})",
                    release));
    record(program("kernel_file", {file("kernel.cl"), "32", "8", "0"}), {}, {{"SAMPLE_OPTIONS", "-cl-std=CL2.0"}});
    return sanitize();
  };
  const Result ordered = hands_on("memory_order_acq_rel");
  EXPECT_EQ(ordered.status(), 0) << ordered;
  EXPECT_EQ(found_in(hands_on("memory_order_relaxed")), Planted{"hand_on race 2 5"});
}

TEST_F(Sanitize, ASubGroupBarrierOrdersOnlyItsSubGroup) {
  NEEDS_DRIVER("intel");
  environment["OCL_ICD_VENDORS"] = driver("intel");
  environment["SAMPLE_OPTIONS"] = "-cl-std=CL3.0";
  write("kernel.cl", R"(kernel void k(global uint* out, global uint* partner, global uint* more) {
    local uint tile[64];
    tile[get_local_id(0)] = get_local_id(0);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = work_group_reduce_add(tile[get_local_id(0) ^ partner[0]]);
  })");
  record(program("kernel_file", {file("kernel.cl"), "128", "64", "1"}));
  expect_cleared();
  record(program("kernel_file", {file("kernel.cl"), "128", "64", "63"}));
  EXPECT_EQ(found_in(sanitize()), Planted{"k race 3 5"});
}

TEST_F(Sanitize, FollowsPointersInEachVersionOfTheLanguage) {
  write("kernel.cl", R"(uint at(const uint* words, uint index) { return words[index]; }
  kernel void k(global uint* out, global uint* data, global uint* more) {
    uint own[2] = {1, 2};
    out[get_global_id(0)] = at(own, data[0]);
  })");
  for (const char* option : {"-cl-std=CL1.1", "-cl-std=CL3.0"}) {
    record(program("kernel_file", {file("kernel.cl"), "32", "8", "2"}), {}, {{"SAMPLE_OPTIONS", option}});
    EXPECT_EQ(found_in(sanitize()), Planted{"k out-of-bounds 1"}) << option;
  }
}

TEST_F(Sanitize, AKernelThatCannotBeCheckedGetsNoCleanBill) {
  NEEDS_DRIVER("intel");
  environment["OCL_ICD_VENDORS"] = driver("intel");
  write("kernel.cl",
        "global uint calls;\nkernel void count(global uint* out, global uint* a, global uint* b) {\n"
        "  out[get_global_id(0)] = calls;\n}");
  record(program("kernel_file", {file("kernel.cl"), "32", "8", "0"}), {}, {{"SAMPLE_OPTIONS", "-cl-std=CL2.0"}});
  const Result result = sanitize();
  EXPECT_EQ(result.status(), 2);
  EXPECT_EQ(result["launches_checked"], "0");
  EXPECT_TRUE(has(result["warnings.0"], "a global variable, which keeps its value between launches, at line 3"));
}

TEST_F(Sanitize, AMiscompiledProbeDoesNotAccuseTheKernel) {
  NEEDS_DRIVER("rusticl");
  record(planted("twin", {"global_write"}));
  use_drivers({"pocl", "rusticl"});
  const Result result =
      clreplay({"sanitize", trace, "--json"}, faulty({{"FAULT_MISCOMPILE", "room - size + 1=>room - size"}}));
  EXPECT_EQ(result.status(), 2) << result;
  EXPECT_EQ(result["findings.#"], "0");
  EXPECT_TRUE(has(result.err, "may be miscompiled"));
}

TEST_F(Sanitize, AnUnconfirmedReportKeepsDiagnoseFromClearingTheKernel) {
  NEEDS_DRIVER("oclgrind");
  record_kernel(R"(kernel void k(global uint* out, global uint* data, global uint* more) {
    out[get_global_id(0)] = 17;
  })");
  const Result result =
      clreplay({"diagnose", trace, "--json"},
               faulty({{"FAULT_MISCOMPILE", "room - size + 1=>room - size"}, {"FAULT_UNOPTIMISED_TOO", "1"}}));
  EXPECT_EQ(result["kernels_checked"], "0") << result;
  EXPECT_TRUE(has(result.err, "may be miscompiled"));
}

TEST_F(Sanitize, AProbeThatLosesItsReportsGivesNoCleanBill) {
  record(planted("faulty", {"local_race"}));
  const Result result = clreplay({"sanitize", trace, "--json"},
                                 faulty({{"FAULT_MISCOMPILE", "if (clr->flags &&=>if (clr->local_id == 0 &&"}}));
  EXPECT_EQ(result.status(), 2) << result;
  EXPECT_TRUE(has(result.err, "it loses their reports"));
}

TEST_F(Sanitize, FindsARaceInAKernelThatMayReturnBetweenBarriers) {
  record_kernel(R"(kernel void k(global uint* out, global uint* data, global uint* more) {
    local uint tile[8];
    tile[get_local_id(0)] = 1;
    out[get_global_id(0)] = tile[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (data[0] == 1) return;
    barrier(CLK_LOCAL_MEM_FENCE);
    more[get_global_id(0)] = tile[1];
  })");
  EXPECT_EQ(found_in(sanitize()), Planted{"k race 3 4"});
}

TEST_F(Sanitize, GoesOnAfterAFaultyKernelThatCrashesWithoutItsChecks) {
  record(planted("faulty", {"local_race", "division_by_zero"}));
  // The rewriter puts spaces between all tokens, so only the plain kernel is hit.
  const Result result = clreplay({"sanitize", trace, "--json"}, faulty({{"FAULT_ABORT_BUILD", "tile[l] = i;"}}));
  EXPECT_EQ(found_in(result), listed({"local_race", "division_by_zero"})) << result;
  EXPECT_TRUE(has(result.err, "later launches go on from its checked run"));
}

TEST_F(Sanitize, ChecksOnlyWhatTheOptionsSelect) {
  record(planted("faulty", {"global_read", "local_race"}));
  EXPECT_EQ(found_in(sanitize({"--checks", "Out-Of-Bounds"})), listed({"global_read"}));
  const Result second = sanitize({"--launch", "2", "--checks", "host-sync"});
  EXPECT_EQ(second.status(), 0);
  EXPECT_EQ(second["launches"], "1");
  EXPECT_TRUE(has(sanitize({"--kernel", "absent", "--checks", "host-sync"}).err, "no launch of a kernel named absent"));
}

TEST_F(Sanitize, DiagnoseNamesAFaultInOneGroupOfAMillionItemsWithoutOclgrind) {
  record(planted("faulty", {"local_race"}, "1048576"));
  use_drivers({"pocl"}, Simulator::hidden);
  const Result result = clreplay({"diagnose", trace, "--json"});
  EXPECT_EQ(found_in(result), listed({"local_race"})) << result;
}

}  // namespace
}  // namespace clr::test
