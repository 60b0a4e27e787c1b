#include <filesystem>

#include "tests/support/browser.hpp"

namespace clr::test {
namespace {

/// Starting Chromium is most of the cost, so each test takes it through several pages.
class Page : public EndToEnd {
 protected:
  void SetUp() override {
    NEEDS_CHROMIUM();
    browser.emplace();
  }
  void TearDown() override {
    if (browser) {
      EXPECT_EQ(browser->complaints(), Words());
    }
  }

  /// Records a kernel whose body has `out`, `x`, `y`, and a macro BENT that is 0 until replayed with `bent`.
  void record_plane(const std::string& parameter, const std::string& body, int width, int height,
                    const std::string& element, const std::string& preamble = "", const std::string& options = "-w") {
    const std::string source = formatted(
        "#ifndef BENT\n#define BENT 0\n#endif\n{}\nkernel void k({} out) {{\n  int x = get_global_id(0), y = "
        "get_global_id(1);\n  if (x < {} && y < {}) {{ {} }}\n}}",
        preamble, parameter, width, height, body);
    const Result result =
        record(program("fills_plane", {source, options, std::to_string(width), std::to_string(height), element}));
    ASSERT_EQ(result.status(), 0) << result;
  }
  void show(const Words& arguments, int status, const Environment& changes = {}) {
    const std::string page = file(formatted("page{}.html", ++pages_));
    const Result result = clreplay(arguments + Words{"--html", page}, changes);
    ASSERT_EQ(result.status(), status) << result;
    EXPECT_LT(std::filesystem::file_size(page), 5'000'000U);
    browser->open(page);
    // Through a copy, as reading a canvas itself over and over draws a remark on the console.
    browser->evaluate(R"(function pixels(canvas) {
      const copy = new OffscreenCanvas(canvas.width, canvas.height).getContext("2d");
      copy.drawImage(canvas, 0, 0);
      return copy.getImageData(0, 0, canvas.width, canvas.height).data;
    })");
  }
  void show_bent() { show({trace, "--flags", "-DBENT=1"}, 1); }

  /// What a reader sees of the elements, with all white space as single spaces.
  std::string text(const std::string& selector) {
    return browser->evaluate(formatted(
        R"([...document.querySelectorAll("{}")].map((each) => each.innerText).join(" ").replace(/\s+/g, " ").trim())",
        selector));
  }
  static std::string canvas(int panel, bool close_up = false) {
    return formatted(".panels:nth-of-type({}) > :nth-child({}) canvas", close_up ? 2 : 1, panel + 1);
  }
  std::string tip_at(const std::string& picture, double column, int columns, double row, int rows) {
    browser->hover(picture, (column + 0.5) / columns, (row + 0.5) / rows);
    return text(".tip");
  }
  std::string colour_at(const std::string& picture, double x, double y) {
    return browser->evaluate(formatted(
        R"({{ const c = document.querySelector("{0}"); const d = pixels(c); const at = 4 * (Math.floor(c.height * {2}) * c.width + Math.floor(c.width * {1})); d.slice(at, at + 4).join() }})",
        picture, x, y));
  }

  std::optional<Browser> browser;

