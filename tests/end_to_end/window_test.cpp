// Recording part of a run: a range of launches, what lies between two requests, or the last so many bytes.

#include <filesystem>

#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

class Window : public Diagnosing {
 protected:
  /// Records a window of a program, which has to print what it prints unrecorded.
  Result record_window(const Words& command, const Words& options) {
    const Result plain = run(command);
    Result recorded = record(command, options);
    EXPECT_EQ(recorded.status(), 0) << recorded;
    EXPECT_EQ(recorded.out, plain.out);
    return recorded;
  }

  void expect_launches(uint64_t first, uint64_t count, const std::string& path = {}) const {
    const Result summary = info(path);
    EXPECT_EQ(summary["first_launch"], std::to_string(first)) << summary;
    EXPECT_EQ(summary["launches"], std::to_string(count)) << summary;
    EXPECT_EQ(summary["complete"], "true");
  }

  void expect_identical(const Words& options = {}) const {
    const Result replayed = replay(options);
    EXPECT_EQ(replayed["verdict"], "identical") << replayed;
    EXPECT_EQ(replayed["readbacks.unverified"], "0") << replayed;
  }

  /// Runs shell commands beside `launches_on_demand`. `go N` has it make launch N, and `capture` passes its process on.
  Result beside_application(const std::string& start, const std::string& commands, const Words& arguments) {
    write("lines", "");
    const std::string script = formatted(
        "set -e; {} {} >lines & pid=$!; seen() {{ until [ $(wc -l <lines) -gt $1 ]; do sleep 0.01; done; }}; "
        "go() {{ touch $1; seen $1; }}; capture() {{ {} capture $1 $pid; }}; seen 0; {}; wait $pid",
        start, joined(program("launches_on_demand", Words{"."} + arguments), " "), built("bin/clreplay"), commands);
    return run({"timeout", "120", "sh", "-c", script});
  }
};

TEST_F(Window, CarriesEveryKindOfObjectAndCommandsInFlight) {
  for (const uint64_t first : {2, 4, 5, 6}) {
    record_window(program("lasting_objects"), {"--launches", formatted("{}-7", first)});
    expect_launches(first, 8 - first);
    EXPECT_EQ(info()["warnings.#"], "0") << info();
    expect_identical();
  }
  EXPECT_EQ(info()["format"], "2");
  EXPECT_EQ(replay({"--flags", "-DSALT=2"})["verdict"], "different");
}

TEST_F(Window, OpensOnTheOtherImplementations) {
  for (const char* name : {"rusticl", "intel"}) {
    environment["OCL_ICD_VENDORS"] = driver(name);
    environment.erase("SAMPLE_PLATFORM");
    if (driver(name).empty()) continue;
    record_window(program("lasting_objects"), {"--launches", "5-"});
    expect_launches(5, 5);
    expect_identical();
  }
}

TEST_F(Window, CarriesSharedMemoryWithItsPointers) {
  record_window(program("lasting_shared_memory"), {"--launches", "2-"});
  expect_launches(2, 2);
  expect_identical();
}

TEST_F(Window, ToleratesFreedMemoryAndReleasedArguments) {
  const Result recorded = record_window(program("careless_with_memory"), {"--launches", "2"});
  EXPECT_TRUE(has(recorded.err, "has freed the host memory"));
  expect_identical();
}

TEST_F(Window, OpensAmongThreadsAndQueues) {
  for (const int seed : {1, 2, 3, 7}) {
    record_window(program("random_calls", {std::to_string(seed)}), {"--launches", formatted("{}-", 4 * seed)});
    expect_identical({"--timeout", "60"});
  }
}

TEST_F(Window, NamesTheStateThatItCannotCarry) {
  NEEDS_DRIVER("intel");
  environment["OCL_ICD_VENDORS"] = driver("intel");
  environment.erase("SAMPLE_PLATFORM");
  for (const auto& [name, state] : {std::pair("pipes", "packets in a pipe"), {"global_variable", "global variables"}}) {
    record_window(program(name), {"--launches", "2-"});
    const Result replayed = replay();
    EXPECT_EQ(replayed["verdict"], "unverified") << replayed;
    EXPECT_TRUE(has(replayed.out, state));
  }
}

