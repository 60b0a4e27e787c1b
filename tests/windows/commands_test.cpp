// clreplay.exe on traces from Linux, and as the far end of a connection.

#include "replay/text/terminal.hpp"
#include "tests/windows/wine.hpp"

namespace clr::test {
namespace {

const std::string captures = SOURCE_FOLDER "/captures";

class WindowsCommands : public Wine {
 protected:
  void record_kernel() const {
    ASSERT_EQ(record(program("fills_buffer",
                             {"kernel void k(global uint* out) {\n out[get_global_id(0)] = rotate(3u, 9u); }", "256"}))
                  .status(),
              0);
  }

  const Environment wrong_rotate = miscompiling("rotate(=>max(");
};

TEST_F(WindowsCommands, CheckTheCaptures) {
  const Result result = clreplay_exe({"check", captures, "--device", "cpu", "--jobs", "1", "--json"});
  EXPECT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["results.0.verdict"], "identical");
  EXPECT_TRUE(has(result.out, "clSVMAlloc, which its OpenCL loader does not have"));
}

TEST_F(WindowsCommands, SayWhatIsMissingAndWhatIsNotConfined) {
  const Result result = clreplay_exe({"devices"});
  EXPECT_TRUE(has(result.out, "Portable Computing Language"));
  EXPECT_TRUE(has(result.out, "Missing, and optional: libclang (LLVM's installer)"));
  EXPECT_TRUE(has(result.err, "keeps it from neither your files nor the network"));
}

TEST_F(WindowsCommands, UseADriverThatIsNotRegistered) {
  record_kernel();
  const Result result = replay_exe({"--device", "Z:" + windows_build() + "\\tests\\libsmall_driver.dll"});
  EXPECT_EQ(result["verdict"], "identical") << result;
}

TEST_F(WindowsCommands, NameACrashAndAHangAndLeaveNothingBehind) {
  record(program("crashes_when_salted"));
  const Result crashed = replay_exe({"--flags=-DSALT=2"});
  EXPECT_EQ(crashed["verdict"], "crashed") << crashed;
  EXPECT_TRUE(has(crashed["stop.description"], "launch 2 of kernel wild"));
  record(program("killed_while_kernel_hangs"));
  const Result hung =
      wine({"cmd", "/c", "set", "TMPDIR=tmp&&", "Z:" + exe("bin/clreplay"), trace, "--json", "--timeout", "4"});
  EXPECT_EQ(hung["verdict"], "hung") << hung;
  EXPECT_TRUE(has(hung["stop.description"], "launch 2 of kernel spin"));
  EXPECT_TRUE(std::filesystem::is_empty(file("tmp")));
}

TEST_F(WindowsCommands, TakeAFaultFromItsDiagnosisToAnArchive) {
  record_kernel();
  const Result diagnosed = clreplay_exe({"diagnose", trace, "--json", "--html", "r.html"}, wrong_rotate);
  EXPECT_EQ(diagnosed.status(), 1) << diagnosed;
  EXPECT_EQ(diagnosed["findings.0.launch"], "1");
  const Result reduced = clreplay_exe({"reduce", trace, "-o", "small.cltrace", "--json"}, wrong_rotate);
  ASSERT_EQ(reduced.status(), 0) << reduced;
  EXPECT_TRUE(has(reduced.out, "libclang is not installed"));
  EXPECT_EQ(clreplay({"small.cltrace", "--json"}, wrong_rotate)["verdict"], "different");
  std::filesystem::copy(captures + "/buffers.cltrace", file("elsewhere.cltrace"));
  for (const Words& command : std::vector<Words>{{"info", trace},
                                                 {"dump", trace},
                                                 {"extract", trace, "-o", "out\\Größe"},
                                                 {"trim", trace, "--launch", "1", "-o", "one.cltrace"},
                                                 {"scrub", trace, "-o", "plain.cltrace"},
                                                 {"repack", trace, "-o", "packed.cltrace"},
                                                 {"diff", trace, "packed.cltrace"},
                                                 {"archive", "elsewhere.cltrace", "-o", "Größe", "--reference", "cpu"},
                                                 {"check", "Größe", "--junit", "results.xml"}}) {
    const Result result = clreplay_exe(command);
    EXPECT_EQ(result.status(), 0) << command[0] << result;
  }
}

TEST_F(WindowsCommands, ExportAProgramThatBuildsForWindows) {
  write("seven.h", "#define SEVEN 7\n");
  ASSERT_EQ(record(program("fills_buffer",
                           {"#include \"seven.h\"\nkernel void k(global uint* out) { out[get_global_id(0)] = SEVEN; }",
                            "256"}))
                .status(),
            0);
  EXPECT_EQ(replay_exe()["verdict"], "identical");
  ASSERT_EQ(clreplay_exe({"export", trace, "-o", "report"}).status(), 0);
  const auto build = [&](const std::string& folder) {
    return run({"x86_64-w64-mingw32-gcc-posix", "-Wall", "-Werror", "-isystem", windows_build() + "/include",
                folder + "/repro.c", windows_build() + "/lib/clreplay/loader/OpenCL.dll", "-o", folder + "/repro.exe"});
  };
  const Result built_with_includes = build("report");
  EXPECT_EQ(built_with_includes.status(), 0) << built_with_includes;
  // Under Wine the driver does not follow a program into another folder, so one without includes is run.
  record_kernel();
  ASSERT_EQ(clreplay_exe({"export", trace, "-o", "plain"}).status(), 0);
  ASSERT_EQ(build("plain").status(), 0);
  const Words repro{"sh", "-c", "cd plain && wine repro.exe"};
  EXPECT_EQ(run(repro).status(), 0);
  EXPECT_EQ(run(repro, wrong_rotate).status(), 1);
}

TEST_F(WindowsCommands, AreTheFarEndOfAConnection) {
  record_kernel();
  std::string far_end = "env";
  for (const char* name : {"WINEPREFIX", "WINEDEBUG", "WINEDLLOVERRIDES"})
    far_end += " " + shell_word(name + ("=" + environment_variable(name)));
  for (const Environment& variables : {environment, wrong_rotate}) {
    for (const auto& [name, value] : variables) far_end += value ? " " + shell_word(name + "=" + *value) : "";
  }
  Diagnosing::SetUp();
  environment["CLREPLAY_REMOTE_PROGRAM"] = far_end + " wine " + exe("bin/clreplay");
  const auto through_ssh = [&](const Words& command) {
    return run(Words{"python3", "-B", SOURCE_FOLDER "/tests/suites/private_sshd.py", built("bin/clreplay")} + command +
               Words{"--json", "--device", "ssh://127.0.0.1/cpu"});
  };
  const Result replayed = through_ssh({"replay", trace});
  EXPECT_EQ(replayed["verdict"], "different") << replayed;
  EXPECT_TRUE(has(replayed.err, "ssh://127.0.0.1 cannot confine"));
  const Result diagnosed = through_ssh({"diagnose", trace});
  EXPECT_EQ(diagnosed["findings.0.cause"], "compiler") << diagnosed;
  EXPECT_EQ(diagnosed["findings.0.line"], "2");
  EXPECT_EQ(through_ssh({"check", trace})["results.0.verdict"], "different");
  EXPECT_EQ(through_ssh({"sanitize", trace}).status(), 0);
  const Result reduced = through_ssh({"reduce", trace, "-o", "small.cltrace", "--budget", "15"});
  EXPECT_TRUE(has(reduced["sources.0"], "rotate(")) << reduced;
}

TEST_F(WindowsCommands, AreTheNearEndOfAConnection) {
  ASSERT_EQ(record(program("large_transfers")).status(), 0);
  // In ssh's place, a shell that runs its last argument.
  write("carrier.bat", "@%~2\r\n");
  const Environment carrier{{"CLREPLAY_SSH", "cmd /c carrier.bat"},
                            {"CLREPLAY_REMOTE_PROGRAM", "Z:" + exe("bin/clreplay")}};
  const Result same = replay_exe({"--device", "ssh://far/cpu"}, carrier);
  EXPECT_EQ(same["verdict"], "identical") << same;
  EXPECT_EQ(replay_exe({"--device", "ssh://far/cpu", "--flags=-DSALT=2"}, carrier)["verdict"], "different");
}

}  // namespace
}  // namespace clr::test
