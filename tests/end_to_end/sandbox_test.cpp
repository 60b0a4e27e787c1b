// What a stranger's code can and cannot do. Every file, socket and process that it aims at is made by the test, and
// each attempt is also shown to succeed with --no-sandbox.

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

#include "replay/sandbox/confined/landlock.hpp"
#include "replay/sandbox/plug_ins.hpp"
#include "tests/support/forged.hpp"
#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class Sandbox : public EndToEnd {
 protected:
  void SetUp() override {
    if (const std::string reason = why_no_landlock(); !reason.empty()) GTEST_SKIP() << "no sandbox here: " << reason;
    write("home/secret.h", "typedef struct { int classified; } Secret;\n");
    environment["HOME"] = file("home");
  }

  void use_private_caches() {
    for (const char* name : {"POCL_CACHE_DIR", "XDG_CACHE_HOME", "CLREPLAY_SANDBOX_WRITE"})
      environment[name] = std::nullopt;
  }

  static Environment intruding(const Words& attempts) {
    return faulty({{"FAULT_INTRUDE", joined(attempts, " ")}, {"FAULT_PLATFORM", ""}});
  }

  static std::string outcomes(const Words& attempts, const std::string& outcome) {
    std::string text;
    for (const std::string& attempt : attempts) text += attempt.substr(0, attempt.find('=')) + ": " + outcome + "\n";
    return text;
  }

  /// Returns the port.
  std::string listen_on_loopback(int type) {
    const int end = sockets_.emplace_back(socket(AF_INET, type | SOCK_CLOEXEC, 0)).native();
    sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    EXPECT_EQ(bind(end, reinterpret_cast<sockaddr*>(&address), size), 0);
    getsockname(end, reinterpret_cast<sockaddr*>(&address), &size);
    listen(end, 4);
    return std::to_string(ntohs(address.sin_port));
  }

  std::string listen_at(const std::string& name, int type) {
    const int end = sockets_.emplace_back(socket(AF_UNIX, type | SOCK_CLOEXEC, 0)).native();
    sockaddr_un address{AF_UNIX};
    file(name).copy(address.sun_path, sizeof address.sun_path - 1);
    EXPECT_EQ(bind(end, reinterpret_cast<sockaddr*>(&address), sizeof address), 0);
    listen(end, 4);
    return file(name);
  }

  void forge(const std::string& source, const Build& build = {}) const {
    ForgedTrace forged(file(trace));
    forged.add_build(source, build);
    forged.add_launch();
  }

  const std::string idle_kernel = "kernel void k(global int* out) {}";

 private:
  std::vector<os::Handle> sockets_;
};

class SandboxOn : public Sandbox, public ::testing::WithParamInterface<std::string> {};

TEST_P(SandboxOn, DriverWorksAndCannotReachFilesSocketsOrProcesses) {
  NEEDS_DRIVER(GetParam());
  record(program("write_launch_read"));
  use_private_caches();
  environment["DEPLOY_TOKEN"] = "1";
  write("elsewhere/victim", "mine");
  const std::string victim = file("elsewhere/victim");
  const Process bystander({.arguments = {"sleep", "60"}, .helper = true});
  const std::string process = std::to_string(bystander.id());
  const Words attempts{"read=" + file("home/secret.h"),
                       "list=" + file("home"),
                       "write=" + victim,
                       "write=" + file(trace),
                       "create=" + file("home/planted"),
                       "empty=" + victim,
                       "chmod=" + victim,
                       "hard-link=" + victim,
                       "remove=" + victim,
                       "tcp=" + listen_on_loopback(SOCK_STREAM),
                       "udp=" + listen_on_loopback(SOCK_DGRAM),
                       "unix=" + listen_at("stream", SOCK_STREAM),
                       "datagram=" + listen_at("datagram", SOCK_DGRAM),
                       "signal=" + process,
                       "spy=" + process,
                       "variable=DEPLOY_TOKEN"};
  const Words device{"--device", driver(GetParam())};

  const Result confined = replay(device, intruding(attempts + Words{"scratch=own"}));
  EXPECT_EQ(confined["verdict"], "identical") << confined;
  EXPECT_EQ(confined["printf"], outcomes(attempts, "refused") + "scratch: done\n");
  EXPECT_EQ(read_whole_file(victim), "mine");
  EXPECT_FALSE(contains(confined.err, "confine"));
  EXPECT_EQ(replay(device + Words{"--no-sandbox"}, intruding(attempts))["printf"], outcomes(attempts, "done"));
}

INSTANTIATE_TEST_SUITE_P(Each, SandboxOn, ::testing::Values("pocl", "rusticl", "oclgrind", "pocl7", "intel"),
                         [](const auto& each) { return each.param; });

#ifdef __x86_64__
TEST_F(Sandbox, KernelThatMakesItsOwnSystemCallsIsConfined) {
  const std::string planted = file("home/planted");
  forge(formatted(R"(constant char path[] = "{}";
    kernel void k(global long* out) {{
      long result;
      __asm__ volatile("syscall" : "=a"(result) : "a"(85L), "D"((long)path), "S"(0600L) : "rcx", "r11", "memory");
      out[0] = result >= 0;
    }})",
                  planted));
  EXPECT_EQ(replay()["verdict"], "identical");
  EXPECT_FALSE(std::filesystem::exists(planted));
  EXPECT_EQ(replay({"--no-sandbox"})["verdict"], "different");
  EXPECT_TRUE(std::filesystem::exists(planted));
}
#endif

