// Getting the layer into a process, once, and what `record` does around it.

#include <csignal>
#include <filesystem>

#include "tests/support/harness.hpp"
#include "trace/opencl.hpp"

namespace clr::test {
namespace {

class Loading : public EndToEnd {
 protected:
  void expect_one_launch(const std::string& path = {}) {
    const Result described = info(path);
    EXPECT_EQ(described["launches"], "1") << described;
    EXPECT_EQ(described["readbacks"], "1");
    EXPECT_EQ(clreplay({path.empty() ? trace : path, "--json"})["verdict"], "identical");
    std::filesystem::remove(file(path.empty() ? trace : path));
  }

  const std::string layer = built("lib/libclrecord.so");
  const Words simple = program("write_launch_read");
  const Environment without_layers{{"LD_LIBRARY_PATH", built("tests/plain-loader")}};
  const std::vector<Words> ways{simple,
                                {built("tests/opener"), "loader", "libOpenCL.so.1"},
                                {built("tests/opener"), "loader", "libOpenCL.so"},
                                {built("tests/opener"), "plugin", built("tests/libplugin.so")},
                                {built("tests/opener"), "deep-plugin", built("tests/libplugin.so")}};
};

TEST_F(Loading, ByVariablesAloneAndNeverTwice) {
  std::filesystem::copy_file(layer, file("copy.so"));
  const std::vector<Environment> setups{{{"OPENCL_LAYERS", layer}},
                                        {{"LD_PRELOAD", layer}},
                                        {{"OPENCL_LAYERS", layer}, {"LD_PRELOAD", layer}},
                                        {{"OPENCL_LAYERS", file("copy.so")}, {"LD_PRELOAD", layer}},
                                        {{"OPENCL_LAYERS", layer + ":" + file("copy.so")}}};
  for (Environment setup : setups) {
    setup["CLRECORD_FILE"] = trace;
    const Result result = run(simple, setup);
    EXPECT_EQ(result.status(), 0) << result;
    EXPECT_EQ(result.err, "");
    expect_one_launch();
  }
}

TEST_F(Loading, AnotherLayerOnEitherSideStillGetsTheArguments) {
  const std::string other = built("tests/libfault_layer.so");
  for (const std::string& layers : {layer + ":" + other, other + ":" + layer}) {
    Environment setup{{"OPENCL_LAYERS", layers}, {"LD_PRELOAD", layer}, {"CLRECORD_FILE", trace}};
    EXPECT_EQ(run(simple, setup).status(), 0);
    setup["FAULT_REFUSE_ARGUMENTS"] = "1";
    const Result refused = run(simple, setup);
    EXPECT_TRUE(has(refused.err, std::to_string(CL_INVALID_ARG_VALUE))) << refused;
  }
}

TEST_F(Loading, EveryWayToTheLoader) {
  for (const char* via : {"auto", "layer", "preload"}) {
    for (const Words& command : ways) {
      SCOPED_TRACE(via + joined(command, " "));
      EXPECT_EQ(record(command, {"--via", via}).status(), 0);
      expect_one_launch();
    }
  }
}

TEST_F(Loading, LoaderWithoutLayers) {
  EXPECT_EQ(record(simple, {"--via", "layer"}, without_layers).status(), 2);
  for (const Words& command : ways) {
    SCOPED_TRACE(joined(command, " "));
    const Result result = record(command, {}, without_layers);
    EXPECT_EQ(result.status(), 0) << result;
    expect_one_launch();
  }
}

TEST_F(Loading, ExportsOnlyOpenClNamesAndNeedsOnlyTheCLibrary) {
  for (const std::string& line : split(run({"nm", "-D", "--defined-only", layer}).out, '\n')) {
    const std::string name = split(line, ' ').back();
    EXPECT_TRUE(name.starts_with("cl") || name.starts_with("OPENCL_")) << name;
  }
  const std::string needed = run({"ldd", layer}).out;
  EXPECT_TRUE(has(needed, "libc.so"));
  for (const char* library : {"stdc++", "zstd", "OpenCL"}) EXPECT_FALSE(contains(needed, library)) << library;
}

TEST_F(Loading, InstalledTreeWorksWhereverItIsMoved) {
  ASSERT_EQ(run({"cmake", "--install", built(""), "--prefix", file("first")}).status(), 0);
  std::filesystem::rename(file("first"), file("a b:c"));
  const std::string moved = file("a b:c/bin/clreplay");
  for (const char* via : {"layer", "preload"}) {
    EXPECT_EQ(run(Words{moved, "record", "--via", via, "-o", trace, "--"} + simple).status(), 0);
    EXPECT_EQ(run({moved, trace, "--json"})["verdict"], "identical");
  }
}

TEST_F(Loading, ChildProcessesGetNumberedTraces) {
  const std::string once = joined(simple, " ");
  const Result result = record({"sh", "-c", once + " && cd / && " + once});
  EXPECT_TRUE(has(result.err, "t.1.cltrace"));
  expect_one_launch("t.1.cltrace");
  expect_one_launch();
}

TEST_F(Loading, DefaultNameAndRecordingAgain) {
  for (int round = 0; round < 2; ++round) EXPECT_EQ(clreplay(Words{"record", "--"} + simple).status(), 0);
  EXPECT_FALSE(std::filesystem::exists(file("test-programs.1.cltrace")));
  expect_one_launch("test-programs.cltrace");
}

TEST_F(Loading, VariablesAloneNeverOverwriteATrace) {
  const Environment setup{{"OPENCL_LAYERS", layer}, {"CLRECORD_FILE", trace}};
  run(simple, setup);
  EXPECT_TRUE(has(run(program("maps"), setup).err, "recorded to t.1.cltrace"));
  expect_one_launch();
}

TEST_F(Loading, NoOpenClIsAnErrorThatKeepsTheOldTrace) {
  record(simple);
  const Result result = record({"true"});
  EXPECT_EQ(result.status(), 2);
  EXPECT_TRUE(has(result.err, "made no OpenCL call"));
  EXPECT_TRUE(has(record({"./no-such-program"}).err, "cannot run ./no-such-program"));
  expect_one_launch();
}

TEST_F(Loading, PassesOnStreamsStatusAndSignals) {
  const Result result = record({"sh", "-c", "echo out; echo err >&2; exit 7"});
  EXPECT_EQ(result.status(), 7);
  EXPECT_EQ(result.out, "out\n");
  EXPECT_TRUE(result.err.starts_with("err\n"));
  EXPECT_EQ(record({"sh", "-c", "kill -USR1 $$"}).exit.killed_by, SIGUSR1);
  EXPECT_EQ(record({"sh", "-c", "trap 'exit 9' TERM; sh -c \"kill $PPID\"; while :; do sleep 0.05; done"}).status(), 9);
}

TEST_F(Loading, TraceHoldsNoArgumentsAndOnlyListedVariables) {
  record(program("write_launch_read", {"secret-argument"}), {},
         {{"SECRET", "secret-value"}, {"POCL_WORK_GROUP_METHOD", "loops"}});
  const Result described = info();
  EXPECT_EQ(described["environment.POCL_WORK_GROUP_METHOD"], "loops");
  EXPECT_FALSE(contains(described.out, "secret"));
  EXPECT_TRUE(has(replay()["warnings.0"], "POCL_WORK_GROUP_METHOD=loops"));
}

TEST_F(Loading, ApplicationCarriesOnWhenTheTraceCannotBeWritten) {
  trace = "/no/such/folder/t.cltrace";
  const Result result = record(simple);
  EXPECT_EQ(result.status(), 0);
  EXPECT_EQ(result.out, run(simple).out);
  EXPECT_EQ(split(result.err, '\n').size(), 1U) << result;
  EXPECT_TRUE(has(result.err, "No such file or directory; recording has stopped"));
}

TEST_F(Loading, NeverWritesToTheApplicationsFiles) {
  write("own.txt", "mine");
  EXPECT_TRUE(has(record(program("takes_over_descriptors", {"own.txt"})).err, "the application has closed it"));
  EXPECT_EQ(read_whole_file(file("own.txt")), "mine");
  expect_one_launch();
}

TEST_F(Loading, EveryLaunchAddsSnapshots) {
  record(program("maps"), {"--every-launch", "--sync"});
  const Result replayed = replay();
  EXPECT_EQ(replayed["verdict"], "identical") << replayed;
  EXPECT_EQ(replayed["readbacks.compared"], "5");
}

}  // namespace
}  // namespace clr::test
