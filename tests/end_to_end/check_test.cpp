// archive, check and merge, on traces recorded here.

#include <filesystem>

#include "replay/archive/formats.hpp"
#include "replay/archive/listing.hpp"
#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class Checking : public EndToEnd {
 protected:
  void add(const std::string& name, const std::string& sidecar = "",
           const Words& command = program("write_launch_read"), const Environment& changes = {}) {
    trace = "a/" + name + ".cltrace";
    std::filesystem::create_directories(std::filesystem::path(file(trace)).parent_path());
    record(command, {}, changes);
    ASSERT_TRUE(std::filesystem::exists(file(trace)));
    if (!sidecar.empty()) write("a/" + name + ".toml", sidecar);
  }

  Result check(const Words& options = {}, const Environment& changes = {}) const {
    return clreplay(Words{"check", "a", "--json"} + options, changes);
  }

  /// "passed identical", for each entry.
  static Words outcomes(const Result& result) {
    Words all;
    for (size_t at = 0; result.json.contains(formatted("results.{}.status", at)); ++at)
      all.push_back(result[formatted("results.{}.status", at)] + " " + result[formatted("results.{}.verdict", at)]);
    return all;
  }

  std::string content(const std::string& name) const { return read_whole_file(file(name)).value_or(""); }
  std::string xpath(const std::string& expression) const {
    const Result result = run({"xmllint", "--xpath", expression, "r.xml"});
    return std::string(trimmed(result.out + result.err));
  }

  const Environment miscompiling = faulty({{"FAULT_MISCOMPILE", "* 3=>* 4"}});
};

#define NEEDS_XMLLINT() \
  if (run({"sh", "-c", "command -v xmllint"}).status() != 0) GTEST_SKIP() << "xmllint is not installed"

TEST_F(Checking, EachMishapFailsItsOwnEntryOnly) {
  NEEDS_XMLLINT();
  add("1-crashes", R"(flags = ["-DSALT=2"])", program("crashes_when_salted"));
  add("2-hangs", "timeout = 1", program("killed_while_kernel_hangs"));
  add("3-differs", R"(flags = ["-DSALT=2"])");
  add("4-deep/sound");
  std::string damaged = content(trace);
  damaged[damaged.size() / 2] ^= 0x55;
  write("a/5-damaged.cltrace", damaged);
  write("a/6-empty.cltrace", "");
  std::filesystem::create_symlink("nowhere", file("a/7-dangling.cltrace"));
  const Result result = check({"--jobs", "2", "--junit", "r.xml"});
  EXPECT_EQ(outcomes(result), (Words{"failed crashed", "failed hung", "failed different", "passed identical",
                                     "failed error", "failed error", "failed error"}))
      << result;
  EXPECT_EQ(result.status(), 1);
  EXPECT_EQ(result["passed"] + result["failed"] + result["skipped"], "160");
  EXPECT_TRUE(has(result["results.4.reason"], "damaged"));
  EXPECT_EQ(xpath("concat(count(//testcase), count(//failure), count(//error), /*/@tests, /*/@failures, /*/@errors)"),
            "733733");
  EXPECT_TRUE(std::filesystem::is_empty(file("tmp")));
  const Result again = run({"sh", "-c", built("bin/") + result["results.2.command"]});
  EXPECT_TRUE(again.out.starts_with("different: ")) << again;
}

TEST_F(Checking, AFileThatHasLostItsEndFails) {
  record(program("write_launch_read"));
  const std::string whole = read_whole_file(file(trace)).value_or("");
  write("cut/short.cltrace", whole.substr(0, whole.size() - 20));
  const Result result = clreplay({"check", "cut", "--json"});
  EXPECT_EQ(result["failed"], "1") << result;
  EXPECT_EQ(result.status(), 1);
}

TEST_F(Checking, AFailureIsKnownOnlyWhereAndAsItIsNamed) {
  add("t");
  const std::string version = info()["devices.0.driver_version"];
  const auto outcome_with = [&](const std::string& known, const Environment& changes) {
    write("a/t.toml", "[[known_failure]]\n" + known);
    const Result result = check({}, changes);
    return joined(outcomes(result), ",") + " " + std::to_string(result.status());
  };
  const std::string here = formatted("driver = 'PoCL'\nversion = '{}'\n", version);
  EXPECT_EQ(outcome_with(here, miscompiling), "known different 0");
  EXPECT_TRUE(clreplay({"check", "a"}, miscompiling).out.starts_with("known: 1 known failure\n"));
  EXPECT_EQ(outcome_with(here, {}), "fixed identical 0");
  EXPECT_EQ(outcome_with(here + "verdict = 'crashed'", miscompiling), "failed different 1");
  EXPECT_EQ(outcome_with("driver = 'rusticl'", miscompiling), "failed different 1");
  write("a/t.cltrace", "not a trace");
  EXPECT_EQ(outcome_with(here, {}), "failed error 1");
}

