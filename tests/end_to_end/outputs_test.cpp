// Full disks, size limits, interrupts, and outputs that collide.

#include <csignal>
#include <filesystem>
#include <thread>

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class Outputs : public EndToEnd {
 protected:
  /// $0 is clreplay.
  Result shell(const std::string& script, const Words& before = {}) const {
    return run(before + Words{"bash", "-c", script, built("bin/clreplay")});
  }

  static size_t times_in(const std::string& text, const std::string& part) {
    const Words lines = split(text, '\n');
    return std::count_if(lines.begin(), lines.end(), [&](const std::string& line) { return contains(line, part); });
  }

  std::set<std::string> names_in(const std::string& folder = "") const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(file(folder))) names.insert(entry.path().filename());
    for (const char* own : {".out", ".err", "tmp"}) names.erase(own);
    return names;
  }

  void expect_unharmed(const Result& result, const std::string& cause) const {
    EXPECT_EQ(result.status(), 5) << result;
    EXPECT_EQ(result.out, run(rounds).out);
    EXPECT_EQ(times_in(result.err, "clrecord:"), 1U) << result;
    EXPECT_EQ(times_in(result.err, cause), 1U) << result;
  }

  void expect_readable_start() const {
    const Result replayed = replay();
    EXPECT_EQ(replayed["verdict"], "identical") << replayed;
    EXPECT_TRUE(has(replayed["warnings.0"], "incomplete"));
  }

  /// It ends with status 5, and its trace takes 10 MiB.
  const Words rounds = program("new_data_each_round", {"40", "5"});
  const std::string application = joined(rounds, " ");
  const Words private_mounts{"unshare", "--map-root-user", "--mount"};
};

TEST_F(Outputs, RecordingOnAFullDisk) {
  write("small/.keep", "");
  if (shell("mount -t tmpfs none small", private_mounts).status() != 0)
    GTEST_SKIP() << "no file system can be mounted here";
  const auto on_disk_of = [&](const std::string& size, const std::string& before) {
    return shell(formatted("mount -t tmpfs -o size={} none small; {} $0 record -o small/t.cltrace -- {}; status=$?; "
                           "ls small >left; cp small/t.cltrace . 2>/dev/null; exit $status",
                           size, before, application),
                 private_mounts);
  };
  expect_unharmed(on_disk_of("4m", ""), "No space left on device");
  expect_readable_start();
  // Full from the start, with the scratch folder there too.
  expect_unharmed(on_disk_of("64k", "head -c 64k /dev/zero >small/filler; TMPDIR=small"), "No space left on device");
  EXPECT_EQ(read_whole_file(file("left")), "filler\n");
}

TEST_F(Outputs, RecordingUnderAFileSizeLimit) {
  expect_unharmed(shell("ulimit -f 4096; $0 record -o t.cltrace -- " + application), "File too large");
  expect_readable_start();
  // Not even the message fits.
  write("log", std::string(2 << 20, 'x'));
  const Result silenced = shell("ulimit -f 2048; $0 record -o t.cltrace -- " + application + " 2>>log");
  EXPECT_EQ(silenced.status(), 5) << silenced;
  expect_readable_start();
}

TEST_F(Outputs, RecordingToAPathThatCannotBeWritten) {
  write("plain", "");
  expect_unharmed(shell("$0 record -o plain/t.cltrace -- " + application), "Not a directory");
  expect_unharmed(shell("$0 record -o tmp -- " + application), "Is a directory");
}

TEST_F(Outputs, RecordingKilledAsItsFileAppearsOpens) {
  for (int attempt = 0; attempt < 5; ++attempt) {
    Environment recorded = environment;
    recorded.insert({{"OPENCL_LAYERS", built("lib/libclrecord.so")}, {"CLRECORD_FILE", file(trace)}});
    Process process({.arguments = rounds, .environment = recorded, .helper = true});
    while (!std::filesystem::exists(file(trace)) && !process.poll()) continue;
    process.kill();
    EXPECT_EQ(info().status(), 0);
    std::filesystem::remove(file(trace));
  }
}

TEST_F(Outputs, NoCommandOverwritesItsInput) {
  record(program("write_launch_read"));
  const std::string before = read_whole_file(file(trace)).value();
  std::filesystem::create_symlink(trace, file("link"));
  std::filesystem::create_hard_link(file(trace), file("twin"));
  for (const std::string name : {"./t.cltrace", "link", "twin"}) {
    for (const Words& command : {Words{"replay", "--save"},
                                 {"replay", "--html"},
                                 {"replay", "--timeline"},
                                 {"diff", trace, "--html"},
                                 {"diagnose", "--html"},
                                 {"trim", "--launch", "1", "-o"},
                                 {"reduce", "-o"},
                                 {"scrub", "-o"},
                                 {"repack", "-o"},
                                 {"check", "--junit"},
                                 {"check", "--html"},
                                 {"merge", "--junit"}}) {
      const Result result = clreplay(command + Words{name, trace});
      EXPECT_EQ(result.status(), 2) << command[0];
      EXPECT_TRUE(has(result.err, "is the input")) << command[0];
    }
  }
  for (const char* command : {"export", "extract"}) EXPECT_EQ(clreplay({command, trace, "-o", trace}).status(), 2);
  EXPECT_EQ(clreplay({"archive", trace, "--reference", "cpu", "-o", trace}).status(), 2);
  EXPECT_TRUE(has(record({"cat", trace}).err, "is the input"));
  EXPECT_EQ(read_whole_file(file(trace)), before);

  const std::string extracted = clreplay({"extract", trace, "-o", "out", "--json"})["files.0.name"];
  write("out/" + extracted, before);
  EXPECT_TRUE(has(clreplay({"extract", "out/" + extracted, "-o", "out", "--force"}).err, "is the input"));
}

