// A device of another machine, which is this one: through a private sshd, or through a shell in ssh's place.

#include <filesystem>

#include "replay/run/remote/address.hpp"
#include "replay/run/remote/messages.hpp"
#include "replay/text/terminal.hpp"
#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

class Remote : public Diagnosing {
 protected:
  void SetUp() override {
    Diagnosing::SetUp();
    std::filesystem::create_directory(file("far"));
    // What crosses is kept in the files "up" and "down", and each connection leaves a line in "calls".
    use_carrier(R"(echo "$*" >>calls; tee -a up | sh -c "$2" | tee -a down)");
    set_far_end({});
  }
  void use_carrier(const std::string& script) {
    write("carrier", script);
    environment["CLREPLAY_SSH"] = "sh " + file("carrier");
  }
  void set_far_end(Environment variables) {
    variables.insert({"TMPDIR", file("far")});
    variables.insert(environment.begin(), environment.end());
    std::string command = "exec env";
    for (const auto& [name, value] : variables) {
      if (value && !name.starts_with("CLREPLAY_REMOTE")) command += " " + shell_word(name + "=" + *value);
    }
    environment["CLREPLAY_REMOTE_PROGRAM"] = command + " " + built("bin/clreplay");
  }
  uint64_t crossed(const std::string& direction) const { return std::filesystem::file_size(file(direction)); }
  static ::testing::AssertionResult gives_no_verdict(const Result& result, const std::string& cause) {
    if (result.status() == 2 && result["verdict"] != "crashed" && contains(result.err, cause))
      return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << result;
  }

  const Words far{"--device", "ssh://far/pocl"};
};

TEST(Address, IsHandedToSshAsGitHandsIt) {
  const auto words = [](const std::string& name) { return joined(remote::Address::parse(name)->command(), "|"); };
  EXPECT_EQ(words("ssh://board/gpu"), "ssh|board|clreplay --serve");
  EXPECT_EQ(words("SSH://me@work@board:2222/gpu"), "ssh|-p|2222|me@work@board|clreplay --serve");
  EXPECT_EQ(words("ssh://me@[::1]:22"), "ssh|-p|22|me@::1|clreplay --serve");
  EXPECT_EQ(words("ssh://[::1]/0"), "ssh|::1|clreplay --serve");
  EXPECT_EQ(remote::Address::parse("ssh://board//opt/old/vendor.icd")->device, "/opt/old/vendor.icd");
  EXPECT_FALSE(remote::Address::parse("/opt/ssh://x"));
  for (const char* name :
       {"ssh://", "ssh:///gpu", "ssh://me@/gpu", "ssh://-oProxyCommand=x/gpu", "ssh://board:ssh/gpu"})
    EXPECT_THROW(remote::Address::parse(name), Error) << name;
}

TEST_F(Remote, ThroughSshEachCommandGivesWhatItGivesHere) {
  if (!std::filesystem::exists("/usr/sbin/sshd")) GTEST_SKIP() << "sshd is not installed";
  // The suspect is an Oclgrind that miscompiles, since no other driver builds as quickly.
  const Environment faults = faulty({{"FAULT_PLATFORM", "Oclgrind"}, {"FAULT_MISCOMPILE", "rotate(=>max("}});
  set_far_end(faults);
  ASSERT_EQ(record(program("fills_buffer",
                           {"kernel void k(global uint* out) {\n out[get_global_id(0)] = rotate(3u, 9u); }", "256"}))
                .status(),
            0);
  const auto expect_same = [&](const Words& command, const Words& keys) {
    const Words start = Words{built("bin/clreplay")} + command + Words{"--json", "--device"};
    const Result here = run(start + Words{"oclgrind"}, faults);
    const Result there = run(Words{"python3", "-B", SOURCE_FOLDER "/tests/suites/private_sshd.py"} + start +
                             Words{"ssh://127.0.0.1/oclgrind"});
    EXPECT_EQ(there.status(), here.status()) << there;
    for (const std::string& key : keys) {
      EXPECT_NE(here[key], "(absent)") << key << here;
      EXPECT_EQ(there[key], here[key]) << key << there;
    }
    return there;
  };
  EXPECT_EQ(expect_same({"replay", trace}, {"verdict", "readbacks.compared", "warnings.#"})["verdict"], "different");
  EXPECT_EQ(expect_same({"diagnose", trace}, {"findings.0.cause", "findings.0.line"})["findings.0.cause"], "compiler");
  expect_same({"check", trace}, {"results.0.verdict", "results.0.status"});
  expect_same({"reduce", trace, "-o", "small.cltrace"}, {"cause", "sources.0", "failures"});
  EXPECT_FALSE(contains(info("small.cltrace").out, "127.0.0.1")) << "a trace is sent on, so it names no machine";
  ASSERT_EQ(
      record(program("fills_buffer", {"kernel void k(global uint* out) { out[get_global_id(0) + 1] = 1; }", "256"}))
          .status(),
      0);
  EXPECT_EQ(expect_same({"sanitize", trace}, {"findings.0.cause", "findings.0.item.0"})["findings.0.cause"],
            "out-of-bounds");
}

