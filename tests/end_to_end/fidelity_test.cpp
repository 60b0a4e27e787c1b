// What an application does with unusual memory, devices, loaders and caches is in its trace, or is named as missing.

#include <filesystem>

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

namespace fs = std::filesystem;

class Fidelity : public EndToEnd {
 protected:
  void record_on(const std::string& name, const Words& command, const Environment& changes = {}) {
    environment["OCL_ICD_VENDORS"] = driver(name);
    const Result recorded = record(command, {}, changes);
    ASSERT_EQ(recorded.status(), 0) << recorded;
  }
  /// The trace replays as it was recorded, and shows a kernel that computes something else.
  void expect_faithful(int readbacks, const Words& options = {}, int warnings = 0) const {
    const Result same = replay(options);
    EXPECT_EQ(same["verdict"], "identical") << same;
    EXPECT_EQ(same["readbacks.compared"], std::to_string(readbacks));
    EXPECT_EQ(same["warnings.#"], std::to_string(warnings)) << same;
    const Result wrong = replay(options + Words{"--flags", "-DSALT=2"});
    EXPECT_EQ(wrong["verdict"], "different") << wrong;
  }
  void expect_gap(const std::string& function) const {
    const Result replayed = replay();
    EXPECT_EQ(replayed["verdict"], "unverified") << replayed;
    EXPECT_TRUE(has(replayed.out, function + " was passed through unrecorded"));
  }

  const Environment quirks = faulty({{"FAULT_QUIRKS", "1"}});
};

TEST_F(Fidelity, WhatAMapRefreshesIsNoStoreOfTheHosts) {
  NEEDS_DRIVER("rusticl");
  record_on("rusticl", program("part_of_host_image_mapped"));
  EXPECT_FALSE(contains(clreplay({"dump", trace}).out, "host-store"));
  expect_faithful(2);
}

class AllocationAsHostSide : public Fidelity, public ::testing::WithParamInterface<std::string> {};

TEST_P(AllocationAsHostSide, IsACopyOnTheDevice) {
  NEEDS_DRIVER(GetParam());
  record_on(GetParam(), program(GetParam() == "pocl" ? "svm_as_host_side" : "device_usm_as_host_side"));
  expect_faithful(3);
  EXPECT_EQ(replay({"--flags", "-DSALT=2"})["readbacks.different"], "3");
}

INSTANTIATE_TEST_SUITE_P(Fidelity, AllocationAsHostSide, ::testing::Values("pocl", "intel"),
                         [](const auto& each) { return each.param; });

TEST_F(Fidelity, SharedUsmThatMigratesIsLeftAloneWhileInUse) {
  NEEDS_DRIVER("pocl7");
  record_on("pocl7", program("migrating_shared_usm"), quirks);
  expect_faithful(4);
}

TEST_F(Fidelity, AnAddressFromTheDriverLeavesAGap) {
  NEEDS_DRIVER("intel");
  record_on("intel", program("upload_to_global_variable"));
  expect_gap("clGetDeviceGlobalVariablePointerINTEL");
  EXPECT_TRUE(has(info().out, "clEnqueueMemcpyINTEL was passed through unrecorded"));
}

TEST_F(Fidelity, EachDeviceKeepsItsOwnOptions) {
  // PoCL forgets one device's build at the next.
  NEEDS_DRIVER("intel");
  record_on("intel", program("options_differ_by_device", {"parts"}));
  expect_faithful(2, {}, 1);
}

TEST_F(Fidelity, EachDeviceKeepsItsOwnBinary) {
  environment["POCL_DEVICES"] = "basic pthread";
  record_on("pocl", program("binaries_differ_by_device"));
  expect_faithful(2, {}, 1);
}

TEST_F(Fidelity, ChildrenAreRecordedBehindAnotherLayer) {
  const Result recorded = record(program("starts_child"), {"--via", "layer"}, faulty({}));
  EXPECT_EQ(recorded.status(), 0) << recorded;
  EXPECT_EQ(info("t.1.cltrace")["launches"], "1");
}

TEST_F(Fidelity, PropertiesOfUsmAreNamed) {
  NEEDS_DRIVER("pocl7");
  record_on("pocl7", program("usm_with_properties"));
  EXPECT_TRUE(has(info()["warnings.0"], "a USM allocation has properties"));
}

TEST_F(Fidelity, MemoryThatTheTraceCannotDescribeLeavesAGap) {
  record_on("pocl", program("buffer_from_description"), quirks);
  expect_gap("clCreateBuffer");
  record_on("pocl", program("plane_of_planar_image"), quirks);
  expect_gap("clCreateImage");
}

TEST_F(Fidelity, ResultsThatTheHostReadsBareAreCompared) {
  record_on("pocl", program("host_pointer_read_bare"));
  expect_faithful(3);
  EXPECT_EQ(clreplay({"sanitize", trace, "--checks", "host-sync", "--json"})["findings.#"], "0");
  ASSERT_EQ(clreplay({"export", trace, "-o", "out"}).status(), 0);
  const auto repro = [&](const std::string& first) { return run({"sh", "-c", "cd out && " + first + " && ./repro"}); };
  EXPECT_EQ(repro("cc repro.c -lOpenCL -o repro").status(), 0);
  EXPECT_EQ(repro("sed -i 's/SALT 1/SALT 2/' *.cl").status(), 1);
}

TEST_F(Fidelity, WhatAReadPutsIntoAHostPointerIsNoKernelsResult) {
  record_on("pocl", program("results_read_into_the_inputs_host_pointer"));
  expect_faithful(1);
}

