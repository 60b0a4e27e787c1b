// Permissions, scrub and repack.

#include <csignal>
#include <filesystem>

#include "replay/scrub/spirv.hpp"
#include "replay/source/tokens.hpp"
#include "tests/support/forged.hpp"
#include "tests/support/harness.hpp"
#include "trace/step_reader.hpp"

namespace clr::test {
namespace {

class Sending : public EndToEnd {
 protected:
  /// Every record and every chunk that they name, unpacked.
  std::string everything_in(const std::string& name) const {
    const TraceFile opened(file(name));
    std::string all;
    for (size_t block = 0; block < opened.blocks().size(); ++block) all += chars_of(opened.read_block(block));
    StepReader reader(opened);
    for (Step step; reader.next(step);) {
      for (const Blob* blob : blobs_of(step.command)) all += read_text(*blob, opened);
    }
    return all;
  }

  void record_private_project() {
    write("home/marguerite/skunkworks/inc/tuning.h",
          "/* patent pending */\n#include \"../detail/inner.h\"\n"
          "#define SECRET_FACTOR 5 // found by trial\ntypedef struct { uint hidden_field; } Wrapped;\n");
    write("home/marguerite/skunkworks/detail/inner.h", "#define INNER_OFFSET /* two\nlines */ 3\n");
    write("home/marguerite/skunkworks/far.h",
          "uint marguerite_mix(uint input) { return rotate(input, 3u) + __LINE__; }\n");
    const std::string project = file("home/marguerite/skunkworks");
    const std::string source = formatted(R"(// Copyright the owner
#include <tuning.h>
#define QUOTED(x) #x
#define PATH_OF(x) QUOTED(x)
#include PATH_OF(PROJECT_ROOT/far.h)
#warning look at {0}/notes.txt
#if 0
  don't ship this draft
#endif
#define WIDE(type) type##4
#define STORE(to, what) to = /* why not */ what
kernel void bump(global Wrapped* treasure) {{
  size_t position = get_global_id(0);
  WIDE(uint) lanes = treasure[position].hidden_field;
  if (lanes.x == 1) printf("odd, says {0}/main.cl // no comment\n");
  STORE(treasure[position].hidden_field, marguerite_mix(lanes.s1) * SECRET_FACTOR + INNER_OFFSET + GIVEN_BIAS + __LINE__);
}})",
                                         project);
    const Result recorded =
        record(program("given_source", {source, formatted("-I {0}/inc -DPROJECT_ROOT={0} -DGIVEN_BIAS=2", project)}),
               {}, {{"POCL_EXTRA_BUILD_FLAGS", "-I" + project}});
    ASSERT_EQ(recorded.status(), 0) << recorded;
  }

  const Words personal{"marguerite", "skunkworks", "Copyright", "patent", "by trial", "why not", "draft"};
};

TEST_F(Sending, TracesAreReadableByTheirOwnerAlone) {
  const auto with_open_mask = [&](const std::string& script) {
    return run({"sh", "-c", "umask 0; " + script, built("bin/clreplay")});
  };
  const std::string application = joined(program("write_launch_read"), " ");
  const Result result = with_open_mask(formatted(
      "set -e; : >old.cltrace; $0 record -o t.cltrace -- {0}; $0 record -o old.cltrace -- {0}; : >bare.cltrace; "
      "OPENCL_LAYERS={1} CLRECORD_FILE=bare.cltrace {0}; $0 t.cltrace --save saved.cltrace; $0 scrub t.cltrace -o "
      "s.cltrace; "
      "$0 repack t.cltrace -o r.cltrace; $0 trim t.cltrace --launch 1 -o cut.cltrace",
      application, built("lib/libclrecord.so")));
  ASSERT_EQ(result.status(), 0) << result;
  using std::filesystem::perms;
  for (const std::string name : {"t", "old", "bare", "saved", "s", "r", "cut"})
    EXPECT_EQ(std::filesystem::status(file(name + ".cltrace")).permissions(), perms::owner_read | perms::owner_write)
        << name;
}

TEST_F(Sending, ScrubRemovesNamesPathsAndCommentsAndProvesTheResult) {
  record_private_project();
  const Result result = clreplay({"scrub", trace, "-o", "public.cltrace", "--json"});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["proved"], "true");
  EXPECT_EQ(result["readbacks"], "1");
  EXPECT_EQ(result["remaining.#"], "0") << result;
  const std::string before = everything_in(trace);
  const std::string after = everything_in("public.cltrace");
  for (const std::string& word : personal + Words{file("")}) {
    EXPECT_TRUE(contains(before, word)) << word;
    EXPECT_FALSE(contains(after, word)) << word;
  }
  for (const char* word : {"SECRET_FACTOR", "tuning.h", "// no comment"}) EXPECT_TRUE(contains(after, word)) << word;
  std::filesystem::remove_all(file("home"));
  EXPECT_EQ(clreplay({"public.cltrace", "--json", "--exact"})["verdict"], "identical");
}

