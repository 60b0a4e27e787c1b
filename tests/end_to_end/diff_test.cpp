#include <filesystem>

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class Diff : public EndToEnd {
 protected:
  Diff() { write("include/step.h", "// The step.\n#define STEP 1\n"); }

  void record_jobs(const std::string& name, const Words& changes, const Environment& faults = {}) {
    trace = name + ".cltrace";
    const Result result = record(program("two_jobs", Words{folder} + changes), {}, faults);
    ASSERT_EQ(result.status(), 0) << result;
  }
  Result diff() const { return clreplay({"diff", "a.cltrace", "b.cltrace", "--json"}); }
  Result diff_after(const Words& changes, const Environment& faults = {}) {
    if (!std::filesystem::exists(file("a.cltrace"))) record_jobs("a", {});
    record_jobs("b", changes, faults);
    return diff();
  }

  std::string folder = "include";
};

TEST_F(Diff, IdsTurnsAndSideCallsDoNotMatter) {
  const Result result = diff_after({"interleaved", "side-calls", "halves"});
  EXPECT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["verdict"], "identical");
  EXPECT_EQ(result["readbacks.compared"], "2");
  EXPECT_EQ(result["lined_up.launches"], "4");
  EXPECT_EQ(result["parts_in"], "null");
  for (const std::string aspect : {"calls", "source", "options", "inputs", "results"})
    EXPECT_EQ(result["aspects." + aspect], "same");

  const Result looking = diff_after({"interleaved", "looks"});
  EXPECT_EQ(looking["verdict"], "identical") << looking;
  EXPECT_EQ(looking["readbacks.compared"], "2");
  EXPECT_EQ(looking["readbacks.unverified"], "4");
  EXPECT_EQ(looking["partings.0.summary"], "nothing corresponds to 4 read-backs in b.cltrace");

  record_jobs("a", {"plain-table"});
  EXPECT_EQ(diff_after({"plain-table", "interleaved"})["readbacks.compared"], "2");
}

TEST_F(Diff, ScratchPathsDoNotMatter) {
  for (const std::string name : {"a", "b"}) {
    write(name + "/step.h", "#define STEP 1\n");
    folder = file(name);
    record_jobs(name, {});
  }
  EXPECT_EQ(diff()["parts_in"], "null") << diff();
  EXPECT_EQ(diff()["aspects.source"], "same");
}

TEST_F(Diff, JobsThatLookAlikeAreNotMixedUp) {
  record_jobs("a", {"junk"});
  const Result junk = diff_after({"interleaved"});
  EXPECT_EQ(junk["verdict"], "identical") << junk;
  EXPECT_EQ(junk["parts_in"], "inputs");
}

TEST_F(Diff, RealThreadsLineUp) {
  for (const Words& command : {program("threads_on_one_queue"), program("random_calls", {"5"})}) {
    for (const char* name : {"a.cltrace", "b.cltrace"}) {
      trace = name;
      ASSERT_EQ(record(command).status(), 0);
    }
    const Result result = diff();
    EXPECT_EQ(result["verdict"], "identical") << result;
    EXPECT_EQ(result["lined_up.launches"], info()["launches"]);
  }
}

TEST_F(Diff, PartsInTheInputs) {
  const Result data = diff_after({"data", "interleaved", "halves"});
  EXPECT_EQ(data["parts_in"], "inputs") << data;
  EXPECT_TRUE(
      has(data["partings.0.summary"], "of kernel advance gets other data from the host, first at [12] as uint"));
  EXPECT_TRUE(data["partings.0.expected.detail"].starts_with("101, "));
  EXPECT_TRUE(data["partings.0.actual.detail"].starts_with("77, "));
  EXPECT_EQ(data["partings.0.leads_to_difference"], "true");
  EXPECT_EQ(data["readbacks.different"], "1");
  EXPECT_EQ(data["first.offset"], "48");

  const Result scalar = diff_after({"scalar"});
  EXPECT_EQ(scalar["partings.0.summary"], "argument 2 (bias) of kernel advance has another value") << scalar;
  EXPECT_EQ(scalar["partings.0.expected.detail"], "3");
  EXPECT_EQ(scalar["partings.0.actual.detail"], "4");
}

TEST_F(Diff, PartsInTheSourceOrTheOptions) {
  const Result source = diff_after({"source"});
  EXPECT_EQ(source["partings.0.summary"], "line 4 of the program's source differs") << source;
  EXPECT_TRUE(has(source["partings.0.actual.detail"], "data[i] * 7"));
  const Result option = diff_after({"option"});
  EXPECT_EQ(option["parts_in"], "options");
  EXPECT_EQ(option["partings.0.actual.detail"], "with -D SALT=2");
  const Result idle = diff_after({"idle-option"});
  EXPECT_EQ(idle["verdict"], "identical");
  EXPECT_EQ(idle["partings.0.expected.detail"], "without -D IDLE");
  write("include/step.h", "// The step.\n#define STEP 2\n");
  EXPECT_EQ(diff_after({})["partings.0.summary"], "line 2 of step.h differs");
}

TEST_F(Diff, PartsInTheResultsOnlyIfAllBehindThemIsTheSame) {
  const Result result =
      diff_after({"interleaved", "halves"}, faulty({{"FAULT_MISCOMPILE", "+ bias=>+ bias + (i == 9)"}}));
  EXPECT_EQ(result.status(), 1);
  EXPECT_EQ(result["parts_in"], "results") << result;
  EXPECT_EQ(result["partings.#"], "1");
  EXPECT_EQ(result["first.offset"], "36");
  EXPECT_TRUE(
      has(clreplay({"diff", "a.cltrace", "b.cltrace"}).out, "They part in the results: a read-back differs, though"));
}

TEST_F(Diff, ResultsOfOtherWorkAreNotCompared) {
  for (const char* change : {"launch", "size"}) {
    const Result result = diff_after({change});
    EXPECT_EQ(result.status(), 1);
    EXPECT_EQ(result["parts_in"], "calls") << result;
    EXPECT_EQ(result["first.type"], "command");
    // The other job is untouched by it.
    EXPECT_EQ(result["readbacks.compared"], "1");
    EXPECT_EQ(result["readbacks.different"], "0");
    EXPECT_EQ(result["readbacks.unverified"], "2");
  }
  const Result group = diff_after({"group"});
  EXPECT_EQ(group["verdict"], "identical");
  EXPECT_TRUE(has(group["partings.0.actual.detail"], "groups of 32"));
}

TEST_F(Diff, RecordingsFromTwoDriversLineUp) {
  NEEDS_DRIVER("rusticl");
  const Result result = diff_after({"interleaved"}, {{"OCL_ICD_VENDORS", driver("rusticl")}});
  EXPECT_EQ(result["verdict"], "identical") << result;
  EXPECT_EQ(result["readbacks.compared"], "2");
  EXPECT_EQ(result["parts_in"], "null");
}

}  // namespace
}  // namespace clr::test
