// Three people's jobs from end to end, as docs/stranger.md, docs/pictures.md and docs/fixing.md show them.

#include <cmath>

#include "tests/support/browser.hpp"
#include "tests/support/diagnosing.hpp"
#include "tests/support/forged.hpp"

namespace clr::test {
namespace {

using Jobs = Diagnosing;

TEST_F(Jobs, NoCommandCallsTheDriverOfAWrongRecordingGood) {
  NEEDS_DRIVER("pocl7");
  const std::string faulty = driver("pocl7");
  const Words failing{"sh", "-c", built("kernels/miscompile") + " pocl-regression; exit 3"};
  ASSERT_EQ(
      record(failing, {"--note", "Wrong since /home/marguerite was upgraded"}, {{"OCL_ICD_VENDORS", faulty}}).status(),
      3);
  const Words both{"check", trace, "--device", "pocl", "--device", faulty};
  const Result raw = clreplay(both);
  EXPECT_TRUE(raw.out.starts_with("failed: 1 differs from the recording, 1 as recorded\n")) << raw;
  EXPECT_TRUE(has(raw.out, "--reference D tells which is right"));
  for (const char* word : {"good", "bad", "passed"}) EXPECT_FALSE(contains(raw.out, word)) << raw;
  EXPECT_EQ(clreplay(both + Words{"--json"})["repairs.#"], "0");
  EXPECT_TRUE(has(clreplay(both + Words{"--reference", "rusticl"}).out, "first bad PoCL 7.1"));

  ASSERT_EQ(diagnose({"--device", faulty, "--reference", "pocl", "--save", "told.cltrace"})["findings.0.cause"],
            "compiler");
  ASSERT_EQ(clreplay({"trim", "told.cltrace", "--launch", "1", "--device", faulty, "-o", "cut.cltrace"}).status(), 0);
  const Result reduced =
      clreplay({"reduce", "told.cltrace", "--device", faulty, "--reference", "pocl", "-o", "bug.cltrace"},
               {{"CLREPLAY_LIBCLANG", "none"}});
  ASSERT_EQ(reduced.status(), 0) << reduced;
  ASSERT_EQ(clreplay({"export", "bug.cltrace", "-o", "out"}).status(), 0);
  for (const std::string name : {"told", "cut", "bug", "out/trace"}) {
    const Result story = info(name + ".cltrace");
    EXPECT_TRUE(has(story["suspect"], "7.1")) << name;
    EXPECT_TRUE(has(story["note"], "Wrong since")) << name;
    EXPECT_TRUE(has(story["ending"], "3")) << name;
    EXPECT_TRUE(has(story["workaround"], "-cl-opt-disable")) << name;
    EXPECT_EQ(story["confirmed"], name == "told" || name == "cut" ? "false" : "true") << name;
  }
  EXPECT_TRUE(split(clreplay({"info", "bug.cltrace"}).out, '\n').at(1).starts_with("  suspect"));
  EXPECT_TRUE(clreplay({"bug.cltrace"}).out.starts_with("identical: the suspect, "));
  EXPECT_TRUE(has(split(clreplay({"check", "bug.cltrace"}).out, '\n').at(0), "the suspect was not run"));
  EXPECT_TRUE(has(*read_whole_file(file("out/REPORT.md")), "Wrong since"));
  const Result repro =
      run({"sh", "-c", "cd out && cc repro.c -lOpenCL -o repro && ! ./repro && ./repro -cl-opt-disable"},
          {{"OCL_ICD_VENDORS", faulty}});
  EXPECT_EQ(repro.status(), 0) << repro;

  ASSERT_EQ(clreplay({"scrub", "told.cltrace", "-o", "public.cltrace", "--no-check"}).status(), 0);
  EXPECT_FALSE(contains(info("public.cltrace")["note"], "marguerite"));
}

TEST_F(Jobs, ATraceKeepsItsDiagnosisAndItsOptions) {
  ASSERT_EQ(
      record(program("repeats_kernel", {kernel("out[i] = i * 3;"), "1", ""}), {"--note", "Seen on Mondays"}).status(),
      0);
  const Environment fault = miscompiling("i * 3=>i * 5");
  EXPECT_TRUE(clreplay({"check", trace}, fault).out.starts_with("failed: 1 differs from the recording\n"));
  ASSERT_EQ(diagnose({"--int-abs", "2", "--save", "told.cltrace"}, fault)["findings.0.cause"], "compiler");
  trace = "told.cltrace";
  EXPECT_EQ(info()["note"], "Seen on Mondays");
  EXPECT_EQ(info()["symptom"], "In launch 1, 62 of 64 values are wrong.");
  EXPECT_EQ(replay({}, fault)["first.values_different"], "62");
  EXPECT_TRUE(has(replay({"--device", "rusticl"})["suspect_not_run"], "Portable"));
}

TEST_F(Jobs, ADriverIsHeldAgainstItself) {
  ASSERT_EQ(record(program("repeats_kernel",
                           {kernel("out[i] = i + STEP;", "#ifndef STEP\n#define STEP 0\n#endif\n"), "1", ""}))
                .status(),
            0);
  const std::string setting = "POCL_EXTRA_BUILD_FLAGS=-DSTEP=1";
  const Result result = replay({"--reference", "pocl", "--reference-env", setting, "--env", "POCL_DEBUG=llvm",
                                "--driver-log", "--driver-dumps", "dumps"});
  EXPECT_EQ(result["first.expected"] + result["first.actual"], "10") << result;
  EXPECT_TRUE(result["sides.expected.description"].ends_with(" under " + setting));
  EXPECT_TRUE(has(result["sides.actual.driver_log"], "POCL"));
  EXPECT_EQ(result["sides.expected.driver_log"], "");
  EXPECT_TRUE(has(run({"find", "dumps/device"}).out, "program.bc"));
  EXPECT_EQ(replay({"--driver-dumps", "dumps"}).status(), 2);
  EXPECT_TRUE(
      has(clreplay({trace}, {{"POCL_WORK_GROUP_METHOD", "loops"}}).out, "actual: POCL_WORK_GROUP_METHOD=loops"));
  EXPECT_EQ(clreplay({"check", trace, "--flags", "-DSTEP=1", "--json"})["results.0.verdict"], "different");

  const std::string library = clreplay({"devices", driver("pocl"), "--json"})["devices.0.library"];
  const Result copied =
      run({"sh", "-c", "mkdir build && cp -L /usr/lib/*/$0 build && cp -r /usr/lib/*/pocl build", library});
  ASSERT_EQ(copied.status(), 0) << copied;
  write("vendors/twin.icd", file("build/" + library));
  EXPECT_TRUE(has(clreplay({"devices"}).out, " from " + file("build/" + library)));
}

TEST_F(Jobs, FlagsCanBeForOneKernel) {
  {
    ForgedTrace forged(file(trace));
    forged.add_build("kernel void k(global uchar* out) { out[0] = VALUE; }", {.options = "-DVALUE=0"});
    forged.add(CreateProgram{forged.first_free, forged.context, ProgramForm::source,
                             Blob::holding(bytes_of("kernel void other() {}"))});
    forged.add(Outcome{forged.add(Build{forged.first_free})});
    forged.add(CreateKernel{forged.first_free + 1, forged.first_free, "other"});
    forged.add_launch();
  }
  EXPECT_EQ(replay({"--flags", "-DVALUE=1", "--kernel", "k"})["verdict"], "different");
  EXPECT_EQ(replay({"--flags", "-DVALUE=1", "--kernel", "other"})["verdict"], "identical");
  EXPECT_TRUE(has(replay({"--flags", "-DVALUE=1", "--kernel", "otter"}).err, "no such kernel"));
}

TEST_F(Jobs, ADiagnosisNamesTheBuildOptionsThatMatter) {
  const std::string options = "-cl-mad-enable -cl-single-precision-constant -cl-std=CL1.2";
  ASSERT_EQ(record(program("repeats_kernel", {kernel("out[i] = i * 3;"), "1", options})).status(), 0);
  const Result result = diagnose({}, miscompiling("i * 3=>i * (sizeof(1.0) == 4 ? 5 : 3)"));
  EXPECT_TRUE(concludes(result, "compiler", "it takes -cl-single-precision-constant to show, and no others"));
}

TEST_F(Jobs, APermittedDifferenceIsNotReportedAsAFailure) {
  const std::string source =
      "kernel void k(global float* out) { float x = 1.1f + get_global_id(0); out[get_global_id(0)] = native_sin(x) * x "
      "+ 0.3f; }";
  ASSERT_EQ(record(program("fills_buffer", {source, "256"})).status(), 0);
  ASSERT_EQ(diagnose({"--reference", "oclgrind", "--exact", "--save", "told.cltrace"})["findings.0.cause"], "rounding");
  ASSERT_EQ(clreplay({"export", "told.cltrace", "--reference", "oclgrind", "-o", "out"}).status(), 0);
  const std::string report = *read_whole_file(file("out/REPORT.md"));
  EXPECT_TRUE(report.starts_with("# Kernel `k` gives other results on ")) << report;
  EXPECT_TRUE(has(report, "OpenCL permits this difference"));
}

/// One cell of a basin runs dry, and takes a square root of a negative depth.
class Basin : public Diagnosing {
 protected:
  void SetUp() override {
    Diagnosing::SetUp();
    ASSERT_EQ(record({built("kernels/draining_basin"), "16", "8"}).status(), 0);
    ASSERT_EQ(clreplay({"extract", trace, "--sources", "-o", "fix"}).status(), 0);
    ASSERT_EQ(run({"sh", "-c", "sed -i 's/9.81f \\* depth/9.81f * fmax(depth, 0.0f)/' fix/*.cl"}).status(), 0);
  }
};

TEST_F(Basin, AFixIsReportedAsBeforeAndAfter) {
  EXPECT_TRUE(has(split(clreplay({trace}).out, '\n').at(0),
                  "identical: 1 read-back compared, with no difference, but the results hold 13 NaNs"));
  const Result alone = clreplay({trace, "--source", "fix"});
  EXPECT_TRUE(alone.out.starts_with("different: the edit changes 1 of 1 read-back, from 13 NaNs to none\n  before "))
      << alone;
  EXPECT_FALSE(contains(alone.out, "expected")) << alone;
  const Result confirmed = replay({"--source", "fix", "--reference", "rusticl", "--html", "fix.html"});
  EXPECT_EQ(confirmed.status(), 0) << confirmed;
  EXPECT_EQ(
      confirmed["edit.before.nan"] + " " + confirmed["edit.after.nan"] + " " + confirmed["edit.agrees_with_reference"],
      "13 0 true");
  const std::string page = *read_whole_file(file("fix.html"));
  EXPECT_TRUE(has(page, "before: launches 1 to 8, NaNs by launch 6"));
  EXPECT_FALSE(contains(page, "after: launches 1 to 8, NaNs"));
  EXPECT_TRUE(has(page, "after: launches 1 to 8, no NaN"));
  EXPECT_EQ(replay({"--source", "fix", "--reference", "rusticl", "--reference-source",
                    "recorded"})["not_finite.expected.nan"],
            "13");
}

TEST_F(Basin, OtherCommandsTakeTheEditAndItFitsATrimmedTrace) {
  EXPECT_EQ(diagnose({"--nan"})["findings.0.cause"], "nan");
  const Result mended = diagnose({"--nan", "--source", "fix"});
  EXPECT_EQ(mended.status(), 0) << mended;
  EXPECT_TRUE(
      has(clreplay({"step", trace, "--launch", "6", "--item", "133", "--source", "fix"}).out, "fmax(depth, 0.0f)"));
  EXPECT_EQ(
      clreplay({"sanitize", trace, "--json", "--checks", "out-of-bounds", "--set-arg", "side=17"})["findings.0.cause"],
      "out-of-bounds");
  ASSERT_EQ(clreplay({"trim", trace, "--launch", "6", "-o", "cut.cltrace"}).status(), 0);
  const Result cut = clreplay({"cut.cltrace", "--source", "fix", "--json"});
  EXPECT_EQ(cut["edit.before.nan"] + " " + cut["edit.after.nan"], "1 0") << cut;
}

TEST_F(Jobs, ContractionHasASwitchAndOnesOwnBadFlagIsNoVerdict) {
  ASSERT_EQ(record(program("repeats_kernel",
                           {kernel("out[i] = as_uint(mad(in[i], in[i], -1.0f) + (in[i] * 3.3f - 3.3f));"), "1", ""}))
                .status(),
            0);
  const Result plain = replay({"--reference", "rusticl", "--no-contraction", "--exact"});
  EXPECT_EQ(plain["verdict"], "identical") << plain;
  EXPECT_EQ(plain["edit.description"], "contraction off");
  for (const char* flag : {"-cl-no-such-option", "-Dout=1"}) {
    const Result refused = replay({"--flags", flag});
    EXPECT_EQ(refused.status(), 2) << refused;
    EXPECT_TRUE(has(refused.err, "and succeeds without"));
  }
}

/// A frame of 50x20 pixels of three bytes, from byte 7 in rows of 160, whose launch is rounded up to 64x24.
class Frame : public Diagnosing {
 protected:
  void SetUp() override {
    Diagnosing::SetUp();
    const std::string source =
        "kernel void k(global uchar* out) {\n  int x = get_global_id(0), y = get_global_id(1);\n"
        "  if (x < 50 && y < 20) vstore3((uchar3)(5 * x, 10 * y, 200), x, out + 7 + y * 160);\n}";
    ASSERT_EQ(record(program("fills_plane", {source, "-w", "64", "24", "3"})).status(), 0);
  }

