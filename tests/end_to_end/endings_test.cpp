// Applications that die, and drivers that refuse, crash or hang.

#include <csignal>
#include <filesystem>

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

using Endings = EndToEnd;

TEST_F(Endings, TraceSurvivesEveryKindOfDeath) {
  for (const int signal : {0, SIGSEGV, SIGKILL}) {
    const Result recorded = record(program("dies", {std::to_string(signal)}));
    EXPECT_EQ(recorded.status(), signal == 0 ? 3 : 128 + signal);
    const Result described = info();
    EXPECT_EQ(described["complete"], "false");
    EXPECT_EQ(described["launches"], "2");
    const Result replayed = replay();
    EXPECT_EQ(replayed["verdict"], "identical");
    EXPECT_TRUE(has(replayed["warnings.0"], "incomplete"));
  }
}

TEST_F(Endings, KilledAtAnyMomentItHoldsEveryReportedLaunch) {
  for (const char* lines : {"1", "700", "9000", "30000"}) {
    const std::string script = joined(program("launches_for_ever"), " ") +
                               " >launches & until [ $(wc -l <launches) -ge " + lines +
                               " ]; do sleep 0.01; done; kill -9 $!; wait";
    write("launches", "");
    record({"sh", "-c", script});
    const uint64_t reported = split(read_whole_file(file("launches")).value_or(""), '\n').size();
    const uint64_t recorded = std::stoull(info()["launches"]);
    EXPECT_GE(recorded, reported);
    EXPECT_LE(recorded, reported + 1);
    EXPECT_EQ(replay().status(), 0);
  }
}

TEST_F(Endings, ExitInASignalHandlerDoesNotWaitForTheRecorder) {
  for (int run = 0; run < 4; ++run) {
    ASSERT_EQ(record(Words{"timeout", "-s", "KILL", "60"} + program("exits_in_signal_handler")).status(), 0);
    EXPECT_EQ(info()["launches"], "1");
  }
}

TEST_F(Endings, BuildUnderWayIsInTheTrace) {
  const Environment fault = faulty({{"FAULT_ABORT_BUILD", "bump"}});
  EXPECT_EQ(record(program("write_launch_read"), {}, fault).exit.killed_by, SIGABRT);
  EXPECT_EQ(info()["builds"], "1");
  EXPECT_TRUE(has(info().out, "still under way"));
  const Result replayed = replay({}, fault);
  EXPECT_EQ(replayed["verdict"], "crashed");
  EXPECT_EQ(replayed.status(), 1);
  EXPECT_TRUE(has(replayed["stop.description"], "the build of program"));
  EXPECT_EQ(replay()["verdict"], "unverified");
}

TEST_F(Endings, HangNamesTheLaunch) {
  record(program("killed_while_kernel_hangs"));
  const Result replayed = replay({"--timeout", "8"});
  EXPECT_EQ(replayed["verdict"], "hung");
  EXPECT_EQ(replayed.status(), 1);
  EXPECT_TRUE(has(replayed["stop.description"], "launch 2 of kernel spin"));
  EXPECT_EQ(replayed["readbacks.compared"], "1");
  EXPECT_TRUE(std::filesystem::is_empty(file("tmp")));
}

TEST_F(Endings, CrashNamesTheLaunchAmongManyAndCanBeSaved) {
  record(program("crashes_when_salted"));
  const Result replayed = replay({"--flags=-DSALT=2", "--save", "crash.cltrace"});
  EXPECT_EQ(replayed["verdict"], "crashed");
  EXPECT_TRUE(has(replayed["stop.description"], "launch 2 of kernel wild"));
  EXPECT_TRUE(has(replayed["stop.reason"], "SIGSEGV"));
  EXPECT_EQ(clreplay({"diff", trace, "crash.cltrace", "--json"})["verdict"], "crashed");
  EXPECT_EQ(info("crash.cltrace")["launches"], "200");
}

TEST_F(Endings, RefusedCallIsAFailure) {
  record(program("maps"));
  const Result replayed = replay({}, faulty({{"FAULT_REFUSE_LAUNCH", "2"}}));
  EXPECT_EQ(replayed["verdict"], "failed");
  EXPECT_EQ(replayed.status(), 1);
  EXPECT_TRUE(has(replayed["stop.description"], "launch 2"));
  EXPECT_TRUE(has(replayed["stop.reason"], "CL_OUT_OF_RESOURCES"));
}

