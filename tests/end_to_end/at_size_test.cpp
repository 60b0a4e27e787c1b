// What changes when launches are many, transfers are huge, or memory runs out.

#include "tests/support/harness.hpp"

namespace clr::test {
namespace {

class AtSize : public EndToEnd {};

TEST_F(AtSize, HangAmongLaunchesWithoutEventsIsBlamedOnItsOwnLaunch) {
  ASSERT_EQ(record(program("one_launch_of_many_may_stall", {"2345"})).status(), 0);
  const Result sound = replay();
  EXPECT_EQ(sound["verdict"], "identical") << sound;
  EXPECT_EQ(sound["readbacks.compared"], "5");
  const Result stalled = clreplay({trace, "--flags", "-DSTALLS", "--timeout", "3"});
  EXPECT_TRUE(stalled.out.starts_with("hung")) << stalled;
  EXPECT_TRUE(has(stalled.out, "launch 2345"));
}

TEST_F(AtSize, HugeTransfersGiveTheSameResultsInPieces) {
  ASSERT_EQ(record(program("huge_transfers")).status(), 0);
  const Result same = replay();
  EXPECT_EQ(same["verdict"], "identical") << same;
  EXPECT_EQ(same["readbacks.compared"], "2");
  const Result changed = replay({"--flags", "-DSALT=2"});
  EXPECT_EQ(changed["readbacks.different"], "1") << changed;
  EXPECT_EQ(changed["first.offset"], "0");
}

TEST_F(AtSize, ApplicationCarriesOnWhereverTheRecorderRunsOutOfMemory) {
  for (const char* name : {"maps", "host_pointer_stored_to_bare"}) {
    const Result plain = run(program(name));
    int stops = 0;
    for (int first = 2; first < 100'000; first += first / 3 + 1, ++stops) {
      const Result starved = run(program(name), {{"OPENCL_LAYERS", built("lib/libclrecord.so")},
                                                 {"LD_PRELOAD", built("tests/libscarce_memory.so")},
                                                 {"FAULT_NO_MEMORY_FROM", std::to_string(first)}});
      ASSERT_EQ(starved.status(), 0) << name << " from allocation " << first << starved;
      ASSERT_EQ(starved.out, plain.out) << name << " from allocation " << first;
      if (!contains(starved.err, "out of memory; recording has stopped")) break;
    }
    EXPECT_GT(stops, 10) << name;
  }
}

}  // namespace
}  // namespace clr::test