TEST_F(Window, WaitsForAUserEventAndSaysSo) {
  const Result recorded = record_window(program("launches_behind_user_event"), {"--launches", "3-6"});
  EXPECT_TRUE(has(recorded.err, "could not take a snapshot before launch 3"));
  expect_launches(5, 2);
  EXPECT_EQ(info()["warnings.0"],
            "the window starts at launch 5 and not at 3, because commands were waiting for a user event");
  expect_identical();
  // It also stays open until the results of its launches have come.
  record_window(program("launches_behind_user_event"), {"--launches", "1-2"});
  expect_launches(1, 4);
  EXPECT_TRUE(has(info()["warnings.0"], "read nothing back in this window"));
}

TEST_F(Window, NeverDeadlocksWithACallback) {
  const Result recorded = record_window(program("callback_waits_for_launching_thread"), {"--launches", "2"});
  EXPECT_TRUE(has(recorded.err, "could not take a snapshot before launch 2"));
}

TEST_F(Window, EveryCommandKeepsTheNumbersOfTheWholeRun) {
  const Environment fault = miscompiling(">> 7=>>> 6");
  ASSERT_EQ(record({built("kernels/fault_case"), "miscompiled"}, {"--launches", "29-32"}, fault).status(), 0);
  const Result found = diagnose({}, fault);
  EXPECT_EQ(found["findings.0.cause"], "compiler") << found;
  EXPECT_EQ(found["findings.0.launch"], "30");
  EXPECT_TRUE(has(clreplay({"info", trace}).out, "4 launches (29 to 32)"));
  EXPECT_TRUE(has(clreplay({"dump", trace, "--launch", "30"}).out, "scramble"));
  EXPECT_EQ(clreplay({"trim", trace, "--launch", "31-", "-o", "cut.cltrace"}).status(), 0);
  expect_launches(1, 2, "cut.cltrace");
  EXPECT_TRUE(has(clreplay({"diff", trace, "cut.cltrace"}).err, "starts at launch 29 of its run"));
  EXPECT_EQ(clreplay({"diff", trace, trace}).status(), 0);
  for (const Words& command : {Words{"trim", "-o", "x"}, {"step"}, {"extract", "-o", "x"}}) {
    const Result refused = clreplay(command + Words{trace, "--launch", "28"});
    EXPECT_EQ(refused.status(), 2);
    EXPECT_TRUE(has(refused.err, "the trace has 4 launches (29 to 32)"));
  }
  for (const Words& command : {Words{"repack", trace, "-o"}, {"scrub", trace, "-o"}, {trace, "--save"}}) {
    clreplay(command + Words{"copy.cltrace"});
    expect_launches(29, 4, "copy.cltrace");
    EXPECT_EQ(info("copy.cltrace")["format"], "2");
    std::filesystem::remove(file("copy.cltrace"));
  }
}

TEST_F(Window, MemoryThatNothingWroteStaysSo) {
  ASSERT_EQ(record({built("kernels/fault_case"), "uninitialized_buffer"}, {"--launches", "30-"}).status(), 0);
  const Result found = diagnose();
  EXPECT_EQ(found["findings.0.cause"], "uninitialized") << found;
  EXPECT_EQ(found["findings.0.launch"], "30");
}

TEST_F(Window, SaysWhenNoneWasOpenedAndRefusesWhatItCannotRead) {
  const Result late = record(program("write_launch_read"), {"--launches", "5"});
  EXPECT_EQ(late.status(), 0);
  EXPECT_TRUE(has(late.err, "ended before a window was opened"));
  EXPECT_FALSE(std::filesystem::exists(file(trace)));
  for (const Words& options :
       {Words{"--launches", "0"}, {"--launches", "9-3"}, {"--keep-last", "5"}, {"--keep-last", "1T"}}) {
    const Result refused = record(program("write_launch_read"), options);
    EXPECT_EQ(refused.status(), 2);
    EXPECT_TRUE(has(refused.err, joined(options, " ") + ": give a"));
  }
  const Result direct = run(program("write_launch_read"),
                            {{"OPENCL_LAYERS", built("lib/libclrecord.so")}, {"CLRECORD_KEEP_LAST", "much"}});
  EXPECT_EQ(direct.status(), 0);
  EXPECT_TRUE(has(direct.err, "CLRECORD_KEEP_LAST much: give a size"));
}