TEST_F(Checking, OneStepArchivesAFaultyRecordingWithTheRightValues) {
  NEEDS_DRIVER("oclgrind");
  ASSERT_EQ(record(program("write_launch_read"), {}, miscompiling).status(), 0);
  const std::string recorded = content(trace);
  const Words archive{"archive", trace, "-o", "a", "--description", "Says \"4\" for 3\\"};
  EXPECT_TRUE(has(clreplay(archive).err, "needs --reference"));
  EXPECT_TRUE(has(clreplay(archive + Words{"--reference", "pocl"}).err, "under suspicion"));
  const Result archived = clreplay(archive + Words{"--reference", "oclgrind", "--json"}, miscompiling);
  ASSERT_EQ(archived["known_failure"], "true") << archived;
  EXPECT_EQ(content(trace), recorded);
  EXPECT_TRUE(has(clreplay(archive + Words{"--reference", "oclgrind"}).err, "never replaced"));

  // With no device named, it runs on the faulty one and not on the reference.
  const Result faulty_still = check({}, miscompiling);
  EXPECT_EQ(outcomes(faulty_still), Words{"known different"}) << faulty_still;
  EXPECT_EQ(faulty_still["results.0.description"], "Says \"4\" for 3\\");
  EXPECT_EQ(outcomes(check({"--device", "pocl", "--device", "oclgrind"})),
            (Words{"fixed identical", "passed identical"}));
  // What a trace says of its suspect excuses nothing.
  std::filesystem::remove(file("a/t.toml"));
  EXPECT_EQ(outcomes(check({}, miscompiling)), Words{"failed different"});
  EXPECT_EQ(clreplay({"archive", "a/t.cltrace", "-o", "b/again.cltrace", "--json"}, miscompiling)["known_failure"],
            "true");
}

TEST_F(Checking, AReferenceGivesTheValuesAndItsOwnCrashIsNeverKnown) {
  NEEDS_DRIVER("oclgrind");
  add("t", "", program("write_launch_read"), miscompiling);
  EXPECT_EQ(outcomes(check({"--reference", "oclgrind"}, miscompiling)), Words{"failed different"});
  EXPECT_EQ(outcomes(check({"--reference", "oclgrind"})), Words{"passed identical"});
  write("a/t.toml", "[[known_failure]]\ndriver = 'oclgrind'");
  const Result result = check({"--device", "oclgrind", "--reference", "pocl"}, faulty({{"FAULT_ABORT_BUILD", "bump"}}));
  EXPECT_EQ(outcomes(result), Words{"failed error"}) << result;
}

TEST_F(Checking, SkipsAndUnverifiedEntriesAreNoPasses) {
  NEEDS_DRIVER("oclgrind");
  add("1-svm", "", program("coarse_svm"));
  add("2-no-values", "[[known_failure]]\ndriver = 'oclgrind'", program("write_launch_read"),
      faulty({{"FAULT_ABORT_BUILD", "bump"}}));
  const Result result = check({"--device", "oclgrind"});
  EXPECT_EQ(outcomes(result), (Words{"skipped null", "unverified unverified"})) << result;
  EXPECT_TRUE(has(result["results.0.reason"], "SVM"));
  const Result text = clreplay({"check", "a", "--device", "oclgrind"});
  EXPECT_TRUE(text.out.starts_with("skipped: 1 skipped, 1 unverified\n")) << text;
  EXPECT_EQ(text.status(), 0);
  write("a/2-no-values.toml", "[[known_failure]]\ndriver = 'oclgrind'\nverdict = 'crashed'");
  EXPECT_TRUE(has(clreplay({"check", trace, "--device", "oclgrind"}).out, "fixed (unverified)"));
}

TEST_F(Checking, TheSidecarsToleranceAppliesUnlessTheCommandLineGivesOne) {
  add("sum", "flags = ['-cl-fast-relaxed-math']\ntolerance = { rel = 0.5 }", {built("kernels/compensated_sum")});
  EXPECT_EQ(outcomes(check()), Words{"passed close"});
  EXPECT_EQ(outcomes(check({"--exact"})), Words{"failed different"});
}

