#include <png.h>

#include <filesystem>

#include "replay/source/pixels.hpp"
#include "tests/support/harness.hpp"
#include "trace/opencl.hpp"
#include "trace/writer.hpp"

namespace clr::test {
namespace {

class Inspecting : public EndToEnd {
 protected:
  std::string record_typed_values() { return record(program("typed_values")).out; }
  Result dump(const Words& options = {}) { return clreplay(Words{"dump", trace} + options); }
  Result extract(const Words& options = {}) { return clreplay(Words{"extract", trace, "-o", "out"} + options); }
  size_t lines_of(const Result& result) { return split(result.out, '\n').size(); }

  /// The path of the one extracted file whose name has this start and this end.
  std::string extracted(const std::string& start, const std::string& end) {
    Words found;
    for (const auto& entry : std::filesystem::directory_iterator(file("out"))) {
      const std::string name = entry.path().filename();
      if (name.starts_with(start) && name.ends_with(end)) found.push_back(entry.path());
    }
    EXPECT_EQ(found.size(), 1U) << start << "*" << end;
    return found.empty() ? "" : found[0];
  }

  /// What Python prints for the expression, with the files loaded as a[0], a[1] and so on.
  std::string with_numpy(const std::string& expression, const Words& paths) {
    const Result result =
        run(Words{python, "-c", "import sys, numpy; a = [*map(numpy.load, sys.argv[1:])]; print(" + expression + ")"} +
            paths);
    return result.out + result.err;
  }
  bool has_numpy() { return std::filesystem::exists(python) && with_numpy("1", {}) == "1\n"; }