TEST_F(Window, CaptureOpensAndClosesEachInAFileOfItsOwn) {
  const Result result = beside_application(
      built("bin/clreplay") + " record --paused -o t.cltrace --",
      "go 1; capture start; go 2; go 3; capture stop; go 4; capture stop; capture start; go 5", {"5", "busy"});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result.out, "is recording to " + file(trace) + ", from launch 2 on"));
  EXPECT_TRUE(has(result.out, "has stopped recording to " + file(trace) + ", after launch 3"));
  EXPECT_TRUE(has(result.out, "is not recording"));
  expect_launches(2, 2);
  expect_launches(5, 1, "t.1.cltrace");
  expect_identical();
}

TEST_F(Window, CaptureReachesAnIdleApplicationAtItsNextCall) {
  const Result result =
      beside_application("CLRECORD_PAUSED=1 CLRECORD_FILE=t.cltrace OPENCL_LAYERS=" + built("lib/libclrecord.so"),
                         "go 1; capture start; go 2", {"2"});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result.out, "will start recording at its next OpenCL call"));
  expect_launches(2, 1);
  const Result absent = clreplay({"capture", "start", "2147483647"});
  EXPECT_EQ(absent.status(), 2);
  EXPECT_TRUE(has(absent.err, "there is no process 2147483647"));
}

TEST_F(Window, KeepLastHoldsTheEndOfTheRunWithinItsSize) {
  for (const int rounds : {150, 165}) {
    record_window(program("lasting_objects", {std::to_string(rounds), "64"}), {"--keep-last", "4M"});
    EXPECT_LE(std::filesystem::file_size(file(trace)), 4U << 20);
    const Result summary = clreplay({"info", trace, "--json", "--verify"});
    const int first = std::stoi(summary["first_launch"]);
    EXPECT_EQ(first + std::stoi(summary["launches"]), 3 * rounds + 1) << summary;
    // More than one part has room for.
    EXPECT_GT(std::stoi(summary["launches"]), 3 * 18);
    EXPECT_GT(first, 1);
    EXPECT_EQ(summary["complete"], "true");
    EXPECT_EQ(summary["warnings.#"], "0") << summary;
    expect_identical();
  }
  const Result checked = clreplay({"sanitize", trace, "--json", "--checks", "host-sync"});
  EXPECT_EQ(checked["findings.#"], "0") << checked;
}

TEST_F(Window, KeepLastEndsAtTheLastCallOfAKilledProgram) {
  struct Flight {
    const char* name;
    int lines;
    uint64_t mebibytes;
  };
  // Only the last has room for a spool.
  for (const Flight flight : {Flight{"launches_for_ever", 1, 1},
                              {"launches_for_ever", 3000, 1},
                              {"launches_for_ever", 7000, 1},
                              {"spooled_data_for_ever", 40, 64}}) {
    const std::string script =
        formatted("{} >launches & until [ $(wc -l <launches) -ge {} ]; do sleep 0.01; done; kill -9 $!; wait",
                  joined(program(flight.name), " "), flight.lines);
    write("launches", "");
    record({"sh", "-c", script}, {"--keep-last", formatted("{}m", flight.mebibytes)});
    const uint64_t reported = split(read_whole_file(file("launches")).value_or(""), '\n').size();
    const uint64_t last = std::stoull(info()["first_launch"]) + std::stoull(info()["launches"]) - 1;
    EXPECT_GE(last, reported);
    EXPECT_LE(last, reported + 1);
    EXPECT_LE(std::filesystem::file_size(file(trace)), flight.mebibytes << 20);
    EXPECT_EQ(replay().status(), 0);
  }
}

TEST_F(Window, KeepLastSaysAtOnceThatASnapshotWillNotFit) {
  const Result recorded = record_window(program("lasting_objects", {"8", "4000"}), {"--keep-last", "4M"});
  EXPECT_TRUE(has(recorded.err, "recording will stop unless that memory compresses"));
  EXPECT_TRUE(has(recorded.err, "does not fit into --keep-last 4.0 MiB"));
  EXPECT_EQ(info()["complete"], "false");
  EXPECT_EQ(replay().status(), 0);
}

}  // namespace
}  // namespace clr::test