TEST_F(Sandbox, EachTraceHasItsOwnCacheAndKeepsIt) {
  record(program("write_launch_read"));
  std::filesystem::copy_file(file(trace), file("same-bytes.cltrace"));
  use_private_caches();
  write("home/shared-cache/kept", "");
  environment["POCL_CACHE_DIR"] = file("home/shared-cache");
  EXPECT_EQ(replay({}, intruding({"find=kept", "plant=code"}))["printf"], "find: refused\nplant: done\n");
  EXPECT_EQ(replay({"--stop-at", "1"}, intruding({"find=code"}))["printf"], "find: done\n");
  EXPECT_FALSE(std::filesystem::exists(file("home/shared-cache/code")));
  const std::string planted = std::filesystem::directory_iterator(file("home/.cache/clreplay"))->path().parent_path();
  trace = "same-bytes.cltrace";
  EXPECT_EQ(replay({}, intruding({"find=code", "list=" + planted}))["printf"], "find: refused\nlist: refused\n");
}

TEST_F(Sandbox, WrapperIsNotConfinedAndIsNotGivenTheTracesCache) {
  record(program("write_launch_read"));
  use_private_caches();
  const Result result = replay({"--wrap", "sh -c 'echo \"[$XDG_CACHE_HOME]\" >home/seen; exec \"$@\"' sh"},
                               intruding({"read=" + file("home/secret.h"), "plant=code"}));
  EXPECT_EQ(result["printf"], "read: refused\nplant: done\n");
  EXPECT_EQ(read_whole_file(file("home/seen")), "[]\n");
}

TEST_F(Sandbox, CachesThatAreLongUnusedGo) {
  record(program("write_launch_read"));
  environment["XDG_CACHE_HOME"] = file("cache");
  write("cache/clreplay/old/kernel", "x");
  write("cache/clreplay/recent/kernel", "x");
  std::filesystem::last_write_time(file("cache/clreplay/old"),
                                   std::filesystem::file_time_type::clock::now() - std::chrono::hours(1000));
  EXPECT_EQ(replay()["verdict"], "identical");
  EXPECT_FALSE(std::filesystem::exists(file("cache/clreplay/old")));
  EXPECT_TRUE(std::filesystem::exists(file("cache/clreplay/recent/kernel")));
}