TEST_F(Endings, FailedBuildShowsItsLog) {
  record(program("write_launch_read"));
  ASSERT_EQ(clreplay({"extract", trace, "--sources", "-o", "broken"}).status(), 0);
  for (const auto& entry : std::filesystem::directory_iterator(file("broken"))) {
    if (entry.path().extension() == ".options")
      write("broken/" + entry.path().filename().string(), "-DSALT=no_such_name");
  }
  const Result replayed = clreplay({trace, "--source", "broken"});
  EXPECT_EQ(replayed.status(), 1);
  EXPECT_TRUE(replayed.out.starts_with("failed: ")) << replayed;
  EXPECT_TRUE(has(replayed.out, "undeclared identifier 'no_such_name'"));
}

TEST_F(Endings, InterruptLeavesNothingBehind) {
  record(program("killed_while_kernel_hangs"));
  EXPECT_EQ(
      run({"timeout", "--preserve-status", "-s", "TERM", "2", built("bin/clreplay"), trace, "--save", "out.cltrace"})
          .status(),
      128 + SIGTERM);
  EXPECT_TRUE(std::filesystem::is_empty(file("tmp")));
  for (const auto& entry : std::filesystem::directory_iterator(file("")))
    EXPECT_FALSE(contains(entry.path().filename().string(), "out.cl"));
}

TEST_F(Endings, KernelOutputNeverMixesWithJson) {
  record(program("prints"));
  const Result replayed = replay();
  EXPECT_EQ(replayed["verdict"], "identical") << replayed;
  EXPECT_EQ(replayed["printf"], "kernel says 42\n");
  EXPECT_TRUE(clreplay({trace}).out.starts_with("identical"));
}

TEST_F(Endings, DamagedFilesAreRefusedAndCutOnesJudged) {
  record(program("large_transfers"));
  std::string whole = read_whole_file(file(trace)).value_or("");
  write("cut.cltrace", whole.substr(0, whole.size() - 10));
  EXPECT_EQ(info("cut.cltrace")["complete"], "false");
  EXPECT_TRUE(has(clreplay({"cut.cltrace", "--json"})["warnings.0"], "cut short"));
  whole[whole.size() / 2] ^= 1;
  write("flipped.cltrace", whole);
  write("empty.cltrace", "");
  write("foreign.cltrace", "#!/bin/sh\n");
  for (const auto& [name, message] : {std::pair("flipped", "damaged at byte"),
                                      {"empty", "is empty"},
                                      {"foreign", "not a clreplay trace"},
                                      {"absent", "No such file"}}) {
    for (const char* command : {"info", "replay"}) {
      const Result result = clreplay({command, name + std::string(".cltrace")});
      EXPECT_EQ(result.status(), 2);
      EXPECT_TRUE(has(result.err, message));
    }
  }
}

TEST_F(Endings, RealCompilerBugs) {
  NEEDS_DRIVER("oclgrind");
  NEEDS_DRIVER("rusticl");
  if (record({built("kernels/miscompile"), "pocl-optimizer"}).out != "160ba074\n")
    GTEST_SKIP() << "this PoCL does not have the bug";
  EXPECT_EQ(replay()["verdict"], "identical");
  EXPECT_EQ(replay({"--device", "oclgrind"})["verdict"], "different");
  EXPECT_EQ(replay({"--flags", "-cl-opt-disable"})["verdict"], "different");
  EXPECT_EQ(replay({"--flags", "-cl-opt-disable", "--reference", "oclgrind"})["verdict"], "identical");

  const Words crasher{built("kernels/miscompile"), "rusticl-crash"};
  if (run(crasher, {{"OCL_ICD_VENDORS", driver("rusticl")}}).status() == 0)
    GTEST_SKIP() << "this rusticl does not have the bug";
  record(crasher);
  const Result crashed = replay({"--device", driver("rusticl")});
  EXPECT_EQ(crashed["verdict"], "crashed");
  EXPECT_TRUE(has(crashed["stop.description"], "build"));
}

}  // namespace
}  // namespace clr::test
