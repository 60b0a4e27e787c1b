// The steps of one work-item, on one device.

#include "tests/support/stepping.hpp"

namespace clr::test {
namespace {

class Step : public SteppingTest {};

const std::string every_kind_of_value = R"(typedef struct { int whole; float2 pair; } record;
#define TWICE(x) ((x) + (x))
uint halved(uint value) { return value / 2; }
kernel void k(global uint* out) {
  local uint tile[16];
  uint i = get_global_id(0);
  float4 lanes = (float4)(0.5f, i, -2, 8);
  lanes.zw += 1;
  record made = {i, lanes.xy};
  record kept = made;
  global uint* own = out + i;
  tile[i % 16] = TWICE(i);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i > 40) kept.whole = halved(i);
  *own = kept.whole++ + tile[0];
}
)";

TEST_F(Step, ShowsEveryKindOfValueWithItsLine) {
  record_buffer(every_kind_of_value);
  const Words expected{"6: i = get_global_id(0) is 50",
                       "7: lanes = (float4)(0.5f, i, -2, 8) is (0.5, 50, -2, 8)",
                       "8: lanes.zw += 1 is (-1, 9)",
                       "9: i is 50",
                       "9: lanes.xy is (0.5, 50)",
                       "10: kept = made is {.whole = 50, .pair.x = 0.5, .pair.y = 50}",
                       "11: own = out + i is out + 200 bytes",
                       "12: tile[i % 16] = ((i) + (i)) is 100 at tile + 8 bytes",
                       "13: barrier",
                       "14: i > 40 is true",
                       "14: i is 50",
                       "3: return value / 2 is 25",
                       "14: halved(i) is 25",
                       "14: kept.whole = halved(i) is 25",
                       "15: kept.whole++ is 26",
                       "15: *own = kept.whole++ + tile[0] is 121 at out + 200 bytes"};
  for (const char* name : {"pocl", "rusticl", "oclgrind"}) {
    const Result result = step({"--item", "50", "--device", name});
    EXPECT_EQ(result.status(), 0) << result;
    EXPECT_EQ(steps_of(result), expected) << name;
    EXPECT_EQ(result["item.0"], "50");
    EXPECT_EQ(result["first.line"], "(absent)");
    EXPECT_EQ(result["warnings.#"], "0") << result;
  }
}

TEST_F(Step, LinesAndNamesNarrowIt) {
  record_buffer(every_kind_of_value);
  EXPECT_EQ(steps_of(step({"--item", "1", "--line", "8"})), Words{"8: lanes.zw += 1 is (-1, 9)"});
  EXPECT_EQ(steps_of(step({"--item", "41", "--watch", "whole"})),
            (Words{"14: kept.whole = halved(i) is 20", "15: kept.whole++ is 21"}));
  EXPECT_TRUE(has(step({"--watch", "nothing"}).err, "no statement of kernel k, or of a function that it calls"));
}

TEST_F(Step, FoldsALoopThatNoLogCouldHold) {
  record_buffer(R"(kernel void k(global uint* out) {
  uint sum = 0;
  for (uint turn = 0; turn < (get_global_id(0) == 0 ? 5000000 : 3); ++turn)
    sum += 2;
  out[get_global_id(0)] = sum;
})");
  const Result result = step({"--device", "pocl"});
  const Words steps = steps_of(result);
  ASSERT_FALSE(steps.empty()) << result;
  EXPECT_LT(steps.size(), 100U);
  EXPECT_EQ(result["steps_taken"], "15000004");
  for (const char* sum : {"2", "4", "9999998", "10000000"})
    EXPECT_EQ(std::ranges::count(steps, formatted("4: sum += 2 is {}", sum)), 1) << sum;
  EXPECT_EQ(steps.back(), "5: out[get_global_id(0)] = sum is 10000000 at out + 0 bytes");
}

TEST_F(Step, NamesTheUsersOwnFilesHoweverTheyAreSaved) {
  write("mix.h", "\xEF\xBB\xBF// A header.\r\nuint mixed(uint value) {\r\n  return value ^ 5;\r\n}\r\n");
  record_buffer(
      "#include \"mix.h\"\r\nkernel void k(global uint* out) {\r\n  out[get_global_id(0)] = mixed(1);\r\n}\r\n");
  Result result = step();
  EXPECT_TRUE(result["steps.1.file"].ends_with("mix.h")) << result;
  EXPECT_EQ(steps_of(result).at(1), "3: return value ^ 5 is 4");
  EXPECT_EQ(result["steps.2.file"], "null");
  EXPECT_EQ(result["steps.2.line"], "3");

  ASSERT_EQ(record(program("compile_and_link")).status(), 0);
  result = step();
  EXPECT_TRUE(has(joined(steps_of(result), "\n"), "2: return value * 5 + ")) << result;
}

TEST_F(Step, RefusesWhatDoesNotExist) {
  record_buffer("kernel void k(global uint* out) { out[get_global_id(0)] = 1; }");
  const auto refusal = [&](const Words& options) {
    const Result result = clreplay(Words{"step", trace} + options);
    EXPECT_EQ(result.status(), 2) << result;
    return result.err;
  };
  EXPECT_TRUE(has(refusal({}), "step needs --launch N"));
  for (const char* launch : {"0", "2"}) EXPECT_TRUE(has(refusal({"--launch", launch}), "the trace has 1 launch"));
  for (const char* item : {"64", "3,1"})
    EXPECT_TRUE(has(refusal({"--launch", "1", "--item", item}), "no such work-item; its global ids go from 0 to 63"));
  for (const char* item : {"x", "-1", "1,", "1,0,0,0"})
    EXPECT_TRUE(has(refusal({"--launch", "1", "--item", item}), "give a global id such as 7")) << item;

  ASSERT_EQ(run(program("cached_binary", {file("cache")}), {{"SAMPLE_PLATFORM", "Portable"}}).status(), 0);
  ASSERT_EQ(record(program("cached_binary", {file("cache")}), {}, {{"SAMPLE_PLATFORM", "Portable"}}).status(), 0);
  EXPECT_TRUE(has(refusal({"--launch", "1"}), "only in compiled form, and stepping needs its source"));
}

}  // namespace
}  // namespace clr::test
