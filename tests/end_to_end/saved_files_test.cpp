// Files as editors and other systems save them, and the files that we leave behind.

#include <filesystem>

#include "tests/support/diagnosing.hpp"

namespace clr::test {
namespace {

class SavedFiles : public Diagnosing {
 protected:
  void record_kernel(const std::string& source, const std::string& options = "") const {
    const Result result = record(program("repeats_kernel", {source, "1", options}));
    ASSERT_EQ(result.status(), 0) << result;
  }

  const std::string mark{byte_order_mark};
};

TEST_F(SavedFiles, AKernelWithAByteOrderMarkRunsWhereADefinitionGoesBeforeIt) {
  record_kernel(mark + kernel("out[i] = (T)i;"), "-DT=\"unsigned int\"");
  const Result result = replay({"--device", "rusticl"});
  EXPECT_EQ(result["verdict"], "identical") << result;
}

TEST_F(SavedFiles, CarriageReturnsAloneEndCommentsAndCountAsLines) {
  std::string source = mark + kernel("  out[i + 1] = LAST;", "#define LAST 7 // a secret\n");
  std::ranges::replace(source, '\n', '\r');
  record_kernel(source + "// the end", "");
  const Result scrubbed = clreplay({"scrub", trace, "-o", "public.cltrace", "--no-check"});
  ASSERT_EQ(scrubbed.status(), 0) << scrubbed;
  for (const std::string& path : {trace, std::string("public.cltrace")}) {
    const Result result = clreplay({"sanitize", path, "--json", "--checks", "out-of-bounds"});
    EXPECT_EQ(result["findings.0.cause"], "out-of-bounds") << result;
    EXPECT_EQ(result["findings.0.line"], "4") << result;
  }
}

TEST_F(SavedFiles, ASidecarIsUsedInAnyLetterCaseOrElseNamedInAWarning) {
  record_kernel(kernel("out[i] = i;"));
  write("t.TOML", mark + "description = \"found\"\r\n");
  for (const char* path : {".", "t.cltrace"})
    EXPECT_EQ(clreplay({"check", path, "--json"})["results.0.description"], "found") << path;
  std::filesystem::rename(file("t.TOML"), file("t.toml.txt"));
  for (const char* path : {".", "t.cltrace"})
    EXPECT_TRUE(has(clreplay({"check", path}).err, "t.toml.txt is not used")) << path;
  write("t.toml", {"\xff\xfe#\0\n\0", 6});
  EXPECT_TRUE(has(clreplay({"check", "."}).err, "t.toml is not UTF-8 text"));
}

TEST_F(SavedFiles, AnIcdFileWorksAsWindowsSavesItOrElseTheCauseIsNamed) {
  record_kernel(kernel("out[i] = i;"));
  write("other/POCL.ICD", mark + std::string(trimmed(*read_whole_file(driver("pocl")))) + "\r\n");
  for (const char* path : {"other/POCL.ICD", "./other"}) {
    const Result result = replay({"--device", path});
    EXPECT_EQ(result["verdict"], "identical") << result;
  }
  write("vendors/wide.icd", {"\xff\xfel\0i\0b\0", 8});
  EXPECT_TRUE(has(replay({"--device", "vendors/wide.icd"}).err, "wide.icd: it is not UTF-8 text"));
  EXPECT_TRUE(has(clreplay({"devices"}).out, "wide.icd: it is not UTF-8 text"));
}

TEST_F(SavedFiles, AnArchiveThatFailsOrIsInterruptedLeavesNoFolder) {
  record_kernel(kernel("out[i] = i;"));
  EXPECT_EQ(clreplay({"archive", trace, "-o", "new/archive", "--reference", "pocl"}).status(), 2);
  EXPECT_FALSE(std::filesystem::exists(file("new")));
  const std::string script =
      "$0 archive t.cltrace -o other/archive --reference rusticl & until [ -d other/archive ]; do :; done; "
      "kill -TERM $!; wait $!";
  EXPECT_EQ(run({"sh", "-c", script, built("bin/clreplay")}).status(), 143);
  EXPECT_FALSE(std::filesystem::exists(file("other")));
}

TEST_F(SavedFiles, ReportsAndExportedFilesFollowTheUmask) {
  write("include/step.h", "#define STEP 1\n");
  record_kernel(kernel("out[i] = STEP;", "#include \"step.h\"\n"), "-I include");
  const Result result =
      run({"sh", "-ec", "umask 027; $0 export t.cltrace -o out; $0 check t.cltrace --junit out/j.xml --html out/p.html",
           built("bin/clreplay")});
  ASSERT_EQ(result.status(), 0) << result;
  size_t files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(file("out"))) {
    if (!entry.is_regular_file()) continue;
    EXPECT_EQ(entry.status().permissions(), std::filesystem::perms{0640}) << entry.path();
    ++files;
  }
  EXPECT_GE(files, 6U);
}

TEST_F(SavedFiles, JunitIsWellFormedWhereLongMessagesAreCut) {
  record_kernel(kernel("out[i] = i;"));
  write("t.toml", "description = \"" + std::string(40'000, 'x') + "\"\n");
  ASSERT_EQ(clreplay({"check", trace, "--junit", "results.xml"}).status(), 0);
  const Result parsed = run({"python3", "-c",
                             "import xml.etree.ElementTree as tree\n"
                             "print(ascii(tree.parse('results.xml').findtext('.//system-out')[-2:]))"});
  EXPECT_EQ(parsed.out, "'x\\u2026'\n") << parsed;
}

}  // namespace
}  // namespace clr::test