TEST_F(Sending, ScrubRenamesIdentifiers) {
  record_private_project();
  const Result result = clreplay({"scrub", trace, "-o", "public.cltrace", "--json", "--rename", "--keep", "position"});
  ASSERT_EQ(result.status(), 0) << result;
  const std::string after = everything_in("public.cltrace");
  for (const std::string& word : personal + Words{"SECRET_FACTOR", "GIVEN_BIAS", "hidden_field", "Wrapped", "treasure",
                                                  "bump", "lanes", "test-programs"})
    EXPECT_FALSE(contains(after, word)) << word;
  EXPECT_TRUE(contains(after, "position"));
  EXPECT_TRUE(has(clreplay({"dump", "public.cltrace"}).out, result["renamed.bump"]));
  EXPECT_EQ(clreplay({"public.cltrace", "--json", "--exact"})["verdict"], "identical");
}

TEST_F(Sending, ScrubWritesNothingIfTheResultWouldChange) {
  record(program(
      "given_source",
      {"constant char path[] = \"/home/marguerite/x\"; kernel void bump(global uint* d) { d[0] = sizeof path; }"}));
  const Result refused = clreplay({"scrub", trace, "-o", "public.cltrace"});
  EXPECT_EQ(refused.status(), 2);
  EXPECT_TRUE(has(refused.err, "the original and the copy differ"));
  EXPECT_FALSE(std::filesystem::exists(file("public.cltrace")));
  const Result kept = clreplay({"scrub", trace, "-o", "public.cltrace", "--keep-strings"});
  EXPECT_EQ(kept.status(), 0) << kept;
  EXPECT_TRUE(has(kept.err, "the copy still holds the name \"marguerite\""));
}

TEST_F(Sending, ScrubWritesNothingIfABugWouldBeLostOrTheResultVaries) {
  record(program("given_source", {"kernel void bump(global uint* d) { d[0] = 7; /* here */ }"}));
  EXPECT_TRUE(has(clreplay({"scrub", trace, "-o", "out"}, faulty({{"FAULT_MISCOMPILE", "7; /* here=>8; /*"}})).err,
                  "the copy differ"));
  write("builds", ".");
  const Result varies = clreplay({"scrub", trace, "-o", "out"}, faulty({{"FAULT_MISCOMPILE", "7; /* here=>8; /*"},
                                                                        {"FAULT_EVERY_OTHER", file("builds")},
                                                                        {"CLREPLAY_SANDBOX_WRITE", file("builds")}}));
  EXPECT_TRUE(has(varies.err, "two replays of the original differ"));
  EXPECT_FALSE(std::filesystem::exists(file("out")));
  EXPECT_EQ(clreplay({"scrub", trace, "-o", "out", "--no-check", "--json"})["proved"], "false");
}

