// The recorder for Windows: each way into a program, each way out of it, and traces that mean the same on Linux.

#include "tests/support/behaviours.hpp"
#include "tests/windows/wine.hpp"

namespace clr::test {
namespace {

std::vector<Behaviour> behaviours_under_wine() {
  const std::set<std::string> need_callbacks{"read_seen_in_callback", "calls_inside_callback", "native_kernel",
                                             "compile_and_link", "source_in_pieces"};
  const std::set<std::string> need_more{"all_kernels_and_a_clone", "command_buffer", "forks"};
  std::vector<Behaviour> chosen = behaviours;
  std::erase_if(chosen, [&](const Behaviour& each) {
    return each.recorded_on != "pocl" || contains(each.name, "svm") || need_callbacks.contains(each.name) ||
           need_more.contains(each.name);
  });
  return chosen;
}

class WindowsBehaviours : public Wine, public ::testing::WithParamInterface<Behaviour> {};

TEST_P(WindowsBehaviours, RecordAndReplayOnBothSystems) {
  const Behaviour& behaviour = GetParam();
  const Result plain = wine(windows_program(behaviour.name));
  ASSERT_EQ(plain.status(), 0) << plain;
  const Result recorded = record_exe(windows_program(behaviour.name));
  ASSERT_EQ(recorded.status(), 0) << recorded;
  EXPECT_EQ(recorded.out, plain.out);
  EXPECT_EQ(info()["complete"], "true");
  for (const Result& replayed : {replay_exe(), replay()}) {
    EXPECT_EQ(replayed["verdict"], "identical") << replayed;
    EXPECT_EQ(replayed["readbacks.unverified"], std::to_string(behaviour.unverified));
    EXPECT_EQ(replayed["warnings.#"], behaviour.warning.empty() ? "0" : "1") << replayed;
    EXPECT_TRUE(has(replayed["warnings.0"], behaviour.warning));
  }
}

INSTANTIATE_TEST_SUITE_P(All, WindowsBehaviours, ::testing::ValuesIn(behaviours_under_wine()),
                         ::testing::PrintToStringParamName());

class WindowsRecording : public Wine {
 protected:
  ::testing::AssertionResult has_one_launch(const Result& recorded, const std::string& path = {}) const {
    const Result summary = info(path);
    if (recorded.status() == 0 && summary["launches"] == "1" && summary["complete"] == "true" &&
        summary["warnings.#"] == "0")
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << recorded << summary;
  }
};

TEST_F(WindowsRecording, FollowsALoaderOrAPluginThatIsLoadedLater) {
  EXPECT_TRUE(has_one_launch(record_exe({exe("tests/opener"), "loader", "OpenCL.dll"})));
  EXPECT_TRUE(has_one_launch(record_exe({exe("tests/opener"), "plugin", windows_build() + "/tests/libplugin.dll"})));
}

TEST_F(WindowsRecording, OpensWindowsOnRequestAndKeepsTheLastPart) {
  ASSERT_EQ(record_exe(windows_program("new_data_each_round", {"40"}), {"--keep-last", "4M"}).status(), 0);
  EXPECT_LE(std::filesystem::file_size(file(trace)), 4U << 20);
  EXPECT_EQ(std::stoi(info()["first_launch"]) + std::stoi(info()["launches"]), 41) << info();
  EXPECT_EQ(info()["complete"], "true");
  EXPECT_EQ(replay()["verdict"], "identical");

  // Other tests run beside this one, so its process needs a name of its own.
  std::filesystem::copy(exe("tests/test-programs"), file("paused.exe"));
  const std::string script = formatted(
      "set -e; wine {0} record --paused -o t.cltrace -- paused.exe launches_on_demand . 2 busy >lines & touch 1; "
      "until [ $(wc -l <lines) = 2 ]; do sleep 0.05; done; "
      "id=$(wine wmic process get Name,ProcessId | iconv -f UTF-16 | awk '/^paused/ {{ print $2 }}'); "
      "wine {0} capture start $id; touch 2; wait",
      exe("bin/clreplay"));
  write("lines", "");
  const Result result = run({"timeout", "120", "sh", "-c", script});
  EXPECT_TRUE(has(result.out, "from launch 2 on")) << result;
  EXPECT_EQ(info()["first_launch"], "2");
}

TEST_F(WindowsRecording, FollowsChildrenIntoTracesOfTheirOwn) {
  std::filesystem::create_directory(file("Größe 試𝄞"));
  std::filesystem::copy(exe("tests/test-programs"), file("Größe 試𝄞/my app.exe"));
  trace = "Größe 試𝄞/t.cltrace";
  const Result recorded = record_exe(
      {"cmd", "/c", "call", "Größe 試𝄞\\my app.exe", "write_launch_read", "&&", "Größe 試𝄞\\my app.exe", "maps"});
  EXPECT_TRUE(has_one_launch(recorded));
  EXPECT_EQ(info("Größe 試𝄞/t.1.cltrace")["complete"], "true");
  EXPECT_EQ(replay_exe()["verdict"], "identical");
}

TEST_F(WindowsRecording, IsALayerOfALoaderThatHasThemAndSeesEachCallOnce) {
  const Words command{beside("tests/test-programs", layered_loader), "write_launch_read"};
  for (const char* via : {"layer", "preload", "auto"})
    EXPECT_TRUE(has_one_launch(record_exe(command, {"--via", via}))) << via;
  EXPECT_EQ(record_exe(windows_program("write_launch_read"), {"--via", "layer"}).status(), 2)
      << "Wine's loader has none";
}

TEST_F(WindowsRecording, StandsInForTheLoaderBesideAProgram) {
  const Words command{beside("tests/test-programs", "lib/clreplay/loader/OpenCL.dll"), "write_launch_read"};
  EXPECT_TRUE(has_one_launch(wine(command), "app.cltrace"));
  EXPECT_TRUE(has_one_launch(record_exe(command)));
  EXPECT_FALSE(std::filesystem::exists(file("t.1.cltrace")));
}

TEST_F(WindowsRecording, NamesDirect3dSharing) {
  const Result recorded = record_exe({beside("tests/test-programs", layered_loader), "shares_direct3d"});
  EXPECT_EQ(recorded.status(), 0) << recorded;
  EXPECT_TRUE(has(recorded.err, "clCreateFromD3D11BufferKHR was passed through unrecorded"));
  EXPECT_EQ(replay()["verdict"], "unverified");
}

TEST_F(WindowsRecording, LosesNothingWhenAProgramIsTerminatedOrCrashes) {
  EXPECT_EQ(record_exe(windows_program("ends_abruptly", {"terminated"})).status(), 3);
  EXPECT_EQ(info()["launches"], "2");
  EXPECT_EQ(info()["complete"], "false");
  EXPECT_EQ(replay()["verdict"], "identical");
  EXPECT_TRUE(has(record_exe(windows_program("ends_abruptly", {"crashes"}), {"--sync"}).err,
                  "was killed by an access violation"));
  EXPECT_EQ(info()["launches"], "2");
}

TEST_F(WindowsRecording, WaitsForNoDeadThreadAndSealsAfterTheLastCall) {
  for (int round = 0; round < 4; ++round) {
    ASSERT_EQ(record_exe(windows_program("ends_abruptly", {"exits"})).status(), 0);
    EXPECT_EQ(replay()["verdict"], "identical");
    ASSERT_EQ(record_exe({exe("tests/late_caller"), "busy"}).status(), 0);
  }
  const Result recorded = record_exe({exe("tests/late_caller")});
  EXPECT_EQ(info()["complete"], "true") << recorded;
  EXPECT_TRUE(has(clreplay({"dump", trace}).out, "uploads 4.0 MiB"));
}

TEST_F(WindowsRecording, IncludesInWindowsSpellingsTravel) {
  std::string root = "Z:" + file("");
  std::ranges::replace(root, '/', '\\');
  write("My Größe/Common.h", "#pragma once\r\nuint once(uint x) { return x + 1; }\r\n");
  write("My Größe/Sub/Twice.h", "#include \"..\\common.h\"\r\n#define TWICE(x) (2 * once(x))\r\n");
  write("whole/Third.h", "#define THIRD 3\r\n");
  write("macro/Fourth.h", "#define FOURTH 4\r\n");
  write("main.cl",
        "#include <common.h>\r\n#include \"sub\\\\twice.h\"\r\n#include \"" + root +
            "WHOLE\\third.h\"\r\n"
            "#define TEXT(x) #x\r\n#define QUOTED(x) TEXT(x)\r\n#include QUOTED(FOLDER/fourth.h)\r\n"
            "kernel void k(global uint* d) { d[get_global_id(0)] = TWICE(d[get_global_id(0)]) + THIRD * FOURTH; }\r\n");
  write("options.txt", "-I \"" + root + "my größe\" -I whole\\ -D FOLDER=" + root + "macro");
  const Environment stand_in{
      {"LOADER_SOURCE", "kernel void k(global uint* d) { d[get_global_id(0)] = 2 * d[get_global_id(0)] + 14; }"}};
  const Words command{beside("tests/test-programs", layered_loader), "builds_from_files"};
  ASSERT_TRUE(has_one_launch(record_exe(command, {}, stand_in)));
  const Result on_windows = replay_exe();
  EXPECT_EQ(on_windows["verdict"], "identical") << on_windows;

  // One file under two spellings. Under Wine the files would ignore letter case, and the compiler would not.
  write("My Größe/Sub/Twice.h", "#include \"..\\..\\MY größe\\COMMON.H\"\r\n#define TWICE(x) (2 * once(x))\r\n");
  ASSERT_TRUE(has_one_launch(record_exe(command, {}, stand_in)));
  for (const char* folder : {"My Größe", "whole", "macro"}) std::filesystem::remove_all(file(folder));
  const Result on_linux = replay();
  EXPECT_EQ(on_linux["verdict"], "identical") << on_linux;
  const Result checked = clreplay({"sanitize", trace, "--json"});
  EXPECT_EQ(checked.status(), 0) << checked;
}

struct Story {
  std::string name;
  std::string cause;
  std::string miscompile;
};

std::ostream& operator<<(std::ostream& stream, const Story& story) { return stream << story.name; }

class WindowsStories : public Wine, public ::testing::WithParamInterface<Story> {};

TEST_P(WindowsStories, GetTheirVerdictsOnLinux) {
  const Story& story = GetParam();
  const Environment faults = story.miscompile.empty() ? Environment() : miscompiling(story.miscompile);
  const Result recorded = record_exe({exe("kernels/fault_case"), story.name}, {"--via", "preload"}, faults);
  ASSERT_EQ(recorded.status(), 0) << recorded;
  Diagnosing::SetUp();
  const Result result = diagnose({}, faults);
  EXPECT_EQ(result["findings.0.cause"], story.cause) << result;
  EXPECT_EQ(result["findings.0.launch"], "30");
}

INSTANTIATE_TEST_SUITE_P(All, WindowsStories,
                         ::testing::Values(Story{"dropped_state", "compiler", "state[i] = hash;=>"},
                                           Story{"barrier_across_groups", "race"}, Story{"cipher_search", "race"},
                                           Story{"lost_borrow", "compiler", "+ carry=>- carry"},
                                           Story{"stereo_sampler", "compiler", "(shift, 0)=>(1, 0)"}),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace clr::test
