#include <filesystem>

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class EditedReplay : public EndToEnd {
 protected:
  void record_and_extract(const Words& command) {
    ASSERT_EQ(record(command).status(), 0);
    ASSERT_EQ(clreplay({"extract", trace, "-o", "out"}).status(), 0);
  }
  void edit(const std::string& name, const std::string& from, const std::string& to) {
    std::string text = read_whole_file(file("out/" + name)).value_or("");
    ASSERT_TRUE(has(text, from)) << name;
    write("out/" + name, text.replace(text.find(from), from.size(), to));
  }
  Result edited(const Words& options = {}) { return replay(Words{"--source", "out"} + options); }
};

TEST_F(EditedReplay, TakesEditsOfASourceItsIncludesAndItsOptions) {
  write("headers/amount.h", "#define AMOUNT \\\n 3\n");
  record_and_extract(program(
      "given_source",
      {"#include \"amount.h\"\nkernel void bump(global uint* d) { d[0] = AMOUNT * N; }\n", "-I headers -DN=1"}));
  write("out/include/amount.h", "\xef\xbb\xbf#define AMOUNT \\\r\n 3");
  const Result same = edited();
  EXPECT_EQ(same["verdict"], "identical");
  EXPECT_TRUE(has(same.err, "--source out changes nothing"));

  edit("include/amount.h", "3", "5\r\n");
  EXPECT_EQ(edited()["first.actual"], "5");
  edit("program-4-bump.options", "-DN=1", "-DN=2");
  edit("program-4-bump.cl", "kernel void bump(global uint* d) { d[0] =",
       "#include \"mine.h\"\nkernel void bump(global uint* d) { d[0] = MINE +");
  write("out/mine.h", "#define MINE 100\n");
  write("out/stray.cl", "");
  const Result changed = edited({"--save", "saved.cltrace"});
  EXPECT_EQ(changed.status(), 1);
  EXPECT_EQ(changed["first.expected"], "3");
  EXPECT_EQ(changed["first.actual"], "110");
  EXPECT_TRUE(has(changed.err, "stray.cl"));
  EXPECT_EQ(edited({"--reference", "cpu"})["verdict"], "identical");

  write("out/mine.h", std::string("\xff\xfe#\0", 4));
  EXPECT_TRUE(has(edited().err, "save it as UTF-8"));
  std::filesystem::remove_all(file("out"));
  EXPECT_EQ(clreplay({"saved.cltrace", "--json"})["verdict"], "identical");
  EXPECT_TRUE(has(edited().err, "no such folder"));
  EXPECT_TRUE(has(replay({"--source", "headers"}).err, "holds none of this trace's sources"));
}

TEST_F(EditedReplay, ReachesSeparatelyCompiledProgramsAndTheirHeaders) {
  record_and_extract(program("compile_and_link"));
  edit("headers/sub/scaled.h", "#define SALT 1", "#define SALT 2");
  EXPECT_EQ(edited()["verdict"], "different");
  edit("program-5.cl", "+ SALT", "+ SALT - 1");
  EXPECT_EQ(edited()["verdict"], "identical");
  edit("program-5.cl", "return", "retrun");
  const Result broken = edited();
  EXPECT_EQ(broken["verdict"], "failed");
  EXPECT_TRUE(has(broken["stop.log"], "retrun"));
}

TEST_F(EditedReplay, AStoreThatAnEditDropsIsADifferenceEvenOfZeros) {
  record_and_extract(
      program("fills_part_of_fresh_buffer",
              {"kernel void k(global uint* out) { for (int i = 0; i < 4; ++i) out[get_global_id(0) * 4 + i] = 0; }"}));
  edit("program-4-k.cl", "i < 4", "i < 3");
  EXPECT_EQ(edited()["verdict"], "different");
}

TEST_F(EditedReplay, SetsArgumentsByTheirTypes) {
  record(program("typed_values"));
  EXPECT_EQ(replay({"--set-arg", "grid.scale=1.5f", "--set-arg", "grid.2=-4,2"})["first.actual"], "-3");
  EXPECT_EQ(replay({"--set-arg", "origin={8, 0.5}"})["first.actual"], "0.5");
  EXPECT_EQ(replay({"--set-arg", "grid.1=float:6", "--type", "float"}, {{"CLREPLAY_LIBCLANG", "none"}})["first.actual"],
            "2");
  EXPECT_TRUE(has(replay({"--set-arg", "scale=0.1"}).err, "changes nothing: that is the recorded value"));
  EXPECT_TRUE(has(replay({"--set-arg", "spare=128"})["sides.actual.description"], "with spare=128"));
  for (const auto& [setting, message] : {std::pair("gird.scale=1", "did you mean \"grid\""),
                                         {"grid.scael=1", "did you mean \"scale\""},
                                         {"cells=1", "memory or another object"},
                                         {"shift=1.5", "\"1.5\" is not a value of type int"},
                                         {"shift=2147483648", "is not a value of type int"},
                                         {"shift=1,2,3", "int2 takes 2 values"},
                                         {"scale=1e39", "is not a value of type float"},
                                         {"scale=double:1", "double takes 8 bytes"},
                                         {"scale", "give KERNEL.ARGUMENT=VALUE"}}) {
    const Result result = replay({"--set-arg", setting});
    EXPECT_EQ(result.status(), 2) << setting;
    EXPECT_TRUE(has(result.err, message));
  }
}

TEST_F(EditedReplay, StopsAfterALaunch) {
  record(program("typed_values"));
  const Result early = replay({"--stop-at", "1"});
  EXPECT_EQ(early["verdict"], "identical");
  EXPECT_EQ(early["launches"], "1");
  EXPECT_EQ(early["readbacks.compared"], "1");
  EXPECT_EQ(replay({"--stop-at", "2", "--set-arg", "origin=0,0"})["verdict"], "different");
  EXPECT_TRUE(has(replay({"--stop-at", "1", "--set-arg", "origin=0,0"}).err, "up to launch 1"));
  EXPECT_TRUE(has(replay({"--stop-at", "3"}).err, "the trace has 2 launches"));

  record({built("kernels/compensated_sum")});
  EXPECT_EQ(replay({"--stop-at", "1"})["verdict"], "unverified");
  EXPECT_EQ(replay({"--stop-at", "1", "--reference", "cpu", "--set-arg", "count=3"})["verdict"], "identical");
}

TEST_F(EditedReplay, AWrapperHasTheStreamsAndAllTheTimeItWants) {
  record(program("typed_values"));
  const Result slow = replay({"--timeout", "0.05", "--wrap", "sh -c 'sleep 0.3; \"$@\"; sleep 0.1; echo profile' sh"});
  EXPECT_EQ(slow["verdict"], "identical");
  EXPECT_EQ(slow.err, "profile\n");
  EXPECT_TRUE(has(replay({"--wrap", "true"}).err, "before the replay had begun, so there is no verdict"));
  EXPECT_TRUE(has(replay({"--wrap", "no-such-profiler"}).err, "cannot run no-such-profiler"));
  EXPECT_TRUE(has(replay({"--wrap", "env | cat"}).err, "no pipe"));
  if (run({"sh", "-c", "gdb -batch -ex run /bin/true"}).status() != 0) GTEST_SKIP() << "gdb cannot run here";
  const Result debugged =
      clreplay({trace, "--wrap", "gdb -q -batch -ex 'catch syscall exit_group' -ex run -ex continue"});
  EXPECT_TRUE(has(debugged.out, "call to syscall exit_group"));
  EXPECT_TRUE(has(debugged.out, "identical: "));
}

}  // namespace
}  // namespace clr::test