TEST_F(Fidelity, BareResultsReplayOnADriverThatKeepsACopy) {
  NEEDS_DRIVER("rusticl");
  record_on("pocl", program("host_image_read_bare"));
  expect_faithful(1, {"--device", driver("rusticl")});
  // There the host sees no result, and what it does see must not be taken for one.
  record_on("rusticl", program("host_image_read_bare"));
  EXPECT_EQ(info()["readbacks"], "0");
}

TEST_F(Fidelity, OfManyBareResultsTheFirstAndLastAreKept) {
  for (const Words& ending : {Words{}, Words{"release"}}) {
    record_on("pocl", program("huge_host_pointer_read_bare", ending));
    const Result replayed = replay();
    EXPECT_EQ(replayed["verdict"], "identical") << replayed;
    EXPECT_EQ(replayed["readbacks.compared"], "2");
  }
}

TEST_F(Fidelity, AWindowHasItsBareResults) {
  ASSERT_EQ(record(program("host_pointer_read_bare"), {"--launches", "2-2"}).status(), 0);
  expect_faithful(1);
}

class CachedBinary : public Fidelity, public ::testing::WithParamInterface<std::string> {};

TEST_P(CachedBinary, IsRecordedAsTheSourceThatAnEarlierRecordingSaw) {
  NEEDS_DRIVER("oclgrind");
  const Words command =
      program("cached_binary", GetParam() == "linked" ? Words{file("bin"), "linked"} : Words{file("bin")});
  record_on("pocl", command);
  const Result warm = record(command);
  EXPECT_FALSE(contains(warm.err, "--prefer-source")) << warm;
  EXPECT_TRUE(has(clreplay({"dump", trace}).out, "export-binary"));
  expect_faithful(1, {"--device", "oclgrind"});
  ASSERT_EQ(record(command, {"--launches", "1-"}).status(), 0);
  EXPECT_EQ(replay({"--device", "oclgrind"})["verdict"], "identical");
}

INSTANTIATE_TEST_SUITE_P(Fidelity, CachedBinary, ::testing::Values("built", "linked"),
                         [](const auto& each) { return each.param; });

TEST_F(Fidelity, ABinaryWithoutASourceIsReportedAtOnce) {
  const Words command = program("cached_binary", {file("bin")});
  const auto expect_advice = [&](const Environment& changes) {
    const std::string said = record({"sh", "-c", joined(command, " ") + " && echo ended >&2"}, {}, changes).err;
    EXPECT_TRUE(has(said.substr(0, said.find("ended")), "stop now and record again with --prefer-source"));
  };
  record_on("pocl", command);
  expect_advice({{"CLRECORD_SOURCE_STORE", "none"}});
  expect_advice({{"POCL_EXTRA_BUILD_FLAGS", "-DOTHER"}});
  const fs::path entry = fs::directory_iterator(file(".sources"))->path();
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  fs::resize_file(entry, fs::file_size(entry) - 1);
  expect_advice({});
}

TEST_F(Fidelity, TheStoreOfSourcesOutlastsPreferSourceAndStaysSmall) {
  environment["CLRECORD_SOURCE_STORE"] = std::nullopt;
  environment["XDG_CACHE_HOME"] = file("cache");
  for (const char* name : {"cache/clrecord/old.clsource", "cache/clrecord/other"}) {
    write(name, "");
    fs::resize_file(file(name), uint64_t{200} << 20);
  }
  const Words command = program("cached_binary", {file("bin")});
  ASSERT_EQ(record(command, {"--prefer-source"}).status(), 0);
  EXPECT_FALSE(fs::exists(file("cache/clrecord/old.clsource")));
  EXPECT_TRUE(fs::exists(file("cache/clrecord/other")));
  EXPECT_EQ(record(command).status(), 0);
  EXPECT_EQ(info()["warnings.#"], "0");
}

TEST_F(Fidelity, FunctionsThatTheLoaderDoesNotExportCanBeFetched) {
  const Words command = program("table_functions_fetched_by_name");
  environment["LD_LIBRARY_PATH"] = built("tests/core-loader");
  const Result recorded = record(command);
  EXPECT_EQ(recorded.status(), 0) << recorded;
  EXPECT_EQ(recorded.out, run(command).out);
  EXPECT_EQ(info()["launches"], "1");
}

TEST_F(Fidelity, TheStatusIsPassedOnWhereChildrenAreIgnored) {
  const Words ignoring{"env", "--ignore-signal=CHLD"};
  const Words recording = ignoring + Words{built("bin/clreplay"), "record", "-o", trace, "--"};
  EXPECT_EQ(run(recording + Words{"sh", "-c", "exit 9"}).status(), 9);
  const Words listing{"grep", "SigIgn", "/proc/self/status"};
  EXPECT_EQ(run(recording + listing).out, run(ignoring + listing).out);
  record_on("pocl", program("write_launch_read"));
  EXPECT_EQ(run(ignoring + Words{built("bin/clreplay"), trace, "--json"})["verdict"], "identical");
}

TEST_F(Fidelity, SpacesInBothTheInstallationAndTmpdir) {
  ASSERT_EQ(run({"cmake", "--install", built(""), "--prefix", file("a b")}).status(), 0);
  fs::create_directory(file("c d"));
  const Words recording{file("a b/bin/clreplay"), "record", "--via", "preload", "-o", trace, "--"};
  const Result recorded = run(recording + program("write_launch_read"), {{"TMPDIR", file("c d")}});
  EXPECT_EQ(recorded.status(), 0) << recorded;
  EXPECT_FALSE(contains(recorded.err, "LD_PRELOAD")) << recorded;
  EXPECT_EQ(info()["launches"], "1");
}

}  // namespace
}  // namespace clr::test