  const std::string python = "/usr/bin/python3";
};

TEST_F(Inspecting, DumpShowsEachCommandWithNamesAndTypedValues) {
  record_typed_values();
  const Result all = dump();
  EXPECT_EQ(std::to_string(lines_of(all)), info()["commands"]);
  EXPECT_TRUE(has(all.out, "grid(real* cells=buffer 5, real scale=0.1, int2 shift=(1, 3)) global=4x3"));
  EXPECT_TRUE(has(all.out, "Point origin={x=8, y=9}, int* spare=64 bytes of local memory)"));
  EXPECT_TRUE(has(all.out, "uploads 48 bytes of real: 1.5, 1.5, 1.5, 1.5 ..."));
  EXPECT_TRUE(has(all.out, "reads back 4 bytes of half: 0, 0.25\n"));
  EXPECT_EQ(lines_of(dump({"--json"})), lines_of(all));
  const Result launch = dump({"--launch", "1", "--json"});
  EXPECT_EQ(launch["kernel"], "grid");
  EXPECT_EQ(launch["arguments.1.value"], "0.1");
  EXPECT_EQ(launch["fields.global.1"], "3");
}

TEST_F(Inspecting, DumpFiltersAndSaysWhenNothingMatches) {
  record_typed_values();
  EXPECT_EQ(lines_of(dump({"--range", "2-4"})), 3U);
  EXPECT_EQ(lines_of(dump({"--kernel", "gr*"})), 5U);
  EXPECT_EQ(lines_of(dump({"--object", "5"})), 4U);
  for (const auto& [options, message] : {std::pair<Words, std::string>{{"--kernel", "gird"}, "did you mean \"grid\""},
                                         {{"--launch", "3"}, "the trace has 2 launches"},
                                         {{"--object", "999"}, "no command uses object 999"},
                                         {{"--launch", "2", "--kernel", "grid"}, "no command passes all"},
                                         {{"--range", "4-2"}, "give a number"}}) {
    const Result result = dump(options);
    EXPECT_EQ(result.status(), 2);
    EXPECT_TRUE(has(result.err, message));
  }
}

TEST_F(Inspecting, DumpShowsWhatComesBeforeACutOrDamageAndIsQuietUnderHead) {
  {
    Writer writer(File::claim(file(trace)).value());
    for (uint64_t call = 0; call < 30'000; ++call)
      writer.append(Command(FailedCall{formatted("{:x}", hash_of(bytes_of(std::to_string(call))).low), -1}));
    writer.seal(Ending::complete);
  }
  const Result piped = run({"sh", "-c", built("bin/clreplay") + " dump " + trace + " | head -n 1"});
  EXPECT_EQ(lines_of(piped), 1U);
  EXPECT_EQ(piped.err, "");

  const std::string whole = read_whole_file(file(trace)).value();
  const std::string all = dump().out;
  for (const size_t place : {whole.size() * 9 / 10, whole.size() - 1}) {
    std::string flipped = whole;
    flipped[place] ^= 1;
    write("flipped.cltrace", flipped);
    write("cut.cltrace", whole.substr(0, place));
    const Result damaged = clreplay({"dump", "flipped.cltrace"});
    const Result cut = clreplay({"dump", "cut.cltrace"});
    EXPECT_EQ(damaged.status(), 2);
    EXPECT_TRUE(has(damaged.err, "damaged at byte"));
    EXPECT_EQ(cut.status(), 0);
    EXPECT_TRUE(has(cut.err, "cut short"));
    EXPECT_GT(lines_of(cut), 1000U);
    EXPECT_GE(lines_of(damaged), lines_of(cut));
    EXPECT_EQ(damaged.out.substr(0, 300), all.substr(0, 300));
  }
}

TEST_F(Inspecting, InfoTellsWhatARecipientWouldLearn) {
  write("private/amount.h", "#define AMOUNT 3\n");
  record(program("given_source",
                 {"#include \"amount.h\"\nkernel void bump(global uint* d) { d[0] += AMOUNT; }", "-I private"}));
  const Result described = info();
  EXPECT_EQ(described["programs.0.lines"], "2");
  EXPECT_EQ(described["programs.0.options.0"], "-I private");
  EXPECT_EQ(described["kernels.0.name"], "bump");
  EXPECT_EQ(described["kernels.0.launches"], "1");
  EXPECT_EQ(described["data.uploaded"], "1024");
  EXPECT_EQ(described["data.read_back"], "1024");
  EXPECT_EQ(described["included_files.0"], file("private/amount.h"));
  EXPECT_TRUE(has(clreplay({"info", trace}).out, file("private/amount.h")));
}

TEST_F(Inspecting, NumPyLoadsTheValuesThatTheProgramPrintedAndEveryKindOfType) {
  if (!has_numpy()) GTEST_SKIP() << "NumPy is not installed";
  const std::string printed = record_typed_values();
  ASSERT_EQ(extract().status(), 0);
  EXPECT_EQ(
      with_numpy("a[0].dtype, a[0].shape, *['%.9g' % v for v in a[0].flat]", {extracted("readback", "cells.npy")}),
      "float32 (3, 4) " + printed);
  EXPECT_EQ(with_numpy("*[f'{v.dtype} {v.tolist()}' for v in a]",
                       {extracted("readback", "triples.npy"), extracted("readback", "halves.npy")}),
            "int32 [[0, 0, 7], [1, -1, 7]] float16 [0.0, 0.25]\n");
  EXPECT_EQ(with_numpy("a[0]['tag'].tolist(), a[0]['at'][1].tolist(), a[0]['corners']['y'].tolist()",
                       {extracted("readback", "bodies.npy")}),
            "[0, 1] [1.0, 2.0, 3.0] [[9.0, 0.0], [9.0, 1.0]]\n");

  ASSERT_EQ(extract({"--launch", "1", "--set-arg", "scale=3"}).status(), 0);
  EXPECT_EQ(with_numpy("a[0].shape, a[0][0].tolist(), a[1][0].tolist()",
                       {extracted("launch-1-before", ".npy"), extracted("launch-1-after", ".npy")}),
            "(3, 4) [1.5, 1.5, 1.5, 1.5] [1.0, 2.0, 3.0, 4.0]\n");
  ASSERT_EQ(extract({"--before", "2", "--object", "5", "--type", "uchar4"}).status(), 0);
  EXPECT_EQ(
      with_numpy("a[0].shape, *['%.9g' % v for v in a[0].view('f4').flat]", {extracted("launch-2-before", ".npy")}),
      "(3, 4, 4) " + printed);
}

TEST_F(Inspecting, AnImageIsWrittenAsAPictureWithItsStoredPixels) {
  record(program("image_with_sampler"));
  ASSERT_EQ(extract({"--readbacks", "--after", "1", "--object", "to"}).status(), 0);
  const std::string array = read_whole_file(extracted("readback", ".npy")).value();
  EXPECT_TRUE(has(array, "'shape': (7,13,4,)"));
  EXPECT_EQ(read_whole_file(extracted("launch-1-after", ".npy")), array);
  png_image picture{.version = PNG_IMAGE_VERSION};
  ASSERT_NE(png_image_begin_read_from_file(&picture, extracted("readback", ".png").c_str()), 0);
  std::string pixels(PNG_IMAGE_SIZE(picture), '\0');
  ASSERT_NE(png_image_finish_read(&picture, nullptr, pixels.data(), 0, nullptr), 0);
  EXPECT_EQ(picture.width, 13U);
  EXPECT_EQ(pixels.size(), 13U * 7 * 4);
  EXPECT_TRUE(array.ends_with(pixels));
}

TEST(Pixels, DecodeAsAKernelReadsThem) {
  const auto colour = [](ImageFormat format, const Bytes& pixel) {
    return PixelDecoder::of(format, static_cast<uint32_t>(pixel.size())).value().colour(pixel.data());
  };
  using Colour = PixelDecoder::Colour;
  EXPECT_EQ(colour({CL_BGRA, CL_UNORM_INT8}, {255, 0, 51, 255}), (Colour{0.2, 0, 1, 1}));
  EXPECT_EQ(colour({CL_RGB, CL_UNORM_SHORT_565}, {0x1f, 0xf8}), (Colour{1, 0, 1, 1}));
  EXPECT_EQ(colour({CL_LUMINANCE, CL_HALF_FLOAT}, {0x00, 0x38}), (Colour{0.5, 0.5, 0.5, 1}));
  EXPECT_EQ(colour({CL_RA, CL_SNORM_INT8}, {0x80, 0x7f}), (Colour{-1, 0, 0, 1}));
  EXPECT_FALSE(PixelDecoder::of({CL_RGBA, CL_FLOAT}, 4));
}

TEST_F(Inspecting, ExtractKeepsEditsAndWritesAllOrNothing) {
  record_typed_values();
  const Result misnamed = extract({"--object", "cels"});
  EXPECT_EQ(misnamed.status(), 2);
  EXPECT_TRUE(has(misnamed.err, "did you mean \"cells\""));
  EXPECT_TRUE(has(extract({"--after", "3"}).err, "there is no launch 3"));
  EXPECT_FALSE(std::filesystem::exists(file("out")));

  ASSERT_EQ(extract({"--sources"}).status(), 0);
  EXPECT_EQ(extract({"--sources"}).status(), 0);
  const std::string source = extracted("program", ".cl");
  write_whole_file(source, "my edit");
  EXPECT_TRUE(has(extract().err, "--force"));
  EXPECT_EQ(read_whole_file(source), "my edit");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(file("out")), {}), 2);
  EXPECT_EQ(extract({"--force"}).status(), 0);
  EXPECT_TRUE(has(read_whole_file(source).value(), "kernel void grid"));
}

TEST_F(Inspecting, ADeviceGivesItsBinariesAndLogs) {
  NEEDS_DRIVER("oclgrind");
  record(program("build_that_fails_first"));
  const Result result = extract({"--binaries", "--device", driver("oclgrind")});
  ASSERT_EQ(result.status(), 0) << result;
  EXPECT_TRUE(has(result.err, "program 4 has no binary"));
  EXPECT_TRUE(has(read_whole_file(extracted("program-4-", ".log")).value(), "undeclared_name"));
  EXPECT_TRUE(read_whole_file(extracted("program-5-", ".bin")).value().starts_with("BC\xc0\xde"));
}

}  // namespace
}  // namespace clr::test
