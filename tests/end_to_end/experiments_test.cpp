// What decides a diagnosis: each experiment, the checks of a kernel, and nothing that is only text.

#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

/// INEXACT is true unless native_sqrt has been made to mean sqrt, so a faulty compiler can give only that one an error.
const std::string telling_native =
    "#define TEXT(x) #x\n#define VALUE(x) TEXT(x)\n#define INEXACT (sizeof VALUE(native_sqrt) != sizeof VALUE(sqrt))\n";

class Experiments : public Diagnosing {
 protected:
  void use_kernel(const std::string& source, int launches = 1, const std::string& options = "") {
    application_ = program("repeats_kernel", {source, std::to_string(launches), options});
  }
  /// Records and diagnoses it on a PoCL that compiles as `rule` says.
  Result diagnose(const std::string& rule, Environment changes = {}, const Words& options = {}) const {
    const Result recorded = record(application_, {}, faulty({{"FAULT_MISCOMPILE", rule}}));
    EXPECT_EQ(recorded.status(), 0) << recorded;
    changes["FAULT_MISCOMPILE"] = rule;
    return Diagnosing::diagnose(options, faulty(changes));
  }

  Words application_;
};

TEST_F(Experiments, RepeatingKeepsALaunchThatIsRightAloneFromBlamingTheCompiler) {
  use_kernel(kernel("out[i] = i + 10;"));
  write("builds", "");
  EXPECT_TRUE(
      concludes(diagnose("+ 10=>+ 20", {{"FAULT_ONCE", file("builds")}, {"CLREPLAY_SANDBOX_WRITE", file("builds")}}),
                "undetermined", "shows again in 0 of"));
}

TEST_F(Experiments, CheckingFindsTheDivisionByZeroBehindADifference) {
  use_kernel(kernel("out[i] = (i + 7u) / out[i];"));
  const Result result = diagnose("(i + 7u) / out[i]=>12345");
  EXPECT_TRUE(concludes(result, "undefined", "the output changes with the value that this gives"));
  EXPECT_EQ(result["findings.0.line"], "3");
  EXPECT_EQ(result.status(), 1);
}

TEST_F(Experiments, GuardZonesFindAnOverrunThatNothingElseCanCheck) {
  const Environment unchecked{{"OCLGRIND_BUILD_OPTIONS", "-no-such-option"}, {"CLREPLAY_LIBCLANG", "none"}};
  use_kernel(kernel("out[i] = as_uint(in[i + 1]) + 10;"));
  EXPECT_TRUE(
      concludes(diagnose("+ 10=>+ 20", unchecked), "out-of-bounds", "what the guard zones around its buffers hold"));
  use_kernel(kernel("out[i + 1] = i + 10;"));
  EXPECT_TRUE(concludes(diagnose("+ 10=>+ 20", unchecked), "out-of-bounds", "it changed the guard zone"));
}

TEST_F(Experiments, SortingExcusesTheOrderOfAtomics) {
  use_kernel(kernel("atomic_xchg(&out[i], i * 5);"));
  EXPECT_TRUE(concludes(diagnose("out[i]=>out[63 - i]"), "order", "sorted, the two results are equal"));
}

TEST_F(Experiments, FixingTheGroupSizeShowsThatAKernelDependsOnIt) {
  use_kernel(kernel("out[i] = get_local_size(0) + 100;"));
  EXPECT_TRUE(
      concludes(diagnose("get_local_size(0)=>3"), "undetermined", "its results change with the work-group size"));
}

TEST_F(Experiments, DroppingFastMathBlamesTheOption) {
  const std::string bias = "#ifdef __FAST_RELAXED_MATH__\n#define BIAS 0.0f\n#else\n#define BIAS 0\n#endif\n";
  use_kernel(kernel("((global float*)out)[i] = in[i] + BIAS;", bias), 1, "-cl-fast-relaxed-math");
  EXPECT_TRUE(concludes(diagnose("BIAS 0.0f=>BIAS 1.0f"), "fast-math", "without -cl-fast-relaxed-math the two agree"));
}

TEST_F(Experiments, RoundingAlikeExcusesAnApproximateFunction) {
  use_kernel(kernel("out[i] = 1000 * native_sqrt(4.0f * i * i) + 0.5f;", telling_native));
  EXPECT_TRUE(concludes(diagnose("+ 0.5f=>+ (INEXACT ? 9.5f : 0.5f)"), "rounding", "native_ ones the two agree"));
}

TEST_F(Experiments, NudgingInputsExcusesAnIllConditionedKernel) {
  use_kernel(kernel("out[i] = in[i] * 1e9f;"));
  EXPECT_TRUE(concludes(diagnose("1e9f=>1.0000002e9f"), "rounding", "changes its results about as much"));
  EXPECT_TRUE(concludes(diagnose("1e9f=>1.1e9f"), "compiler", "ruled out: sensitivity to rounding"));
}

