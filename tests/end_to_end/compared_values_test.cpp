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

}  // namespace
}  // namespace clr::test
