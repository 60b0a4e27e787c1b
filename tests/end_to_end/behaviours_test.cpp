// Each program of tests/programs behaves the same while recorded, and its trace replays identically, both on its own
// driver and on others; and a replay that computes something else is caught.

#include "tests/support/behaviours.hpp"

namespace clr::test {
namespace {

class Behaviours : public EndToEnd, public ::testing::WithParamInterface<Behaviour> {};

TEST_P(Behaviours, RecordAndReplay) {
  const Behaviour& behaviour = GetParam();
  NEEDS_DRIVER(behaviour.recorded_on);
  environment["OCL_ICD_VENDORS"] = driver(behaviour.recorded_on);
  const Result plain = run(program(behaviour.name));
  if (plain.status() == 77) GTEST_SKIP() << "the device lacks what the program needs";
  ASSERT_EQ(plain.status(), 0) << plain;
  const Result recorded = record(program(behaviour.name));
  ASSERT_EQ(recorded.status(), 0) << recorded;
  EXPECT_EQ(recorded.out, plain.out);
  EXPECT_EQ(info()["complete"], "true");

  const Result replayed = replay({"--timeout", "60"});
  EXPECT_EQ(replayed["verdict"], "identical") << replayed;
  EXPECT_EQ(replayed.status(), 0);
  EXPECT_EQ(replayed["readbacks.unverified"], std::to_string(behaviour.unverified));
  EXPECT_EQ(replayed["warnings.#"], behaviour.warning.empty() ? "0" : "1") << replayed;
  EXPECT_TRUE(has(replayed["warnings.0"], behaviour.warning));

  const Result wrong = replay({"--flags", "-DSALT=2", "--timeout", "60"});
  EXPECT_EQ(wrong["verdict"], "different") << wrong;
  EXPECT_EQ(wrong.status(), 1);
}

INSTANTIATE_TEST_SUITE_P(All, Behaviours, ::testing::ValuesIn(behaviours), ::testing::PrintToStringParamName());

using HostStores = EndToEnd;

TEST_F(HostStores, AreTheSameByPagesAndByComparingAndMissedOnlyWithAWarning) {
  const auto stores_with = [&](const char* way) {
    EXPECT_EQ(record(program("host_pointer_stored_to_in_tiles"), {"--host-stores", way}).status(), 0);
    std::vector<std::string> lines = split(clreplay({"dump", trace}).out, '\n');
    std::erase_if(lines, [](const std::string& line) { return !contains(line, "host-store"); });
    return lines;
  };
  const std::vector<std::string> compared = stores_with("compare");
  EXPECT_GT(compared.size(), 8U);
  EXPECT_EQ(stores_with("auto"), compared);
  EXPECT_TRUE(stores_with("ignore").empty());
  EXPECT_TRUE(has(info()["warnings.0"], "--host-stores ignore was given"));
}

class OtherDrivers : public EndToEnd, public ::testing::WithParamInterface<std::string> {};

TEST_P(OtherDrivers, ReplayWhatPoclRecorded) {
  NEEDS_DRIVER(GetParam());
  for (const char* name : {"sub_buffers",
                           "rectangles",
                           "maps",
                           "write_filled_late",
                           "write_from_pending_read",
                           "unmap_behind_user_event",
                           "blocked_until_another_thread_sets_event",
                           "user_event_never_set",
                           "out_of_order_queue",
                           "deprecated_calls",
                           "native_kernel",
                           "image_with_sampler",
                           "image_fill_copy_and_map",
                           "compile_and_link",
                           "own_binary",
                           "all_kernels_and_a_clone",
                           "argument_kinds",
                           "command_buffer",
                           "failed_calls",
                           "rebuilt_with_other_options"}) {
    ASSERT_EQ(record(program(name)).status(), 0) << name;
    const Result replayed = replay({"--device", driver(GetParam()), "--timeout", "60"});
    EXPECT_EQ(replayed["verdict"], "identical") << name << replayed;
  }
}

INSTANTIATE_TEST_SUITE_P(All, OtherDrivers, ::testing::Values("rusticl", "oclgrind", "pocl7", "intel"),
                         [](const auto& each) { return each.param; });

class RandomCalls : public EndToEnd, public ::testing::WithParamInterface<int> {};

TEST_P(RandomCalls, ReplayIdentically) {
  const Words command = program("random_calls", {std::to_string(GetParam())});
  const Result recorded = record(command);
  ASSERT_EQ(recorded.status(), 0) << recorded;
  EXPECT_EQ(recorded.out, run(command).out);
  const Result replayed = replay({"--timeout", "60"});
  EXPECT_EQ(replayed["verdict"], "identical") << replayed;
  EXPECT_EQ(replayed["readbacks.unverified"], "0");
  EXPECT_EQ(replayed["warnings.#"], "0") << replayed;
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomCalls, ::testing::Range(0, 24));

}  // namespace
}  // namespace clr::test
