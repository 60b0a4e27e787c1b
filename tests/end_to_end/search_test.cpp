// How a diagnosis spends its time on a large trace, where it can be aimed, and what it says that it has covered.

#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

class Search : public Diagnosing {
 protected:
  void only_simulator_beside_pocl() { environment["OCL_ICD_VENDORS"] = driver("pocl"); }
};

TEST_F(Search, TheSimulatorRunsOnlyTheWrongGroupOfALargeLaunch) {
  only_simulator_beside_pocl();
  write("kernel.cl",
        "kernel void k(global uint* out, global uint* data, global uint* more) {\n"
        "  out[get_global_id(0)] = get_group_id(0) * 3 + get_num_groups(0) + get_global_size(0) + 10;\n}\n");
  record(program("kernel_file", {file("kernel.cl"), "1048576", "64", "0"}));
  const Result sound = diagnose();
  EXPECT_EQ(sound.status(), 0) << sound;
  EXPECT_EQ(sound["launches_sliced"], "1");
  EXPECT_EQ(sound["kernels_checked"], "1");
  const Environment faults = miscompiling("+ 10=>+ 10 + (get_global_id(0) == 640007)");
  EXPECT_TRUE(concludes(diagnose({}, faults), "compiler", "work-group 10000 alone"));
}

TEST_F(Search, ALaunchThatTheSampleMissesIsFoundByScreening) {
  only_simulator_beside_pocl();
  record({built("kernels/long_search"), "512"});
  const Result sound = diagnose({"--budget", "200"});
  EXPECT_EQ(sound.status(), 0) << sound;
  EXPECT_LT(std::stoi(sound["launches_compared"]), 256);
  EXPECT_EQ(std::stoi(sound["launches_compared"]) + std::stoi(sound["launches_screened"]), 512);
  // The recording is wrong too, so that no read-back leads to the launch.
  const Environment faults = miscompiling("0xffffffffu=>333u");
  record({built("kernels/long_search"), "512"}, {}, faults);
  const Result result = diagnose({"--budget", "200"}, faults);
  EXPECT_EQ(result["findings.0.cause"], "compiler") << result;
  EXPECT_EQ(result["findings.0.launch"], "334");
}

TEST_F(Search, CanBeAimedAtLaunchesOrAKernel) {
  const Environment faults = miscompiling(">> 7=>>> 6");
  record({built("kernels/fault_case"), "miscompiled"});
  const Result elsewhere = diagnose({"--launch", "1-29"}, faults);
  EXPECT_EQ(elsewhere.status(), 0) << elsewhere;
  EXPECT_EQ(elsewhere["launches_compared"], "29");
  for (const Words& aim : {Words{"--launch", "30"}, Words{"--kernel", "scramble"}}) {
    const Result result = diagnose(aim, faults);
    EXPECT_EQ(result["findings.0.launch"], "30") << result;
    EXPECT_EQ(result["kernels"], "1");
  }
  for (const Words& aim : {Words{"--launch", "61"}, Words{"--kernel", "absent"}}) {
    const Result result = diagnose(aim);
    EXPECT_EQ(result.status(), 2);
    EXPECT_TRUE(has(result.err, aim[1]));
  }
}

TEST_F(Search, ASuppressedFaultIsCountedAndNotReported) {
  record(program("repeats_kernel", {kernel("out[0] = i;"), "1", ""}));
  write("known.txt", "race k\r\n");
  const Result result = diagnose({"--suppress", "known.txt"});
  EXPECT_EQ(result.status(), 0) << result;
  EXPECT_EQ(result["suppressed"], "1");
  write("known.txt", "race another_kernel\n");
  EXPECT_EQ(diagnose({"--suppress", "known.txt"}).status(), 1);
}

TEST_F(Search, ComparingNothingIsNoCleanBill) {
  only_simulator_beside_pocl();
  record(program("given_source", {"does not build"}));
  const Result empty = diagnose();
  EXPECT_EQ(empty.status(), 2) << empty;

  Environment elsewhere = faulty({{"FAULT_NEEDS_FILE", file("absent")}, {"OCLGRIND_BUILD_OPTIONS", "-no-such-option"}});
  record(program("repeats_kernel", {kernel("out[i] = i;"), "1", ""}), {},
         {{"OCL_ICD_VENDORS", driver("rusticl")}, {"SAMPLE_PLATFORM", "rusticl"}});
  const Result unbuilt = diagnose({}, elsewhere);
  EXPECT_TRUE(has(unbuilt.err, "no device here builds"));
  EXPECT_EQ(unbuilt.status(), 2) << unbuilt;
}

}  // namespace
}  // namespace clr::test
