// What is compared as what.

#include "tests/support/diagnosing.hpp"
#include "tests/support/forged.hpp"
#include "trace/opencl.hpp"

namespace clr::test {
namespace {

using ComparedValues = Diagnosing;

TEST_F(ComparedValues, ATypedefFollowsTheMacrosOfItsDevice) {
  const std::string source =
      "#ifdef cl_khr_fp64\ntypedef double real;\n#else\ntypedef float real;\n#endif\n#ifndef STEP\n#define STEP "
      "0\n#endif\n"
      "kernel void k(global real* out) { int i = get_global_id(0); out[i] = i % 2 ? 1 : 1 + STEP; }";
  ASSERT_EQ(record(program("fills_buffer", {source, "512"}), {}, {{"SAMPLE_PLATFORM", "rusticl"}}).status(), 0);
  const Result wrong = replay({"--flags", "-DSTEP=1"});
  EXPECT_EQ(wrong["first.type"], "float") << wrong;
  EXPECT_EQ(wrong["first.actual"], "2") << wrong;
  const Result rounded = replay({"--flags", "-DSTEP=2e-7f"});
  EXPECT_EQ(rounded["verdict"], "close") << rounded;
  EXPECT_TRUE(has(replay({"--device", "pocl"}).err, "holds float on the expected side and double on the actual one"));
}

/// No driver here has these formats, so the traces only hold what two others could have read back.
TEST_F(ComparedValues, TheUndefinedBitsOfPixelsAreIgnored) {
  const auto verdict = [&](ImageFormat format, const Bytes& expected, const Bytes& actual, const Words& options = {}) {
    for (const auto& [name, pixel] : {std::pair{"a.cltrace", expected}, {"b.cltrace", actual}}) {
      ForgedTrace forged(file(name));
      const auto size = static_cast<uint32_t>(pixel.size());
      const CreateImage image{forged.buffer, forged.context, CL_MEM_COPY_HOST_PTR, CL_MEM_OBJECT_IMAGE2D, format,
                              size,          {1, 1, 1}};
      forged.add(Payload{forged.add(image), PayloadRole::upload, Blob::holding(Bytes(size))});
      forged.add_build("kernel void k(write_only image2d_t out) {}");
      forged.add(CreateKernel{forged.kernel, forged.first_program, "k"});
      forged.add(SetArg{forged.kernel, 0, ArgKind::object, forged.buffer});
      forged.add(Launch{{forged.queue}, forged.kernel, 1, {}, {1, 1, 1}});
      forged.add(Payload{forged.add(Read{{forged.queue}, {forged.buffer}, {{1, 1, 1}}}), PayloadRole::readback,
                         Blob::holding(pixel)});
    }
    return clreplay(Words{"diff", "a.cltrace", "b.cltrace", "--json"} + options)["verdict"];
  };
  const ImageFormat short_555{CL_RGB, CL_UNORM_SHORT_555};
  EXPECT_EQ(verdict(short_555, {1, 0}, {1, 0x80}, {"--exact"}), "identical");
  EXPECT_EQ(verdict(short_555, {1, 0}, {1, 0x04}), "close");
  EXPECT_EQ(verdict(short_555, {1, 0}, {1, 0x04}, {"--exact"}), "different");
  EXPECT_EQ(verdict(short_555, {0x1f, 0}, {0x20, 0}), "different");
  EXPECT_EQ(verdict({CL_RGB, CL_UNORM_SHORT_565}, {1, 0}, {1, 0x80}), "different");
  EXPECT_EQ(verdict({CL_RGB, CL_UNORM_INT_101010}, {1, 2, 3, 0}, {1, 2, 3, 0xc0}), "identical");
  EXPECT_EQ(verdict({CL_RGB, CL_UNORM_INT_101010}, {1, 2, 3, 0}, {1, 2, 3, 0x20}), "different");
  EXPECT_EQ(verdict({CL_RGBA, CL_UNORM_INT_101010_2}, {1, 2, 3, 0}, {1, 2, 3, 0xc0}), "different");
  EXPECT_EQ(verdict({CL_sRGBx, CL_UNORM_INT8}, {1, 2, 3, 0}, {1, 2, 3, 255}), "identical");
  EXPECT_EQ(verdict({CL_sRGBx, CL_UNORM_INT8}, {1, 2, 3, 0}, {1, 2, 9, 0}), "different");
}

TEST_F(ComparedValues, AReducedTraceKeepsTheOptionsThatItWasReducedWith) {
  const std::string source = "kernel void k(global uint* out) { out[get_global_id(0)] = as_uint(1.25f); }";
  ASSERT_EQ(record(program("fills_buffer", {source, "256"})).status(), 0);
  environment.merge(miscompiling("1.25f=>1.2500005f"));
  // Without libclang the source is left as it is, which takes less time.
  const Result reduced = clreplay({"reduce", trace, "-o", "bug.cltrace", "--type", "float", "--ulp", "2"},
                                  {{"CLREPLAY_LIBCLANG", "none"}});
  ASSERT_EQ(reduced.status(), 0) << reduced;
  trace = "bug.cltrace";
  const Result kept = replay();
  EXPECT_EQ(kept["verdict"], "different") << kept;
  EXPECT_EQ(kept["first.type"], "float") << kept;
  EXPECT_TRUE(has(kept.err, "compared with --ulp 2 --type float"));
  EXPECT_EQ(replay({"--ulp", "8"})["verdict"], "close");
  EXPECT_EQ(clreplay({"check", trace}).status(), 1);
  ASSERT_EQ(clreplay({"export", trace, "-o", "out"}).status(), 0);
  EXPECT_TRUE(has(*read_whole_file(file("out/repro.c")), ".ulp = 2"));
}

TEST_F(ComparedValues, IntegersAndOutliersHaveBoundsOfTheirOwn) {
  ASSERT_EQ(record(program("fills_buffer",
                           {"kernel void k(global char* out) { int i = get_global_id(0); out[i] = i - 32; }", "64"}))
                .status(),
            0);
  const Environment fault = miscompiling("i - 32;=>i == 9 ? 99 : i - 31;");
  const Result ignored = replay({"--abs", "1"}, fault);
  EXPECT_EQ(ignored["first.values_different"], "64") << ignored;
  EXPECT_TRUE(has(ignored.err, "--abs applied to nothing"));
  EXPECT_EQ(replay({"--int-abs", "1", "--outliers", "0.015"}, fault)["first.values_different"], "1");
  const Result allowed = replay({"--int-abs", "1", "--outliers", "0.016"}, fault);
  EXPECT_EQ(allowed["verdict"], "close") << allowed;
  EXPECT_EQ(allowed["outliers"], "1");
  for (const auto& [fraction, status] : {std::pair{"0.015", 1}, {"0.016", 0}}) {
    write("t.toml", formatted("tolerance = {{ int_abs = 1, outliers = {} }}\n", fraction));
    EXPECT_EQ(clreplay({"check", trace}, fault).status(), status);
    ASSERT_EQ(clreplay({"export", trace, "-o", fraction, "--int-abs", "1", "--outliers", fraction}).status(), 0);
    const Result repro = run({"sh", "-c", "cd $0 && cc repro.c -lOpenCL -o repro && ./repro", fraction}, fault);
    EXPECT_EQ(repro.status(), status) << repro;
  }
}

TEST_F(ComparedValues, AnUploadAfterADifferenceIsNoResultThatAgrees) {
  {
    ForgedTrace forged(file(trace));
    forged.add_build("kernel void k(global uchar* out) { out[0] = 1; }");
    forged.add_launch(Bytes(16));
    const Blob reply = Blob::holding(Bytes(16, 7));
    forged.add(
        Payload{forged.add(Write{{forged.queue}, {forged.buffer}, Shape::linear(16)}), PayloadRole::upload, reply});
    forged.add(
        Payload{forged.add(Read{{forged.queue}, {forged.buffer}, Shape::linear(16)}), PayloadRole::readback, reply});
  }
  const Result result = replay();
  EXPECT_EQ(result["readbacks.compared"], "1") << result;
  EXPECT_TRUE(has(result["why_unverified.0.reason"], "only returns what the host uploaded"));
  EXPECT_TRUE(has(result.err, "later results need not be what the application would get"));
}

/// Its kernel is launched twice with four work-items, and nothing is read back.
class PrintedText : public Diagnosing {
 protected:
  void forge(const std::string& body) const {
    ForgedTrace forged(file(trace));
    forged.add_build("#ifndef X\n#define X 0\n#endif\nkernel void k(int n) { int i = get_global_id(0); " + body + " }");
    forged.add(CreateKernel{forged.kernel, forged.first_program, "k"});
    for (const uint8_t number : Bytes{0, 1}) {
      forged.add(SetArg{forged.kernel, 0, ArgKind::value, 0, 0, {number, 0, 0, 0}});
      forged.add(Launch{{forged.queue}, forged.kernel, 1, {}, {4, 1, 1}});
    }
  }
  Result with(const std::string& value, const Words& options = {}) const {
    return replay(Words{"--device", "pocl", "--reference", "pocl", "--flags", "-DX=" + value} + options);
  }
};

TEST_F(PrintedText, IsComparedAsTheLinesOfEachLaunch) {
  forge(R"(printf("%d of %d\n", X == 1 ? 3 - i : X == 3 ? i | 1 : i, X == 2 ? 1 - n : n);)");
  const Result alone = replay();
  EXPECT_EQ(alone["verdict"], "unverified") << alone;
  EXPECT_TRUE(has(alone["printed.reason"], "--reference"));
  const Result reordered = with("1", {"--save", "same.cltrace"});
  EXPECT_EQ(reordered["verdict"], "identical") << reordered;
  EXPECT_EQ(reordered["printed.compared"], "2");
  const Result swapped = with("2", {"--save", "swapped.cltrace"});
  EXPECT_EQ(swapped.status(), 1) << swapped;
  EXPECT_EQ(swapped["first.expected"], "0 of 0");
  EXPECT_EQ(swapped["first.actual"], "0 of 1");
  EXPECT_EQ(with("3")["printed.different"], "2");
  EXPECT_EQ(clreplay({"diff", "same.cltrace", "swapped.cltrace", "--json"})["first.type"], "printf");
  EXPECT_EQ(clreplay({"same.cltrace", "--device", "rusticl", "--json"})["verdict"], "identical");
}

TEST_F(PrintedText, AllowsForRoundingAndSaysWhatItCannotTell) {
  forge(R"(printf("%d: %9f %.1f\n", i, 0.0123454f + X * 2e-7f, X == 2 ? 0.26f : 0.24f);)");
  EXPECT_EQ(with("1")["verdict"], "close");
  EXPECT_EQ(with("1", {"--exact"})["verdict"], "different");
  EXPECT_TRUE(has(with("2")["printed.reason"], "too few digits"));
  EXPECT_EQ(with("100")["verdict"], "different");
  forge(R"(printf("%d ", X == 1 ? 3 - i : i + X);)");
  const Result interleaved = with("1");
  EXPECT_EQ(interleaved["verdict"], "unverified") << interleaved;
  EXPECT_EQ(with("2")["verdict"], "different");
}

TEST_F(PrintedText, GuardsAnArchiveAndIsDiagnosed) {
  forge(R"(printf("%d\n", i * 3 + n);)");
  const Environment fault = miscompiling("i * 3=>i * 5");
  ASSERT_EQ(clreplay({"archive", trace, "--reference", "rusticl", "--device", "pocl", "-o", "kept"}).status(), 0);
  EXPECT_EQ(clreplay({"check", "kept", "--device", "pocl", "--json"})["passed"], "1");
  EXPECT_EQ(clreplay({"check", "kept", "--device", "pocl", "--json"}, fault)["failed"], "1");
  EXPECT_TRUE(concludes(diagnose({"--device", "pocl"}, fault), "undetermined", "only the suspect prints: 5"));
}

}  // namespace
}  // namespace clr::test