TEST_F(Sending, ScrubFindsPathsAndNamesWhereverTheyStand) {
  const Words secrets{"ines",    "olaf", "pavel", "quentin", "falcon", "Client",
                      "kestrel", "acme", "ACME",  "Acme",    "osprey"};
  record(program("given_source", {R"(#line 1 "C:\\Users\\ines\\k.cl"
#warning don't ship // osprey, it's late
constant char one[] = "file:///home/olaf/x.bin", two[] = "error:\n/home/pavel/k.cl", three[] = "../../home/quentin/k.cl";
constant char four[] = "made from /data/falcon/k.py", five[] = "/srv/proj/Big Client/kestrel/a.bin";
uint ACMEFilter(uint useAcmePath) { return useAcmePath; }
kernel void bump(global uint* d) { d[0] = ACMEFilter(NOTE); })",
                                  "-DNOTE=1/*osprey*/"}));
  const Result result = clreplay({"scrub", trace, "-o", "public.cltrace", "--hide", "acme"});
  ASSERT_EQ(result.status(), 0) << result;
  const std::string after = everything_in("public.cltrace");
  for (const std::string& word : secrets) EXPECT_FALSE(contains(after, word)) << word;
}

TEST_F(Sending, ScrubKeepsWhatOtherCompilersAndMacrosNeed) {
  write("cfg/tune.h", "#define TILE 16\n");
  record(program("given_source", {R"(#if __has_include("cfg/tune.h")
#include "cfg/tune.h"
#else
#define TILE 1
#endif
#define ATTRIBUTE(which) __attribute__((which))
#define VOTE vendor_vote
#define FIELDS(each) each(gain) each(bias)
#define DECLARE(field) uint the_##field = TILE;
#ifdef OTHER_COMPILER
#include <clc/clc.h>
ATTRIBUTE(always_inline) uint lane() { uint found; asm("mov.u32 %[target], 1;" : [target] "=r"(found)); return VOTE(found); }
#endif
kernel void bump(global uint* d) { FIELDS(DECLARE) d[0] = the_gain + the_bias; })",
                                  "-I ."}));
  const Result result = clreplay({"scrub", trace, "-o", "public.cltrace", "--rename"});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result.err, "that only a compiler could define: OTHER_COMPILER"));
  const std::string after = everything_in("public.cltrace");
  for (const char* word : {"<clc/clc.h>", "always_inline", "vendor_vote", ": [target]"})
    EXPECT_TRUE(contains(after, word)) << word;
  EXPECT_FALSE(contains(after, "cfg"));
}

TEST_F(Sending, ScrubProvesAFailingBuildByItsErrors) {
  record(program("given_source", {"kernel void bump(global uint* d) {\n d[0] = undeclared;\n}"}));
  EXPECT_TRUE(has(clreplay({"scrub", trace, "-o", "out", "--rename"}).out, "the same 1 error of the compiler"));
  record(program(
      "given_source",
      {"kernel void bump(global uint* d) {\n d[0] = undeclared;\n int a[sizeof \"/tmp/a/b\" < 10 ? 1 : -1];\n}"}));
  EXPECT_TRUE(has(clreplay({"scrub", trace, "-o", "out"}).err, "the compiler reports other errors"));
}

TEST_F(Sending, ScrubIsNotMisledByBytesThatNothingWrote) {
  {
    ForgedTrace forged(file(trace));
    const Id fresh = ForgedTrace::first_free;
    forged.add_build("kernel void k(global int* out) {}");
    forged.add_launch();
    forged.add(CreateBuffer{fresh, ForgedTrace::context, 0, 4096});
    forged.add(Read{{ForgedTrace::queue}, {fresh}, Shape::linear(4096)});
  }
  EXPECT_EQ(clreplay({"scrub", trace, "-o", "out", "--json"})["readbacks"], "1");
}

TEST_F(Sending, ScrubSaysWhatItCannotRemove) {
  record(program("given_source", {"kernel void bump(global uint* d) { d[0] = 0x7370616c; d[1] = 0x676e; }"}));
  EXPECT_TRUE(has(clreplay({"scrub", trace, "-o", "out", "--hide", "Lapsng"}).err,
                  "the name \"lapsng\", first in the data of command"));
  run(program("cached_binary", {file("cache.bin")}));
  record(program("cached_binary", {file("cache.bin")}));
  EXPECT_TRUE(has(clreplay({"scrub", trace, "-o", "out"}).err, "held only as binaries"));
}

