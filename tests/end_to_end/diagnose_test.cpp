#include <set>

#include "tests/support/diagnosing.hpp"
#include "trace/step_reader.hpp"
#include "trace/writer.hpp"

namespace clr::test {
namespace {

struct Case {
  std::string name;
  std::string cause;
  std::string kernel;
  std::string faulty_file;  ///< The one in kernels/cases whose line is marked as the fault, if there is such a line.
  Environment faults;
  std::string stepped_line = "null";  ///< Where no line is marked.
  int launch = 30;
};

Environment miscompile(const std::string& rule) { return {{"FAULT_MISCOMPILE", rule}}; }

const std::vector<Case> cases{
    {"missing_barrier", "race", "reverse_tiles", "reverse_tiles.cl"},
    {"divergent_barrier", "barrier-divergence", "share_first", "share_first.cl"},
    {"uninitialized_variable", "uninitialized", "classify", "classify.cl"},
    {"uninitialized_buffer", "uninitialized", "add_to_totals", "add_to_totals.cl"},
    {"out_of_bounds", "out-of-bounds", "differences", "neighbours.h"},
    {"unordered_queues", "host-sync", "scramble"},
    {"unknown_group_size", "undetermined", "group_offsets", "", miscompile("get_num_groups(0)=>3")},
    {"fast_math", "fast-math", "small_change", "", {}, "6"},
    {"rounding", "rounding", "scale", "", miscompile("0.5f=>0.50000006f"), "3"},
    {"atomic_order", "order", "collect", "", miscompile("data[get_global_id(0)]=>data[1023 - get_global_id(0)]")},
    {"miscompiled", "compiler", "scramble", "", miscompile(">> 7=>>> 6"), "3"},
    {"overtaken", "runtime", "scramble", "", {{"FAULT_OVERTAKE", "scramble"}}},
    {"dropped_state", "compiler", "absorb", "", miscompile("state[i] = hash;=>"), "5"},
    {"barrier_across_groups", "race", "count_matches", "count_matches.cl"},
    {"cipher_search", "race", "score_keys", "score_keys.cl"},
    {"lost_borrow", "compiler", "subtract_wide", "", miscompile("+ carry=>- carry"), "7"},
    {"stereo_sampler", "compiler", "match_rows", "", miscompile("(shift, 0)=>(1, 0)"), "6"}};

std::ostream& operator<<(std::ostream& stream, const Case& each) { return stream << each.name; }

std::string marked_line(const std::string& name) {
  const std::string source = read_whole_file(built("kernels/cases/" + name)).value_or("");
  const std::string before = source.substr(0, source.find("// the fault"));
  return std::to_string(std::count(before.begin(), before.end(), '\n') + 1);
}

class Diagnose : public Diagnosing {
 protected:
  static Words sample(const std::string& name) { return {built("kernels/fault_case"), name}; }
  static std::set<std::string> causes(const Result& result) {
    std::set<std::string> all;
    for (int index = 0; result.json.contains(formatted("findings.{}.cause", index)); ++index)
      all.insert(result[formatted("findings.{}.cause", index)]);
    return all;
  }
};

class Cases : public Diagnose, public ::testing::WithParamInterface<Case> {};

TEST_P(Cases, GetTheirCauseLaunchAndLine) {
  const Case& each = GetParam();
  const Environment faults = each.faults.empty() ? Environment() : faulty(each.faults);
  ASSERT_EQ(record(sample(each.name), {}, faults).status(), 0);
  const Result result = diagnose({}, faults);
  EXPECT_EQ(result["findings.0.cause"], each.cause) << result;
  EXPECT_EQ(result["findings.0.launch"], std::to_string(each.launch));
  EXPECT_EQ(result["findings.0.kernel"], each.kernel);
  EXPECT_EQ(result["findings.0.line"], each.faulty_file.empty() ? each.stepped_line : marked_line(each.faulty_file));
  EXPECT_EQ(result["findings.0.file"],
            each.faulty_file.ends_with(".h") ? built("kernels/cases/" + each.faulty_file) : "null");
  EXPECT_EQ(result.status(), each.cause == "rounding" || each.cause == "order" ? 0 : 1);
  if (each.name != "cipher_search") {
    EXPECT_EQ(result["findings.#"], "1") << result;
  }
}

TEST_P(Cases, HaveATwinWithNoFinding) {
  ASSERT_EQ(record(sample(GetParam().name) + Words{"fixed"}).status(), 0);
  const Result result = diagnose();
  EXPECT_EQ(result["findings.#"], "0") << result;
  EXPECT_EQ(result.status(), 0);
  EXPECT_EQ(result["kernels_checked"], result["kernels"]) << result;
}

INSTANTIATE_TEST_SUITE_P(All, Cases, ::testing::ValuesIn(cases), ::testing::PrintToStringParamName());

TEST_F(Diagnose, ReportsARaceAMiscompileAndABareStoreTogether) {
  const Environment faults = miscompiling(">> 29]=>>> 30]");
  record(sample("cipher_search"), {}, faults);
  const Result result = diagnose({}, faults);
  EXPECT_EQ(causes(result), (std::set<std::string>{"race", "compiler", "host-sync"})) << result;
}

TEST_F(Diagnose, SignedOverflowIsNotTheCompilersFault) {
  record(sample("signed_overflow"));
  const Result result = diagnose({}, {{"OCL_ICD_VENDORS", driver("pocl")}});
  EXPECT_EQ(result["findings.0.cause"], "undetermined") << result;
  EXPECT_TRUE(has(result["findings.0.verdict"], "overflows a signed integer"));
}

TEST_F(Diagnose, HangThatOnlyTheSuspectHasIsTheCompilers) {
  record(sample("miscompiled"));
  const Environment faults = miscompiling("data[i] ^= data[i] >> 7;=>while (((volatile global uint*)data)[i] != 1) {}");
  const Result result = diagnose({"--timeout", "10"}, faults);
  EXPECT_EQ(result["findings.0.cause"], "compiler") << result;
  EXPECT_EQ(result["findings.0.launch"], "30");
  EXPECT_TRUE(has(result["findings.0.verdict"], "hangs"));
}

TEST_F(Diagnose, SaysWhichSideIsWrong) {
  const Environment faults = miscompiling(">> 7=>>> 6");
  record(sample("miscompiled"));
  const Result chosen = diagnose({"--device", "rusticl", "--reference", "pocl"}, faults);
  EXPECT_EQ(chosen["findings.0.cause"], "compiler") << chosen;
  EXPECT_TRUE(has(chosen["findings.0.wrong_device"], "Portable"));
  const Result by_default = diagnose({"--device", "rusticl"}, faults);
  EXPECT_EQ(by_default["findings.#"], "0") << by_default;
  EXPECT_TRUE(has(by_default.err, "side with the suspect"));
}

TEST_F(Diagnose, AbsentDeviceIsNarrowedByWhatWasRecorded) {
  Environment faults = miscompiling(">> 7=>>> 6");
  faults["FAULT_PLATFORM"] = faults["SAMPLE_PLATFORM"] = "rusticl";
  const Environment without_it{{"OCL_ICD_VENDORS", driver("pocl")}};
  record(sample("miscompiled"), {}, faults);
  const Result vague = diagnose({}, without_it);
  EXPECT_EQ(vague["findings.0.cause"], "undetermined") << vague;
  EXPECT_TRUE(has(vague["findings.0.verdict"], "from launch 1 to launch 60"));
  record(sample("miscompiled"), {"--every-launch"}, faults);
  const Result exact = diagnose({}, without_it);
  EXPECT_EQ(exact["findings.#"], "1") << exact;
  EXPECT_EQ(exact["findings.0.cause"], "compiler");
  EXPECT_EQ(exact["findings.0.launch"], "30");
}

TEST_F(Diagnose, BlamesNoLaunchForWhatAGapInTheTraceCouldHaveWritten) {
  Environment faults = miscompiling("= 1;=>= 2;");
  faults["FAULT_PLATFORM"] = faults["SAMPLE_PLATFORM"] = "rusticl";
  record(
      program("fills_buffer",
              {"kernel void k(global uint* out) { out[get_global_id(0)] += 1; out[get_global_id(0)] *= 3; }", "256"}),
      {}, faults);
  const Environment without_it{{"OCL_ICD_VENDORS", driver("pocl")}};
  ASSERT_EQ(diagnose({}, without_it)["findings.0.cause"], "compiler");
  {
    const TraceFile whole(file(trace));
    Writer writer(File::claim(file(trace = "gap.cltrace")).value());
    StepReader reader(whole);
    Id buffer = 0;
    CommandNumber commands = 0;
    for (Step step; reader.next(step);) {
      if (const auto* made = step.as<CreateBuffer>()) buffer = made->id;
      if (step.as<Launch>() != nullptr)
        commands = writer.append(Command(UnsupportedCall{"clEnqueueUnknown", {buffer}}));
      step.number = ++commands;
      for (const Record& each : records_of(step)) writer.append(each);
    }
    for (const Device& device : reader.facts().devices) writer.append(device);
    writer.seal(Ending::complete);
  }
  const Result result = diagnose({}, without_it);
  EXPECT_EQ(result["findings.#"], "0") << result;
  EXPECT_TRUE(has(result.err, "proves nothing"));
}

TEST_F(Diagnose, AtomicsInAnotherKernelDoNotExcuseValuesInTheWrongOrder) {
  record(program("fills_buffer", {"kernel void count(global uint* n) { atomic_inc(n); } kernel void k(global uint* "
                                  "out) { out[get_global_id(0)] = get_global_id(0); }",
                                  "256"}));
  EXPECT_EQ(diagnose({}, miscompiling("out[get=>out[63 - get"))["findings.0.cause"], "compiler");
}

TEST_F(Diagnose, FindsOneBadLaunchInALongTrace) {
  const Environment faults = miscompiling("0xffffffffu=>1234u");
  record({built("kernels/long_search"), "2048"});
  const Result result = diagnose({}, faults);
  EXPECT_EQ(result["findings.0.cause"], "compiler") << result;
  EXPECT_EQ(result["findings.0.launch"], "1235");
  const Result hurried = diagnose({"--budget", "0.01"}, faults);
  EXPECT_EQ(hurried["complete"], "false");
  EXPECT_EQ(hurried.status(), 2);
}

TEST_F(Diagnose, RealCompilerBugs) {
  struct Bug {
    const char* name;
    const char* driver;
    const char* right_digest;
    bool cured_unoptimised;
    const char* line;
  };
  for (const Bug& bug : {Bug{"pocl-optimizer", "pocl", "6de6fa9c\n", true, "27"},
                         Bug{"pocl-regression", "pocl7", "1a1f570a\n", true, "55"},
                         Bug{"rusticl-wrong-value", "rusticl", "becc1490\n", false, "58"},
                         Bug{"rusticl-crash", "rusticl", "41573ec0\n", false, "null"}}) {
    const Environment there{{"OCL_ICD_VENDORS", driver(bug.driver)}, {"SAMPLE_PLATFORM", std::nullopt}};
    if (driver(bug.driver).empty()) continue;
    if (record({built("kernels/miscompile"), bug.name}, {}, there).out == bug.right_digest) {
      skip_part(formatted("this {} does not have the bug {}", bug.driver, bug.name));
      continue;
    }
    const Result result = diagnose({"--device", driver(bug.driver)});
    EXPECT_EQ(result["findings.0.cause"], "compiler") << bug.name << result;
    EXPECT_EQ(contains(result["findings.0.advice"], "-cl-opt-disable"), bug.cured_unoptimised) << bug.name;
    EXPECT_EQ(result["findings.0.line"], bug.line) << bug.name;
  }
}

TEST_F(Diagnose, TextLeadsWithTheVerdictAndPointsAtTheLine) {
  record(sample("missing_barrier"));
  const std::string text = clreplay({"diagnose", trace}).out;
  EXPECT_TRUE(text.starts_with("race: Kernel reverse_tiles is at fault")) << text;
  EXPECT_TRUE(has(text, "4 |     tile[lane] = data[get_global_id(0)];  // the fault\n        |     ^ work-item"));
  EXPECT_TRUE(has(text, "What to do: Put barrier(CLK_LOCAL_MEM_FENCE)"));
}

TEST_F(Diagnose, TrimmedLaunchesKeepTheFault) {
  const Environment faults = miscompiling("(shift, 0)=>(1, 0)");
  record(sample("stereo_sampler"));
  const Result cut = clreplay({"trim", trace, "--launch", "30", "-o", "one.cltrace"});
  EXPECT_EQ(cut.status(), 0) << cut;
  EXPECT_TRUE(has(cut.out, "it is identical"));
  EXPECT_EQ(info("one.cltrace")["launches"], "1");
  EXPECT_EQ(info("one.cltrace")["builds"], "1");
  EXPECT_EQ(clreplay({"one.cltrace", "--json"}, faults)["verdict"], "different");
  EXPECT_EQ(clreplay({"trim", trace, "--launch", "28-33", "-o", "six.cltrace", "--json"})["verdict"], "identical");
  EXPECT_EQ(info("six.cltrace")["launches"], "6");
  for (const char* range : {"0", "61", "5-4", "x"})
    EXPECT_EQ(clreplay({"trim", trace, "--launch", range, "-o", "no.cltrace"}).status(), 2) << range;
}

TEST_F(Diagnose, SoundProgramsOfEveryKindRaiseNoAlarm) {
  environment["OCL_ICD_VENDORS"] = driver("pocl");
  for (const char* name : {"sub_buffers", "rectangles", "maps", "write_from_pending_read", "out_of_order_queue",
                           "read_enqueued_before_its_writer", "native_kernel", "image_on_buffer", "fine_grained_svm",
                           "compile_and_link", "own_binary", "two_contexts"}) {
    record(program(name));
    const Result result = diagnose();
    EXPECT_EQ(result["findings.#"], "0") << name << result;
  }
  record(program("random_calls", {"2"}));
  EXPECT_EQ(diagnose()["findings.#"], "0");
}

}  // namespace
}  // namespace clr::test
