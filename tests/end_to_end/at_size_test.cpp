// What changes in a replay when launches are many, or transfers are huge.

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

}  // namespace
}  // namespace clr::test