TEST_F(Sending, ScrubAndRepackKeepEveryKindOfRecord) {
  for (const auto& entry : std::filesystem::directory_iterator(SOURCE_FOLDER "/captures")) {
    if (entry.path().extension() != ".cltrace") continue;
    for (const Words& command : {Words{"repack"}, Words{"scrub", "--no-check"}}) {
      ASSERT_EQ(clreplay(command + Words{entry.path(), "-o", "copy"}).status(), 0) << entry.path();
      const Result original = info(entry.path());
      const Result copy = info("copy");
      for (const char* key :
           {"commands", "launches", "readbacks", "builds", "complete", "warnings.#", "data.uploaded", "data.read_back"})
        EXPECT_EQ(copy[key], original[key]) << entry.path() << key;
    }
  }
}

TEST_F(Sending, RepackIsSmallerAndTheSame) {
  trace = SOURCE_FOLDER "/captures/compensated-sum.cltrace";
  ASSERT_EQ(clreplay({"repack", trace, "-o", "small.cltrace"}).status(), 0);
  EXPECT_LT(std::filesystem::file_size(file("small.cltrace")), std::filesystem::file_size(trace) * 3 / 4);
  EXPECT_EQ(clreplay({"dump", "small.cltrace", "--json"}).out, clreplay({"dump", trace, "--json"}).out);
  EXPECT_EQ(clreplay({"diff", trace, "small.cltrace", "--json", "--exact"})["verdict"], "identical");
}

TEST_F(Sending, RepackMakesAnInterruptedTraceWholeAndStillSaysThatItIsIncomplete) {
  record(program("dies", {std::to_string(SIGKILL)}));
  ASSERT_EQ(clreplay({"repack", trace, "-o", "whole.cltrace"}).status(), 0);
  FileHeader header;
  File::open_to_read(file("whole.cltrace")).read_at(0, writable_bytes(header));
  EXPECT_EQ(header.journal_offset, 0U);
  EXPECT_NE(header.index_offset, 0U);
  EXPECT_LT(std::filesystem::file_size(file("whole.cltrace")), std::filesystem::file_size(file(trace)) / 20);
  EXPECT_EQ(info("whole.cltrace")["launches"], "2");
  EXPECT_EQ(info("whole.cltrace")["complete"], "false");
  EXPECT_EQ(clreplay({"whole.cltrace", "--json"})["verdict"], "identical");

  std::filesystem::resize_file(file("whole.cltrace"), std::filesystem::file_size(file("whole.cltrace")) - 1);
  ASSERT_EQ(clreplay({"repack", "whole.cltrace", "-o", "mended.cltrace"}).status(), 0);
  EXPECT_NE(TraceFile(file("mended.cltrace")).ending(), Ending::truncated);
  EXPECT_TRUE(has(info("mended.cltrace").out, "a file that was cut short"));
}

TEST(BareSource, KeepsEveryLineAndAllThatIsNoComment) {
  EXPECT_EQ(bare_source("a/*1\n2*/b // c \\\n d\n\"//\" '\"' /*e*/"), "a \nb  \n\n\"//\" '\"'  ");
  EXPECT_EQ(bare_source("#define A /*\n*/ 1\n#include <a//b.h>\n"), "#define A  \\\n 1\n#include <a//b.h>\n");
  EXPECT_EQ(bare_source("#if 0\nit's\n#ifdef X\n#else\n#endif\n#else\nx\n#endif\n"),
            "#if 0\n\n\n\n\n#else\nx\n#endif\n");
}

TEST(DebugText, IsTakenOutOfSpirv) {
  const auto module = [](std::vector<uint32_t> body) {
    body.insert(body.begin(), {0x07230203, 0x10000, 0, 9, 0});
    return copy_bytes(body.data(), body.size() * sizeof(uint32_t));
  };
  const uint32_t capability = 2 << 16 | 17;
  const Bytes original =
      module({capability, 4, 4 << 16 | 7, 1, 0x612f622f, 0, 5 << 16 | 3, 3, 120, 1, 0x2f2f, 2 << 16 | 330, 0x78});
  EXPECT_EQ(without_debug_text(original, [](std::string_view text) { return std::string(text == "/b/a" ? "x" : "?"); }),
            module({capability, 4, 3 << 16 | 7, 1, 0x78, 3 << 16 | 3, 3, 120}));
}

}  // namespace
}  // namespace clr::test