TEST_F(Sandbox, NothingInheritedReachesTheWorkerAndNothingOutlivesIt) {
  record(program("write_launch_read"));
  const Result result = run({"bash", "-c", "exec 90>>log \"$@\"", "sh", built("bin/clreplay"), trace, "--json"},
                            intruding({"descriptor=90", "lock-up=folder", "child="}));
  const std::string printed = result["printf"];
  ASSERT_TRUE(printed.starts_with("descriptor: refused\nlock-up: done\nchild ")) << result;
  const std::string state = formatted("/proc/{}/exe", std::stoi(printed.substr(printed.find("child ") + 6)));
  for (int tries = 0; tries < 500 && std::filesystem::exists(state); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  EXPECT_FALSE(std::filesystem::exists(state));
  EXPECT_TRUE(std::filesystem::is_empty(file("tmp")));
}

TEST_F(Sandbox, DriverInTheHomeIsReadableAndTheRestIsNot) {
  NEEDS_DRIVER("oclgrind");
  record(program("write_launch_read"));
  write("home/driver/data", "");
  write("home/.local/lib/data", "");
  write("home/.local/share/keyring", "");
  write("home/.local/bin/script", "");
  for (const std::string folder : {"home/driver/", "home/.local/lib/", "home/"}) {
    std::filesystem::copy_file(driver("oclgrind"), file(folder + "libcopy.so"));
    const Result result =
        replay({"--device", file(folder + "libcopy.so")},
               intruding({"read=" + file(folder + (folder == "home/" ? "libcopy.so" : "data")),
                          "read=" + file("home/secret.h"), "read=" + file("home/.local/share/keyring"),
                          "read=" + file("home/.local/bin/script")}));
    EXPECT_EQ(result["verdict"], "identical") << result;
    EXPECT_EQ(result["printf"], "read: done\nread: refused\nread: refused\nread: refused\n") << folder;
  }
}

TEST_F(Sandbox, IncludesCannotReadTheHome) {
  forge("#include \"" + file("home/secret.h") + "\"\nkernel void k(global Secret* classified_not) {}");
  const Result built_there = replay();
  EXPECT_EQ(built_there.status(), 2);
  EXPECT_TRUE(has(built_there.err, "the sandbox has kept the driver from a file"));
  EXPECT_EQ(replay({"--no-sandbox"})["verdict"], "identical");
  EXPECT_EQ(replay({}, {{"CLREPLAY_SANDBOX_READ", file("home")}})["verdict"], "identical");
  EXPECT_EQ(replay({"--flags", "-I home"})["verdict"], "identical");
  // These types are libclang's work.
  EXPECT_FALSE(contains(clreplay({"dump", trace}).out, "Secret"));
  EXPECT_TRUE(has(clreplay({"dump", trace, "--no-sandbox"}).out, "Secret"));
}

TEST_F(Sandbox, BuildLogThatQuotesASystemErrorIsStillAVerdict) {
  for (const std::string words : {"Permission denied", "No space left on device"}) {
    forge("#error " + words + "\n" + idle_kernel);
    const Result result = replay();
    EXPECT_EQ(result["verdict"], "failed") << result;
  }
}

TEST_F(Sandbox, PreprocessorOfReduceCannotReadTheHome) {
  NEEDS_DRIVER("oclgrind");
  // Only a C preprocessor takes this branch.
  forge(formatted(
      "#if !__has_builtin(__builtin_astype)\n#include \"{}\"\n#endif\nkernel void k(global int* out) {{ out[0] = 7; }}",
      file("home/secret.h")));
  const Result result = clreplay({"reduce", trace, "-o", "small.cltrace", "--budget", "100", "--jobs", "1"},
                                 faulty({{"FAULT_MISCOMPILE", "= 7=>= 8"}}));
  EXPECT_TRUE(has(result.err, "secret.h: Permission denied"));
}

TEST_F(Sandbox, SourceThatCrashesLibclangOnlyLosesItsTypes) {
  for (const std::string& bomb :
       {std::string("#pragma clang __debug crash\n"), "int deep = " + std::string(300'000, '!') + "1;\n"}) {
    forge(bomb + idle_kernel);
    const Result result = clreplay({"dump", trace});
    EXPECT_EQ(result.status(), 0) << result;
    EXPECT_TRUE(has(result.out, "launch"));
  }
}

TEST_F(Sandbox, OptionsThatLoadCodeAreRefused) {
  for (const char* options : {"-fplugin=a.so", "-Xclang -load -Xclang a.so", "-mllvm -load=a.so", "-fpass-plugin=a.so",
                              "@more", "-I@more", "-D-load", "-Wp,-load,a.so", "-D X=\"1 -fplugin=a.so\"",
                              "\"-lo\"ad a.so", "--config a.cfg", "-Xclang=-add-plugin"}) {
    EXPECT_NE(plug_in_option(options), "") << options;
  }
  EXPECT_EQ(plug_in_option(
                "-DUSE_PLUGIN -D plugin=-load -I /opt/plugins -cl-nv-verbose -mllvm -amdgpu-load-store-vectorizer"),
            "");
  forge(idle_kernel, {.options = "-Xclang -load -Xclang a.so"});
  const Result refused = replay();
  EXPECT_EQ(refused.status(), 2);
  EXPECT_TRUE(has(refused.err, "has the option -load"));
  EXPECT_EQ(replay({"--drop-flags=-Xclang"})["verdict"], "identical");
  EXPECT_EQ(replay({"--no-sandbox"})["verdict"], "failed");
}

TEST_F(Sandbox, DriverThatItBreaksIsNotBlamed) {
  record(program("write_launch_read"));
  const Environment needy = faulty({{"FAULT_NEEDS_FILE", file("home/secret.h")}});
  for (const char* command : {"replay", "diagnose"}) {
    const Result result = clreplay({command, trace}, needy);
    EXPECT_EQ(result.status(), 2) << result;
    EXPECT_TRUE(has(result.err, "does not work in the sandbox, so there is no verdict"));
  }
  environment["CLREPLAY_SANDBOX_READ"] = file("home/secret.h");
  EXPECT_EQ(replay({}, needy)["verdict"], "identical");
  EXPECT_TRUE(has(replay({}, {{"CLREPLAY_SANDBOX_READ", file("absent")}}).err, "CLREPLAY_SANDBOX_READ names"));
}

TEST_F(Sandbox, SystemThatCannotConfineSaysSoInOneLine) {
  record(program("write_launch_read"));
  const Words old_kernel{built("tests/without-landlock"), built("bin/clreplay")};
  for (const Words& command : {Words{trace, "--reference", "cpu"}, Words{"check", trace}}) {
    const Result result = run(old_kernel + command);
    EXPECT_EQ(result.status(), 0) << result;
    EXPECT_EQ(split(result.err, '\n').size(), 1U) << result;
    EXPECT_TRUE(has(result.err, "cannot confine a trace's code"));
  }
  EXPECT_EQ(run(old_kernel + Words{trace, "--no-sandbox"}).err, "");
  EXPECT_EQ(run(old_kernel + Words{trace, "--json"}, intruding({"tcp=" + listen_on_loopback(SOCK_STREAM)}))["printf"],
            "tcp: refused\n");
}

TEST_F(Sandbox, ExportSaysWhoseCodeItWrites) {
  record(program("write_launch_read"));
  EXPECT_TRUE(has(clreplay({"export", trace, "-o", "out"}).out, "a stranger's code"));
}

}  // namespace
}  // namespace clr::test