TEST_F(Outputs, AppearWholeOrNotAtAll) {
  record(rounds);
  write("old", "as it was");
  for (const std::string command :
       {"repack --quick -o old", "scrub --no-check -o old", "replay --save old", "extract -o new", "export -o new"}) {
    const Result result = shell("ulimit -f 100; $0 " + command + " t.cltrace");
    EXPECT_EQ(result.status(), 2) << command << result;
    EXPECT_TRUE(has(result.err, "File too large")) << command;
    EXPECT_EQ(names_in(), (std::set<std::string>{"old", trace})) << command;
    EXPECT_EQ(read_whole_file(file("old")), "as it was");
  }
}

TEST_F(Outputs, DriverThatMeetsTheFileSizeLimitIsNotBlamed) {
  record(
      program("given_source",
              {"kernel void bump(global uint* d) { for (int i = 0; i < 400 * LOUD; ++i) printf(\"noise %d\\n\", i); }",
               "-DLOUD=0"}));
  const Result result = shell("ulimit -f 600; $0 t.cltrace --flags -DLOUD=1");
  EXPECT_EQ(result.status(), 2) << result;
  EXPECT_TRUE(has(result.err, "no verdict"));
}

TEST_F(Outputs, CtrlCLeavesNoWorkerAndNoScratchFolder) {
  record(program("killed_while_kernel_hangs"));
  const auto workers = [&] {
    size_t count = 0;
    for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
      std::error_code gone;
      // A worker that has built something works in its scratch folder.
      count += read_symlink(entry.path() / "cwd", gone).string().starts_with(file("tmp")) ? 1 : 0;
    }
    return count;
  };
  for (const Words& command : {Words{"replay", "--save", file("out")},
                               {"diagnose", "--html", file("out")},
                               {"trim", "--launch", "3", "-o", file("out")},
                               {"reduce", "-o", file("out")},
                               {"scrub", "-o", file("out")},
                               {"check", "--junit", file("out")},
                               {"export", "--reference", "cpu", "-o", file("out")},
                               {"extract", "--after", "3", "-o", file("out")}}) {
    Process process(
        {Words{"env", "--default-signal=INT", built("bin/clreplay")} + command + Words{file(trace)}, environment});
    while (workers() == 0 && !process.poll()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
    kill(process.id(), SIGINT);
    EXPECT_EQ(process.wait().killed_by, SIGINT) << command[0];
    EXPECT_EQ(workers(), 0U) << command[0];
    EXPECT_TRUE(names_in("tmp").empty()) << command[0];
    EXPECT_EQ(names_in(), std::set{trace}) << command[0];
  }
}

TEST_F(Outputs, TwoRecordingsNeverShareAFile) {
  // The first is still running when the others start.
  const Result result =
      shell(formatted("$0 record -o t.cltrace -- {} >launches & first=$!; until [ -s launches ]; do sleep 0.01; done; "
                      "for i in 1 2 3; do $0 record -o t.cltrace -- {} & others+=\" $!\"; done; wait $others; "
                      "$0 repack t.1.cltrace -o t.cltrace; kill $first; wait",
                      joined(program("launches_for_ever"), " "), joined(program("write_launch_read"), " ")));
  EXPECT_TRUE(has(result.err, "another process is recording to it"));
  EXPECT_GE(std::stoul(info()["launches"]), split(read_whole_file(file("launches")).value(), '\n').size());
  for (const char* name : {"t.1.cltrace", "t.2.cltrace", "t.3.cltrace"}) {
    EXPECT_EQ(info(name)["launches"], "1");
    EXPECT_EQ(info(name)["complete"], "true");
  }
}

TEST_F(Outputs, TwoCommandsWithOneOutputLeaveOneOfThemWhole) {
  record(rounds);
  ASSERT_EQ(shell("for i in 1 2 3; do $0 repack --quick t.cltrace -o both.cltrace & done; wait").err, "");
  EXPECT_EQ(clreplay({"diff", trace, "both.cltrace", "--json"})["readbacks.compared"], "40");
  EXPECT_EQ(names_in(), (std::set<std::string>{"both.cltrace", trace}));
}

TEST_F(Outputs, EightThreadsReplayIdentically) {
  ASSERT_EQ(record(program("busy_threads", {"8", "1"})).status(), 0);
  const Result replayed = replay({"--exact"});
  EXPECT_EQ(replayed["verdict"], "identical") << replayed;
  EXPECT_EQ(replayed["readbacks.unverified"], "0");
  EXPECT_EQ(replayed["warnings.#"], "0");
}

}  // namespace
}  // namespace clr::test