 private:
  int pages_ = 0;
};

TEST_F(Page, PicturesGiveTheRightValues) {
  record_plane("global float*", "out[y * 30 + x] = y * 100 + x + 0.25f + (x % 8 == 7 ? BENT * 2 : 0);", 30, 18, "4");
  show_bent();
  EXPECT_TRUE(text("body").starts_with("different 1 of 1 read-back differs"));
  EXPECT_TRUE(has(text("figure.values figcaption"), "30 in a row"));
  EXPECT_EQ(tip_at(canvas(1), 15, 30, 6, 18),
            "pixel (15, 6) at work-item (15, 6): group (1, 1), local (7, 2) expected actual error 615.25 0x4419d000 "
            "617.25 0x441a5000 +2 (32768 ULP)");
  EXPECT_TRUE(tip_at(canvas(0), 29, 30, 17, 18).ends_with("1729.25 0x44d82800 1729.25 0x44d82800 equal"));
  EXPECT_TRUE(has(text(".source .marked"), "5kernel void k(global float* out)"));
  uint64_t in_histogram = 0;
  for (const std::string& count : split(text(".histogram td:nth-child(2)"), ' ')) in_histogram += std::stoul(count);
  EXPECT_EQ(in_histogram, 3 * 18U);
  EXPECT_TRUE(has(text(".devices"), "Portable Computing Language"));
  browser->prefer_dark(false);
  EXPECT_EQ(colour_at(canvas(2), 15.5 / 30, 6.5 / 18), "179,16,28,255");
  EXPECT_EQ(colour_at(canvas(2), 14.5 / 30, 6.5 / 18), "233,236,240,255");
  browser->prefer_dark(true);
  EXPECT_EQ(colour_at(canvas(2), 14.5 / 30, 6.5 / 18), "39,44,53,255");

  record_plane("write_only image2d_t",
               "write_imagef(out, (int2)(x, y), (float4)(x + (x == 70 && y == 9) * BENT * 50, y, 200, 255) / 255);", 96,
               40, "image");
  show_bent();
  EXPECT_TRUE(tip_at(canvas(2), 70, 96, 9, 40)
                  .ends_with("B .x 200 200 equal G .y 9 9 equal R .z 70 120 +50 A .w 255 255 equal"))
      << text(".tip");
  EXPECT_TRUE(text(".tip").starts_with("pixel (70, 9) "));
  EXPECT_EQ(colour_at(canvas(1), 70.5 / 96, 9.5 / 40), "120,9,200,255");
  browser->click(canvas(0), 0.01, 0.99);
  EXPECT_TRUE(tip_at(canvas(0, true), 2, 32, 15, 16).starts_with("pixel (2, 39) "));

  record_plane("global Item*",
               "out[y * 8 + x] = (Item){-9007199254740993L - BENT * x, 0.1, -y}; vstore_half(x * 0.5f, 0, (global "
               "half*)out[y * 8 + x].h);",
               8, 4, "24", "typedef struct { long big; double real; char small; ushort h[1]; } Item;");
  show_bent();
  const std::string item = tip_at(canvas(0), 2, 8, 3, 4);
  EXPECT_TRUE(
      has(item, ".big -9007199254740993 0xffdfffffffffffff -9007199254740995 0xffdffffffffffffd -2 .real 0.1 "));
  EXPECT_TRUE(has(item, ".small -3 -3 equal"));
  show({trace, "--flags", "-DBENT=1", "--type", "half4"}, 0);
  EXPECT_TRUE(text("h1").starts_with("close"));
  EXPECT_TRUE(has(tip_at(canvas(0), 3 * 3 + 2, 24, 0, 4), ".y 1.5 0x3e00 1.5 0x3e00 equal"));
}

TEST_F(Page, LargeResultsAndLongTracesAreSummarised) {
  record_plane("global uint*", "out[y * 1600 + x] = y * 1600 + x + (x == 1001 && y == 703) * BENT;", 1600, 1200, "4");
  show_bent();
  const std::string wrong =
      "pixel (1001, 703) at work-item (1001, 703): group (125, 175), local (1, 3) expected actual error 1125801 "
      "0x00112da9 1125802 0x00112daa +1";
  EXPECT_EQ(tip_at(canvas(2, true), 32, 64, 16, 32), wrong);
  // The one wrong value shows in the overview too, and is the one that its pixel tells of.
  const std::string red = browser->evaluate(formatted(
      R"({{ const c = document.querySelector("{}"); const d = pixels(c);
      const at = d.findIndex((r, i) => i % 4 === 0 && r > d[i + 1] + 60) / 4; `${{(at % c.width + 0.5) / c.width}} ${{(Math.floor(at / c.width) + 0.5) / c.height}}` }})",
      canvas(2)));
  browser->hover(canvas(2), std::stod(split(red, ' ').at(0)), std::stod(split(red, ' ').at(1)));
  EXPECT_EQ(text(".tip"), wrong);

  record(program("many_small_launches", {"30000"}));
  show({trace}, 0);
  EXPECT_TRUE(text("h1").starts_with("identical"));
  EXPECT_LT(std::stoi(browser->evaluate("document.querySelectorAll('.commands .code > div').length")), 6000);
  browser->type(".commands input", "20000");
  EXPECT_TRUE(has(text(".commands .unlisted:not([hidden])"), " of bump), 0 read-backs"));
  browser->type(".commands input", "launch 30000 ");
  EXPECT_TRUE(text(".commands output").starts_with("1 of "));
}