TEST_F(Checking, TextStaysText) {
  NEEDS_XMLLINT();
  const std::string name = "<b>&\"'\x1b[31m\xff\nskipped: x";
  add("t");
  std::filesystem::rename(file(trace), file("a/" + name + ".cltrace"));
  write("a/" + name + ".toml", R"(description = "]]><script>alert(1)</script>\u001b[2J\uFFFF\u0000"
flags = ["-DSALT=2"])");
  const Result result = clreplay({"check", "a", "--junit", "r.xml", "--html", "r.html"});
  EXPECT_EQ(result.status(), 1) << result;
  EXPECT_TRUE(has(xpath("string(//failure)"), "]]><script>alert(1)</script>"));
  EXPECT_TRUE(has(xpath("string(//testcase/@name)"), "a/<b>&\"'\\x1b[31m\\xff\\nskipped: x.cltrace"));
  EXPECT_TRUE(has(content("r.html"), "&lt;script&gt;alert(1)"));
  for (const char* raw : {"<script>alert", "<b>&", "\x1b"}) EXPECT_FALSE(contains(content("r.html"), raw)) << raw;
  for (const char* raw : {"\x1b", "\nskipped"}) EXPECT_FALSE(contains(result.out + result.err, raw));
}

TEST_F(Checking, ShardsCoverTheArchiveOnceAndMerge) {
  NEEDS_XMLLINT();
  add("sound");
  write("a/broken.cltrace", "");
  Words files;
  for (const char* shard : {"1", "2", "3"}) {
    const Result part = check({"--shard", shard + std::string("/3"), "--device", "pocl"});
    EXPECT_EQ(part.status(), part["failed"] == "1" ? 1 : 0) << part;
    write(files.emplace_back(shard + std::string(".json")), part.out);
  }
  const Result merged = clreplay(Words{"merge", "--json"} + files);
  EXPECT_EQ(outcomes(merged), (Words{"failed error", "passed identical"})) << merged;
  EXPECT_EQ(merged["devices.#"], "1");
  EXPECT_EQ(merged.status(), 1);

  const Result partial = clreplay({"merge", "1.json", "3.json", "--junit", "r.xml"});
  EXPECT_TRUE(partial.out.starts_with("incomplete: no report for shard 2 of 3")) << partial;
  EXPECT_EQ(partial.status(), 2);
  EXPECT_EQ(xpath("count(//testsuite[@name='shards']//error)"), "1");
  write("empty.json", "");
  write("options.json", check({"--shard", "2/3", "--device", "pocl", "--exact"}).out);
  write("a/more.cltrace", "");
  write("grown.json", check({"--shard", "2/3", "--device", "pocl"}).out);
  for (const auto& [other, message] : {std::pair("1.json", "shard 1 of 3 is repeated"),
                                       {"empty.json", "it is empty"},
                                       {"options.json", "different devices or tolerances"},
                                       {"grown.json", "different traces"}}) {
    const Result refused = clreplay({"merge", "1.json", other});
    EXPECT_TRUE(has(refused.err, message));
    EXPECT_EQ(refused.status(), 2);
  }
}

TEST_F(Checking, BadRequestsAreErrors) {
  write("none/notes.txt", "");
  write("a/t.cltrace", "kept");
  for (const auto& [arguments, message] : {std::pair<Words, std::string>{{"none"}, "no traces"},
                                           {{"a", "absent"}, "absent does not exist"},
                                           {{}, "needs a trace"},
                                           {{"a", "--shard", "0/2"}, "from 1 to N"},
                                           {{"a", "--shard", "3/2"}, "from 1 to N"},
                                           {{"a", "--shard", "1/2x"}, "from 1 to N"},
                                           {{"a", "--jobs", "0"}, "--jobs"},
                                           {{"a", "--junit", "a/t.cltrace"}, "is the input"},
                                           {{"a", "--device", "matrox"}, "no device matches"}}) {
    const Result result = clreplay(Words{"check"} + arguments);
    EXPECT_TRUE(has(result.err, message));
    EXPECT_EQ(result.status(), 2);
  }
  EXPECT_EQ(content("a/t.cltrace"), "kept");
  write("a/t.cltrace.toml", "");
  EXPECT_TRUE(has(check().err, "a/t.cltrace.toml is not used"));
}

