// A word in a comment, a string, a quoted line or a folder's name decides nothing.

#include <gtest/gtest.h>

#include "replay/compare/program_text.hpp"
#include "replay/icd/driver.hpp"
#include "replay/page/sections.hpp"
#include "replay/scrub/mask.hpp"
#include "replay/source/driver_log.hpp"
#include "replay/source/kernel_types.hpp"
#include "replay/source/libclang.hpp"

namespace clr {
namespace {

ProgramRef built_from(const std::string& source) {
  return std::make_shared<const ProgramInfo>(ProgramInfo{
      .creation = {.form = ProgramForm::source, .content = Blob::holding(bytes_of(source))}, .build = Build()});
}

const ChunkSources no_chunks({});

TEST(QuotedWords, ALogTellsTheSystemsFailuresAndNotTheSourcesWords) {
  const auto failure_in = [](std::string_view log) {
    for (const LogMessage& message : read_driver_log(log)) {
      if (message.system_error) return message.system_error.value();
    }
    return 0;
  };
  EXPECT_EQ(failure_in("LLVM ERROR: IO failure on output stream: No space left on device"), ENOSPC);
  EXPECT_EQ(failure_in("ld: final link failed: Disk quota exceeded"), EDQUOT);
  EXPECT_EQ(failure_in("clang: error: unable to execute command: File size limit exceeded (core dumped)"), EFBIG);
  EXPECT_EQ(failure_in("a.cl:1:10: fatal error: cannot open file '/home/a/b.h': Permission denied\n"), EACCES);
  EXPECT_EQ(failure_in("error: a.cl:1:10: cannot open file '/home/a/b.h': Permission denied\n"), EACCES);
  EXPECT_EQ(failure_in("a.cl:3:5: error: expected ';'\n  printf(\"Permission denied\")\n        ^~~\n"), 0);
  EXPECT_EQ(failure_in("error: a.cl:3:2: No space left on device"), 0);
}

TEST(QuotedWords, AQuotedLineIsNoErrorOfTheCompilers) {
  const std::vector<LogMessage> messages = read_driver_log("a.cl:3:5: error: expected ';'\n  f() // error:9: x\n  ^\n");
  ASSERT_EQ(messages.size(), 1U);
  EXPECT_EQ(messages[0].error_line, 3U);
}

TEST(QuotedWords, ADriverIsKnownByItsFileAndNotByItsFolder) {
  EXPECT_TRUE(Driver{"/usr/lib/libRusticlOpenCL.so.1"}.is_named("rusticl"));
  EXPECT_FALSE(Driver{"/opt/oclgrind-and-pocl/libpocl.so"}.is_named("oclgrind"));
}

TEST(QuotedWords, APathIsLeftOutOfAProgramsTextWhateverItSpells) {
  const auto text_of = [](const std::string& source) {
    return portable_text(built_from(source), no_chunks).pieces.at(0).text;
  };
  EXPECT_EQ(text_of("#line 1 \"/tmp/undefined-1/a.cl\"\n"), text_of("#line 1 \"/tmp/undefined-2/a.cl\"\n"));
  EXPECT_NE(text_of("#define TEXT \"/a\"\n"), text_of("#define TEXT \"/b\"\n"));
}

TEST(QuotedWords, AStringIsMaskedWhateverItSpells) {
  const std::string source = "#define HINT \"no __has_include in /home/alice/kernels\"\n";
  Mask mask({});
  mask.observe_source(source);
  EXPECT_FALSE(contains(mask.source(source), "alice"));
}

TEST(QuotedWords, APageShowsAKernelsDefinitionAndNotAComment) {
  const std::string page =
      source_markup(built_from("// void k() {}\nkernel void k() {}\n"), "k", {}, no_chunks, 9999).html;
  EXPECT_TRUE(contains(page, "<div class=\"marked\"><b>2</b>")) << page;
  EXPECT_FALSE(contains(page, "several"));
}

TEST(QuotedWords, ATypesNameIsNoQualifier) {
  if (libclang() == nullptr) GTEST_SKIP() << "libclang is not installed";
  const ProgramRef program = built_from(
      "struct tile__local { int a; };\n"
      "kernel void k(global struct tile__local* a, local int* b, const global int* c, read_only image2d_t d) {}");
  const std::vector<DeclaredParameter> parameters = KernelTypes(no_chunks).declared({"k", program});
  ASSERT_EQ(parameters.size(), 4U);
  for (size_t index = 0; index < parameters.size(); ++index) {
    EXPECT_EQ(parameters[index].is_local, index == 1) << index;
    EXPECT_EQ(parameters[index].is_read_only, index >= 2) << index;
  }
}

}  // namespace
}  // namespace clr
