// The jobs of docs/pictures.md and docs/stranger.md, with the real libraries that those pages show.

#include "tests/support/browser.hpp"
#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

class RealJobs : public Diagnosing {
 protected:
  bool has_opencv() const { return run({"/usr/bin/python3", "-c", "import cv2"}).status() == 0; }
  /// OpenCV fits its work-groups to the device, and rusticl's are smaller than PoCL's.
  Result record_frame(const std::string& largest_group) const {
    return record({"/usr/bin/python3", SOURCE_FOLDER "/tests/programs/frame.py"}, {"--prefer-source"},
                  {{"OCL_ICD_VENDORS", driver("pocl")},
                   {"OPENCV_OPENCL_DEVICE", ":CPU:0"},
                   {"POCL_MAX_WORK_GROUP_SIZE", largest_group}});
  }
};

TEST_F(RealJobs, OpenCvsFrameIsShownAndMayBeOffByOneButNotBlack) {
  NEEDS_CHROMIUM();
  if (!has_opencv()) GTEST_SKIP() << "Python's OpenCV is not installed";
  ASSERT_EQ(record_frame("256").status(), 0);
  const Result result = replay({"--device", "rusticl", "--html", "frame.html"});
  ASSERT_EQ(result["verdict"], "different") << result;
  EXPECT_EQ(result["first.position.#"], "3");
  EXPECT_GT(std::stod(result["first.psnr"]), 48);
  EXPECT_EQ(replay({"--device", "rusticl", "--int-abs", "1"})["verdict"], "close");

  Browser browser;
  browser.open(file("frame.html"));
  browser.click("input.bgr", 0.5, 0.5);
  const auto is_yellow_at = [&](double x, double y) {
    return browser.evaluate(formatted(R"({{ const canvas = document.querySelector("canvas");
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      const [red, green, blue] = copy.getImageData(canvas.width * {}, canvas.height * {}, 1, 1).data;
      red > 180 && green > 160 && blue < 60 }})",
                                      x, y));
  };
  for (const double x : {0.36, 0.5, 0.64}) EXPECT_EQ(is_yellow_at(x, 0.5), "true") << x;
  for (const double x : {0.32, 0.68}) EXPECT_EQ(is_yellow_at(x, 0.5), "false") << x;
  EXPECT_EQ(is_yellow_at(0.5, 0.2), "false");

  ASSERT_EQ(clreplay({"archive", trace, "--reference", "rusticl", "--int-abs", "1", "-o", "archive"}).status(), 0);
  const Words check{"check", "archive", "--device", "pocl", "--device", "rusticl", "--json"};
  EXPECT_EQ(clreplay(check)["passed"], "2");
  const Result black = clreplay(check, miscompiling("total_sum + (WT)(delta)=>(WT)(0)"));
  EXPECT_EQ(black["failed"], "1") << black;
}

TEST_F(RealJobs, AFrameIsLearntWhenOneGroupSpansARow) {
  if (!has_opencv()) GTEST_SKIP() << "Python's OpenCV is not installed";
  ASSERT_EQ(record_frame("4096").status(), 0);
  EXPECT_TRUE(has(clreplay({"dump", trace}).out, "global=2048x1080 local=2048x1"));
  EXPECT_TRUE(has(clreplay({"extract", trace, "--readbacks", "-o", "out"}).out, "1080x1920 uchar3"));
}

TEST_F(RealJobs, ClFftOnAFaultyDriverIsNeverCalledGood) {
  NEEDS_DRIVER("pocl7");
  if (run({"sh", "-c", "command -v clFFT-client"}).status() != 0) GTEST_SKIP() << "clFFT's client is not installed";
  const std::string faulty = driver("pocl7");
  record({"clFFT-client", "-x", "256", "-y", "64"}, {"--note", "Fails since the upgrade"},
         {{"OCL_ICD_VENDORS", faulty}});
  const Result raw = clreplay({"check", trace, "--device", "pocl", "--device", faulty});
  EXPECT_TRUE(has(raw.out, "differs from the recording")) << raw;
  for (const char* word : {"good", "bad", "passed"}) EXPECT_FALSE(contains(raw.out, word)) << raw;
  const Result reduced =
      clreplay({"reduce", trace, "--device", faulty, "--reference", "pocl", "--budget", "90", "-o", "bug.cltrace"});
  ASSERT_EQ(reduced.status(), 0) << reduced;
  EXPECT_TRUE(has(info("bug.cltrace")["suspect"], "7.1"));
  EXPECT_EQ(info("bug.cltrace")["note"], "Fails since the upgrade");
  EXPECT_TRUE(clreplay({"bug.cltrace"}).out.starts_with("identical: the suspect, "));
  EXPECT_TRUE(has(clreplay({"check", "bug.cltrace", "--device", "pocl", "--device", faulty}).out, "7.1"));
}

}  // namespace
}  // namespace clr::test