TEST_F(Checking, AMistakeInASidecarNamesItsLine) {
  for (const auto& [text, message] :
       {std::pair("\r\ntimeuot = 3", "line 2: \"timeuot\" is no key here (did you mean \"timeout\"?)"),
        {"# note\ndescription = no quotes", "line 2"},
        {"[.]", "line 1"},
        {"timeout = 1\ntimeout = 2", "line 2"},
        {"timeout = '3'", "line 1: timeout must be a number"},
        {"timeout = nan", "line 1: timeout must be a number"},
        {"flags = '-w'", "line 1: flags must be a list"},
        {"flags = []", "line 1: with no flag set"},
        {"types = ['flaot']", "line 1"},
        {"[tolerance]\nulp = 2\nexact = true", "line 3: exact cannot be combined"},
        {"[tolerance]\nulps = 2", "line 2"},
        {"[known_failure]\ndriver = 'x'", "line 1: each known failure starts with"},
        {"\n[[known_failure]]\nreason = 'x'", "line 2: a known failure needs a driver"},
        {"[[known_failure]]\ndriver = ' '", "line 2: driver is empty"},
        {"[[known_failure]]\ndriver = 'x'\nversion = 7.1", "line 3: version must be text"},
        {"[[known_failure]]\ndriver = 'x'\nflags = '-w'", "line 3"},
        {"[[known_failure]]\ndriver = 'x'\nverdict = 'crash'", "line 3"}}) {
    write("a/t.cltrace", "");
    write("a/t.toml", text);
    const Result result = check();
    EXPECT_TRUE(has(result.err, std::string("a/t.toml, ") + message));
    EXPECT_EQ(result.status(), 2);
  }
}

TEST_F(Checking, ASidecarReadsBackAlsoAsWindowsSavesIt) {
  const Sidecar written{"caf\xc3\xa9 \"x\"\nnext",
                        {false, 4, 1e-7, {}},
                        {"out=float4"},
                        2.5,
                        {"", "-DA=\"b\""},
                        {{"pocl", "7.1", "cpu", "", "hung", "why"}}};
  std::string windows = "\xef\xbb\xbf";
  for (const char letter : sidecar_text(written)) windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  write("t.toml", windows);
  const Sidecar read = read_sidecar(file("t.cltrace"));
  EXPECT_EQ(read.description, written.description);
  EXPECT_EQ(read.tolerance.ulp, 4);
  EXPECT_EQ(read.tolerance.relative, 1e-7);
  EXPECT_EQ(read.flag_sets, written.flag_sets);
  EXPECT_EQ(sidecar_text(read), sidecar_text(written));
}

TEST(KnownFailures, MatchTheDriverAndNotItsNeighbours) {
  const Device device{.platform = "Portable Computing Language",
                      .platform_vendor = "The pocl project",
                      .platform_version = "OpenCL 3.0 PoCL 7.10+debian, LLVM 19.1.7, CUDA",
                      .name = "cpu-AMD EPYC",
                      .vendor = "AuthenticAMD",
                      .driver_version = "7.10+debian"};
  for (const char* version : {"", "7", "7.10", "7.10+Debian"})
    EXPECT_TRUE((KnownFailure{"PoCL", version}.covers(device, ""))) << version;
  for (const char* version : {"7.1", "10", "3.0", "19.1"})
    EXPECT_FALSE((KnownFailure{"pocl", version}.covers(device, ""))) << version;
  for (const char* other : {"amd", "cuda"}) EXPECT_FALSE(KnownFailure{other}.covers(device, "")) << other;
  EXPECT_FALSE((KnownFailure{"pocl", "", "Xeon"}.covers(device, "")));
  EXPECT_FALSE((KnownFailure{"pocl", "", "", ""}.covers(device, "-cl-opt-disable")));
}

TEST(Shards, DependOnTheNameAlone) {
  std::string shards;
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g", "h"}) {
    for (uint64_t index = 1; index <= 4; ++index) {
      if (Shard{index, 4}.holds({"anywhere", name + std::string(".cltrace")})) shards += std::to_string(index);
    }
  }
  // Machines with different builds have to agree.
  EXPECT_EQ(shards, "14213143");
}

TEST(DriverVersions, TheLastGoodAndFirstBadAreNeighboursAmongTheJudged) {
  ArchiveReport report;
  for (const EntryStatus status : {EntryStatus::passed, EntryStatus::fixed, EntryStatus::skipped, EntryStatus::known,
                                   EntryStatus::failed, EntryStatus::unverified, EntryStatus::passed}) {
    const size_t device = report.add_device({formatted("v{}", report.devices.size() + 1), "", "", "one"});
    report.results.push_back({.trace = "t",
                              .device = device,
                              .status = status,
                              .verdict = status == EntryStatus::unverified ? "unverified" : "any"});
  }
  report.results.push_back(
      {.trace = "t", .device = report.add_device({"other", "", "", "two"}), .verdict = "different"});
  Words changes;
  const ArchiveReport read = parse_archive_json(archive_json(report), "it");
  for (const VersionChange& change : version_changes(read)) changes.push_back(change_text(read, change));
  EXPECT_EQ(changes, (Words{"last good v2, first bad v4", "last bad v5, first good v7"}));

  report.results = {{.device = 0, .status = EntryStatus::unverified, .verdict = "unverified"},
                    {.device = 1, .verdict = "crashed"}};
  EXPECT_EQ(change_text(report, version_changes(report).at(0)), "last good v1, first bad v2");
}

}  // namespace
}  // namespace clr::test