TEST_F(Remote, DataCrossesOnceAndOnlyWhereItIsNew) {
  ASSERT_EQ(record(program("repeated_upload")).status(), 0);
  const Result same = replay(far);
  EXPECT_EQ(same["verdict"], "identical") << same;
  EXPECT_TRUE(has(same.out, "at ssh://far"));
  // It uploads one mebibyte of noise 32 times.
  EXPECT_LT(crossed("up"), 1'100'000U);
  EXPECT_EQ(read_whole_file(file("calls")).value_or("").find("far exec env"), 0U);

  ASSERT_EQ(record(program("large_transfers")).status(), 0);
  for (const char* name : {"up", "down", "calls"}) std::filesystem::remove(file(name));
  EXPECT_EQ(replay(far)["verdict"], "identical");
  EXPECT_LT(crossed("down"), 20'000U) << "a read-back that is as expected is only named";
  for (const char* name : {"up", "down", "calls"}) std::filesystem::remove(file(name));
  // Several runs upload 1.2 MB and read as much back. One of those has other results.
  const Result different = replay(far + Words{"--flags", "-DSALT=2", "--reference", "ssh://far/pocl"});
  EXPECT_EQ(different["verdict"], "different") << different;
  EXPECT_LT(crossed("up"), 1'300'000U);
  EXPECT_LT(crossed("down"), 1'300'000U);
  EXPECT_EQ(split(read_whole_file(file("calls")).value_or(""), '\n').size(), 1U) << "one connection serves all runs";
  EXPECT_TRUE(std::filesystem::is_empty(file("far")));
  EXPECT_TRUE(std::filesystem::is_empty(file("tmp")));
}

TEST_F(Remote, DataThatThereIsNoRoomToKeepCrossesAllTheSame) {
  ASSERT_EQ(record(program("large_transfers")).status(), 0);
  use_carrier(R"(sh -c "$2" | { read -r blank; read -r word version room; echo "$word $version 300000"; exec cat; })");
  EXPECT_EQ(replay(far)["verdict"], "identical");
  const Words salted{"--flags", "-DSALT=2", "--save"};
  EXPECT_EQ(replay(far + salted + Words{"there.cltrace"})["verdict"], "different");
  replay(salted + Words{"here.cltrace"});
  EXPECT_EQ(clreplay({"diff", "here.cltrace", "there.cltrace", "--json"})["verdict"], "identical");
}

TEST_F(Remote, CrashesHangsOutputAndTimesComeBack) {
  record(program("crashes_when_salted"));
  const Result crashed = replay(far + Words{"--flags=-DSALT=2"});
  EXPECT_EQ(crashed["verdict"], "crashed") << crashed;
  EXPECT_TRUE(has(crashed["stop.description"], "launch 2 of kernel wild"));
  EXPECT_TRUE(has(crashed["stop.reason"], "SIGSEGV"));
  EXPECT_TRUE(has(clreplay(Words{trace, "--profile"} + far).out, "199"));
  record(program("killed_while_kernel_hangs"));
  const Result hung = replay(far + Words{"--timeout", "6"});
  EXPECT_EQ(hung["verdict"], "hung") << hung;
  EXPECT_TRUE(has(hung["stop.description"], "launch 2 of kernel spin"));
  record(program("prints"));
  EXPECT_TRUE(has(replay(far).out, "kernel says 42"));
}

TEST_F(Remote, TheWorkerIsConfinedThere) {
  ASSERT_EQ(record(program("write_launch_read")).status(), 0);
  write("home/secret", "x");
  set_far_end(faulty({{"FAULT_NEEDS_FILE", file("home/secret")}}));
  EXPECT_TRUE(gives_no_verdict(replay(far), "on ssh://far, the driver"));
  EXPECT_EQ(replay(far + Words{"--no-sandbox"})["verdict"], "identical");
}

TEST_F(Remote, ListsItsDevicesAndNamesWhatItCannotDo) {
  const Result listed = clreplay({"devices", "ssh://far", "--json"});
  EXPECT_EQ(listed["devices.#"], "3") << listed;
  EXPECT_EQ(listed["devices.1.name"], clreplay({"devices", "--json"})["devices.1.name"]);
  EXPECT_TRUE(gives_no_verdict(clreplay({"devices", "far"}), "the form is ssh://"));
  ASSERT_EQ(record(program("write_launch_read")).status(), 0);
  EXPECT_TRUE(gives_no_verdict(replay({"--device", "ssh://far"}), "names a machine but no device"));
  EXPECT_TRUE(gives_no_verdict(replay({"--device", "ssh://far/gpu"}), "on ssh://far, there is no GPU device"));
  EXPECT_TRUE(gives_no_verdict(replay(far + Words{"--wrap", "env"}), "--wrap needs a device of this machine"));
  EXPECT_TRUE(gives_no_verdict(replay(far + Words{"--flags", "-I."}), "names a path of this machine"));
}

TEST_F(Remote, AFarEndThatIsAbsentOrOtherwiseGivesNoVerdict) {
  ASSERT_EQ(record(program("write_launch_read")).status(), 0);
  const auto through = [&](const std::string& script) {
    use_carrier(script);
    return replay(far);
  };
  EXPECT_EQ(through(R"(printf 'Welcome!\nNo mail.'; sh -c "$2")")["verdict"], "identical");
  EXPECT_TRUE(gives_no_verdict(through("echo 'Permission denied (publickey).' >&2; exit 255"),
                               "status 255\n  Permission denied"));
  EXPECT_TRUE(
      gives_no_verdict(through("echo clreplay-link 9.0 1"), "has clreplay 9.0, and this is " + remote::version()));
  EXPECT_TRUE(gives_no_verdict(through(formatted("printf 'clreplay-link {} 1\\r\\n'", remote::version())),
                               "may not use a terminal"));
  EXPECT_TRUE(gives_no_verdict(through(formatted("echo clreplay-link {} 1; seq 1000", remote::version())),
                               "what arrives is damaged"));
}

TEST_F(Remote, ALostConnectionIsNeverAVerdict) {
  ASSERT_EQ(record(program("large_transfers")).status(), 0);
  // The far end's input ends in the middle of the upload.
  use_carrier(R"(dd bs=4096 count=100 status=none | sh -c "$2"; echo 'Broken pipe' >&2; exit 255)");
  for (const Words& command :
       std::vector<Words>{{"replay"}, {"diagnose"}, {"sanitize"}, {"reduce", "-o", "small.cltrace"}}) {
    const Result result = clreplay(command + Words{trace, "--json"} + far);
    EXPECT_TRUE(gives_no_verdict(result, "the connection to ssh://far was lost, so there is no verdict"));
    EXPECT_TRUE(has(result.err, "Broken pipe"));
  }
  const Result checked = clreplay(Words{"check", ".", "--json", "--device", "pocl"} + far);
  EXPECT_EQ(checked.status(), 2) << checked;
  EXPECT_EQ(checked["results.0.verdict"], "identical") << "the other results are kept";
  EXPECT_EQ(checked["results.1.verdict"], "error");
  write("shard.json", checked.out);
  const Result merged = clreplay({"merge", "shard.json"});
  EXPECT_EQ(merged.status(), 2);
  EXPECT_TRUE(merged.out.starts_with("incomplete")) << merged;
  EXPECT_TRUE(std::filesystem::is_empty(file("far")));
}

}  // namespace
}  // namespace clr::test