  const Environment off_by_one = miscompiling("10 * y,=>10 * y + (x > 41 && y > 2),");
};

TEST_F(Frame, HasItsPlacesAndItsFiles) {
  const Result result = replay({}, off_by_one);
  EXPECT_EQ(result["first.element"], "(42, 3, 1)") << result;
  EXPECT_EQ(result["first.position.0"] + result["first.position.1"] + result["first.position.2"], "4231");
  EXPECT_NEAR(std::stod(result["first.psnr"]), 10 * std::log10(255.0 * 255 * 3000 / (8 * 17)), 1e-6);
  EXPECT_EQ(replay({"--shape", "out=80x10x2@320"}, off_by_one)["first.position.0"], "(absent)");
  EXPECT_EQ(replay({"--shape", "out=40x20x4"}, off_by_one)["first.element"], "(33, 3, 2)");
  EXPECT_TRUE(has(replay({"--shape", "out=400x200"}, off_by_one).err, "that takes 80000 bytes"));
  EXPECT_TRUE(has(replay({"--shape", "in=4x4"}).err, "fits no buffer"));
  EXPECT_TRUE(has(clreplay({"diagnose", trace}, off_by_one).out, "(42, 3, 1)"));

  const Result extracted = clreplay({"extract", trace, "--readbacks", "-o", "out", "--json"});
  EXPECT_EQ(extracted["files.0.description"], "20x50 uchar3, from byte 7 in rows of 160 bytes") << extracted;
  const std::string array = read_whole_file(file("out/" + extracted["files.0.name"])).value_or("");
  EXPECT_TRUE(has(array, "(20,50,3,)"));
  EXPECT_TRUE(array.ends_with("\xf5\xbe\xc8"));
  EXPECT_TRUE(extracted["files.1.name"].ends_with(".png"));
}

TEST_F(Frame, KeepsAnArchiveGreenWhenOffByOneAndRedWhenBlack) {
  const Environment black = miscompiling("(uchar3)(5 * x, 10 * y, 200)=>(uchar3)(0)");
  ASSERT_EQ(clreplay({"archive", trace, "--reference", "rusticl", "-o", "known"}, off_by_one).status(), 0);
  ASSERT_EQ(
      clreplay({"archive", trace, "--reference", "rusticl", "-o", "allowed", "--int-abs", "1"}, off_by_one).status(),
      0);
  const Words check{"check", "known", "allowed", "--device", "pocl", "--json"};
  const Result green = clreplay(check, off_by_one);
  EXPECT_EQ(green["known"] + green["passed"] + green["failed"], "110") << green;
  const Result red = clreplay(check, black);
  EXPECT_EQ(red["failed"], "2") << red;
  EXPECT_TRUE(has(red["results.0.warnings.0"], "worse than the known failure"));
}

TEST_F(Frame, IsDrawnOnThePageWhoseControlsChangeItsShape) {
  NEEDS_CHROMIUM();
  ASSERT_EQ(clreplay({trace, "--html", "page.html"}, off_by_one).status(), 1);
  Browser browser;
  browser.open(file("page.html"));
  const auto colour = [&] {
    return browser.evaluate(R"({ const canvas = document.querySelector("canvas");
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      copy.getImageData(canvas.width * 10.5 / 50, canvas.height * 5.5 / 20, 1, 1).data.join() })");
  };
  EXPECT_EQ(colour(), "50,50,200,255");
  browser.click("input.bgr", 0.5, 0.5);
  EXPECT_EQ(colour(), "200,50,50,255");
  browser.evaluate(R"(document.querySelector("input.width").value = "")");
  browser.type("input.width", "25");
  browser.hover("canvas", 10.5 / 25, 11.5 / 40);
  const std::string tip = browser.evaluate("document.querySelector('.tip').innerText");
  EXPECT_TRUE(has(tip, "pixel (10, 11)"));
  EXPECT_TRUE(has(tip, "175"));
  EXPECT_EQ(browser.complaints(), Words());
}

}  // namespace
}  // namespace clr::test
