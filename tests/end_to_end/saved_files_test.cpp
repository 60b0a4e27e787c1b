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

}  // namespace
}  // namespace clr::test
