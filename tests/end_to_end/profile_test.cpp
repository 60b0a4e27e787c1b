#include <filesystem>

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class Profiling : public EndToEnd {
 protected:
  struct Event {
    std::string name;
    double start = 0;
    double duration = 0;
  };

  /// The timeline's commands, by process and thread.
  std::map<std::string, std::vector<Event>> tracks() const {
    const Result json = run({"/bin/cat", "t.json"});
    std::map<std::string, std::vector<Event>> found;
    for (int index = 0; index < std::stoi(json["traceEvents.#"]); ++index) {
      const auto key = [&](const char* name) { return json[formatted("traceEvents.{}.{}", index, name)]; };
      if (key("ph") == "X")
        found[key("pid") + "/" + key("tid")].push_back({key("name"), std::stod(key("ts")), std::stod(key("dur"))});
    }
    return found;
  }
};

TEST_F(Profiling, TimelineAndProfileTellOfTheSameRun) {
  record(program("many_small_launches", {"20"}));
  const Result result = replay({"--profile", "--timeline", "t.json"});
  EXPECT_EQ(result["verdict"], "identical") << result;
  EXPECT_EQ(result["profile.device.clock"], "device");
  EXPECT_EQ(result["profile.device.kernels.0.name"], "bump");
  EXPECT_EQ(result["profile.device.kernels.0.count"], "20");
  EXPECT_EQ(result["profile.device.transfers.0.name"], "read");
  const auto all = tracks();
  ASSERT_EQ(all.size(), 1U);
  const std::vector<Event>& events = all.begin()->second;
  ASSERT_EQ(events.size(), 21U);
  double total = 0;
  for (size_t index = 0; index < 20; ++index) {
    EXPECT_EQ(events[index].name, "bump");
    EXPECT_LE(events[index].start + events[index].duration, events[index + 1].start + 1e-4);
    total += events[index].duration;
  }
  EXPECT_GT(total, 0);
  EXPECT_NEAR(total * 1000, std::stod(result["profile.device.kernels.0.total_ns"]), 1);
  EXPECT_EQ(replay()["profile.device.clock"], "(absent)");
}

TEST_F(Profiling, TwoFlagSetsStandSideBySide) {
  record(program("many_small_launches", {"3"}));
  const Result result =
      clreplay({trace, "--profile", "--flags", "-cl-opt-disable", "--reference", "cpu", "--timeline", "t.json"});
  EXPECT_TRUE(has(result.out, "with -cl-opt-disable\n  reference  "));
  EXPECT_TRUE(has(result.out, "device/reference\n  bump    3  "));
  EXPECT_EQ(tracks().size(), 2U);
}

TEST_F(Profiling, BothSidesGoByOneClock) {
  NEEDS_DRIVER("rusticl");
  record(program("many_small_launches", {"3"}));
  const Result result = replay({"--profile", "--reference", driver("rusticl")});
  EXPECT_EQ(result["profile.reference.kernels.0.count"], "3") << result;
  EXPECT_GT(std::stod(result["profile.reference.kernels.0.median_ns"]), 10);
  EXPECT_EQ(result["profile.device.clock"], result["profile.reference.clock"]);
  EXPECT_EQ(contains(result.err, "tells no times"), result["profile.device.clock"] == "host");
}

TEST_F(Profiling, OutputsAreCheckedBeforeAnythingRuns) {
  record(program("write_launch_read"));
  for (const std::string option : {"--timeline", "--html"}) {
    EXPECT_TRUE(has(replay({option, trace})["error"], "is the input"));
    EXPECT_TRUE(has(replay({option, "absent/out", "--save", "saved"})["error"], "cannot write absent/out"));
    EXPECT_TRUE(has(replay({option, "saved", "--save", "./saved"})["error"], "two outputs"));
  }
  EXPECT_EQ(clreplay({"diff", trace, trace, "--html", trace}).status(), 2);
  EXPECT_EQ(clreplay({"diagnose", trace, "--html", trace}).status(), 2);
  EXPECT_FALSE(std::filesystem::exists(file("saved")));
  EXPECT_EQ(replay()["verdict"], "identical");
}

}  // namespace
}  // namespace clr::test