TEST_F(Page, DiagnosisAndHostileTextStayText) {
  if (!driver("oclgrind").empty()) {
    record_plane("global uint*", "if (x + y == 0) out[0] = out[32];", 8, 4, "4");
    show({"diagnose", trace}, 1);
    EXPECT_TRUE(text("h1").starts_with("out-of-bounds Kernel k is at fault"));
    EXPECT_TRUE(has(text(".source .label"), "reads out of bounds"));
    EXPECT_EQ(text(".source .marked b"), "7");
  }

  const std::string hostile = "</script><img src=x onerror=alert(1)><!--<script>&amp;{}";
  const std::string nested = "/script><script>alert(2)<";
  std::filesystem::create_directory(file("<"));
  trace = "<" + nested + ".cltrace";
  record_plane("global uint*", "out[y * 8 + x] = BENT; if (x + y == 0) printf(\"" + hostile + "\\x1b[2J\\n\");", 8, 4,
               "4", "// " + hostile, "-DTAG=</script><b>");
  show({trace, "--flags", "-DBENT=1", "--save", "other.cltrace"}, 1);
  EXPECT_TRUE(has(text(".source .code"), "// " + hostile));
  EXPECT_TRUE(has(text(".source figcaption"), "-D TAG=</script><b>"));
  EXPECT_EQ(text("pre"), hostile + "\\x1b[2J");
  EXPECT_TRUE(has(browser->evaluate("document.title"), "script><script>alert(2)<"));
  show({"diff", trace, "other.cltrace"}, 1);
  EXPECT_TRUE(has(text("header"), trace));
  EXPECT_TRUE(has(text("h3"), "They part in the options"));
  EXPECT_EQ(browser->evaluate("document.querySelectorAll('script').length + ' ' + document.images.length"), "2 0");
  EXPECT_TRUE(tip_at(canvas(0), 0, 8, 0, 4).ends_with("+1"));

  write("broken/program-5-k.options", "-D out=1");
  show({trace, "--source", "broken"}, 1);
  EXPECT_TRUE(text("h1").starts_with("failed"));
  EXPECT_TRUE(has(text("pre"), "error"));
  EXPECT_TRUE(has(text(".source figcaption"), "-D out=1"));
}

TEST_F(Page, StepsThroughBothDevicesByKeyboard) {
  NEEDS_DRIVER("oclgrind");
  record_plane("global uint*",
               "uint sum = 0;\nfor (uint n = 1; n < 3; ++n)\nsum += hadd(n * 4, 4u);\nout[y * 8 + x] = sum;", 8, 4,
               "4");
  show({"step", trace, "--launch", "1", "--device", "oclgrind", "--reference", "pocl"}, 1,
       faulty({{"FAULT_MISCOMPILE", "hadd(=>max("}, {"FAULT_PLATFORM", "Oclgrind"}}));
  const std::string where_they_part = "9 sum += hadd(n * 4, 4u); 12 10";
  EXPECT_EQ(text(".listing .marked.parts"), where_they_part);
  EXPECT_TRUE(has(text(".operands"), "hadd(n * 4, 4u) 8 6 n * 4 8 same"));
  for (int back = 0; back < 3; ++back) browser->press("ArrowLeft");
  EXPECT_EQ(text(".listing .marked"), "9 sum += hadd(n * 4, 4u); 4 4") << "the turn before";
  browser->press("ArrowRight");
  EXPECT_TRUE(text(".stepper output").ends_with("++n"));
  browser->press("End");
  EXPECT_TRUE(has(text(".listing .marked.differs"), "12 -> out + 0 bytes 10"));
  browser->press("Home");
  EXPECT_EQ(text(".listing .parts"), "9 sum += hadd(n * 4, 4u);") << "it has no value yet";
  browser->press("f");
  EXPECT_EQ(text(".listing .marked"), where_they_part);
}

}  // namespace
}  // namespace clr::test