TEST_F(Experiments, WrappingShowsThatTheOptimiserReliedOnNoOverflow) {
  use_kernel(kernel("int top = INT_MAX - (int)n;\nout[i] = top + 1 > top ? 100 : 200;"));
  EXPECT_TRUE(
      concludes(diagnose("", {{"OCL_ICD_VENDORS", driver("pocl")}}), "undetermined", "told that signed integers wrap"));
}

TEST_F(Experiments, TheOptimiserIsBlamedInSpiteOfAtomicsIfTurningItOffCures) {
  use_kernel(kernel("atomic_add(&out[i], i + 10);"));
  EXPECT_TRUE(concludes(diagnose("+ 10=>+ 200"), "compiler", "unoptimised, the suspect agrees"));
}

TEST_F(Experiments, VotingTellsWhenItIsTheReferenceThatIsWrong) {
  use_kernel(kernel("out[i] = i + 10;"));
  const Result result = diagnose("+ 10=>+ 20", {}, {"--device", "rusticl", "--reference", "pocl"});
  EXPECT_TRUE(concludes(result, "compiler", "agreeing with the suspect"));
  EXPECT_TRUE(has(result["findings.0.wrong_device"], "Portable"));
}

TEST_F(Experiments, DivisionByZeroIsUndefinedEvenWhereTheDevicesAgree) {
  write("divide.h", "#define RATIO(a, b) ((a) / (b))\nuint ratio(uint a, uint b) {\n  return RATIO(a, b);\n}\n");
  use_kernel(kernel("out[i] = ratio(i + 7u, out[i]);", "#include \"divide.h\"\n"), 1, "-I .");
  const Result result = diagnose("", {}, {"--reference", "pocl"});
  EXPECT_TRUE(concludes(result, "undefined", "divides an integer by zero"));
  EXPECT_EQ(result["findings.0.file"], file("divide.h"));
  EXPECT_EQ(result["findings.0.line"], "3");
}

TEST_F(Experiments, ReduceCallsTheSameDivisionUndefined) {
  use_kernel(kernel("out[i] = (i + 7u) / out[i] + 10;"));
  record(application_);
  const Result result = clreplay({"reduce", trace, "--json", "-o", "small.cltrace"},
                                 faulty({{"FAULT_MISCOMPILE", "(i + 7u) / out[i] + 10=>12345"}}));
  EXPECT_EQ(result["cause"], "undefined") << result;
  EXPECT_TRUE(has(result["symptom"], "integer division by zero"));
}

TEST_F(Experiments, ASignedOverflowKeepsTheCompilerFromBeingBlamed) {
  use_kernel(kernel("int large = INT_MAX - (int)n;\nout[i] = large * ((int)i + 2) ^ 10;"));
  EXPECT_TRUE(concludes(diagnose("^ 10=>^ 200"), "undetermined", "a signed integer overflows at line 4"));
}

TEST_F(Experiments, AQuotientThatIsThrownAwayIsNoFault) {
  use_kernel(kernel(
      "uint2 d = (uint2)(i, 2);\nuint2 q = select((uint2)100 / d, (uint2)0, d == 0);\nout[i] = q.x + q.y + 10;"));
  EXPECT_EQ(diagnose("")["findings.#"], "0");
  EXPECT_EQ(diagnose("+ 10=>+ 20")["findings.0.cause"], "compiler");
}

TEST_F(Experiments, CommentsAndNamesChangeNoVerdict) {
  use_kernel(kernel("uint half_way = i; /* the upper half of a float */\nout[i] = half_way + 10;"));
  EXPECT_EQ(diagnose("+ 10=>+ 11")["findings.0.cause"], "compiler");
  use_kernel(kernel("// not CLK_FILTER_LINEAR\nfloat half_x = in[i];\nout[i] = half_x * 100;"));
  const Result result = diagnose("* 100=>* 200");
  EXPECT_TRUE(concludes(result, "compiler", "it still differs with contraction off\""));
}

TEST_F(Experiments, AStoreIsAStoreWhateverItsVariableIsCalled) {
  use_kernel(kernel("local uint payload;\npayload = i;\nbarrier(CLK_LOCAL_MEM_FENCE);\nout[i] = payload;"));
  record(application_);
  const std::string text = clreplay({"diagnose", trace}).out;
  EXPECT_TRUE(text.starts_with("race")) << text;
  EXPECT_TRUE(has(text, "writes it"));
  EXPECT_FALSE(contains(text, "reads it")) << text;
}

TEST_F(Experiments, AMiscompileAfterManyHarmlessDifferencesIsFound) {
  use_kernel(kernel("out[i] = 1000 * native_sqrt(4.0f * i * i) + 0.5f;", telling_native), 8);
  const Result result = diagnose("+ 0.5f=>+ (INEXACT || n == 5 ? 9.5f : 0.5f)");
  EXPECT_EQ(result["findings.0.cause"], "compiler") << result;
  EXPECT_EQ(result["findings.0.launch"], "6");
  EXPECT_EQ(result["findings.1.cause"], "rounding");
  EXPECT_TRUE(has(result.err, "kernel k also differs in 2 later launches that were not examined"));
}

}  // namespace
}  // namespace clr::test
