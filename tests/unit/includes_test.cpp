#include "layer/includes.hpp"

#include <gtest/gtest.h>

#include "layer/macros.hpp"
#include "replay/os/scratch.hpp"
#include "replay/source/staging.hpp"

namespace clr::layer {
namespace {

using Names = std::set<std::string>;

Names expand(const std::vector<std::string>& definitions, const std::string& text) {
  Macros macros;
  for (const std::string& definition : definitions) macros.define(definition);
  return macros.expand(text).value_or(Names{"too many"});
}

TEST(Macros, StringifyPasteAndChoose) {
  EXPECT_EQ(expand({"S(x) #x", "X(x) S(x)", "DIR /a/b-c"}, "X(DIR/f.h)"), Names{"\"/a/b-c/f.h\""});
  EXPECT_EQ(expand({"S(x) #x", "X(x) S(x)", "J(a, b) a##b"}, "X(J(mode_, 3).cl)"), Names{"\"mode_3.cl\""});
  EXPECT_EQ(expand({"F \"a.h\"", "F <b.h>"}, "F"), (Names{"\"a.h\"", "<b.h>"}));
  EXPECT_EQ(expand({"A B", "B A"}, "A"), Names{"A"});
}

TEST(Macros, GiveUpOnAnExplosion) {
  EXPECT_EQ(expand({"A 0", "A 1", "B A A A A A A", "C B B B B B B"}, "C"), Names{"too many"});
}

TEST(Includes, TakeEveryBranchAndNothingElse) {
  const ScratchFolder folder;
  for (const char* name : {"a.h", "b.h", "commented.h", "unused.h", "late.h"}) write_whole_file(folder.file(name), "");
  write_whole_file(folder.file("b.h"), "#define LATE \"late.h\"\n#include \"b.h\"\n");
  const Includes found =
      find_includes({"#ifdef X\r\n # include \\\n <a.h>\n#else\n#include LATE\n#include\"b.h\" // why\n#endif\n"
                     "/*\n#include \"commented.h\"\n*/\n#include \"absent.h\"\n"},
                    "-I" + folder.path());
  Names paths;
  for (const auto& [path, content] : found.files) paths.insert(path);
  EXPECT_EQ(paths, (Names{folder.file("a.h"), folder.file("b.h"), folder.file("late.h")}));
  EXPECT_TRUE(found.unresolved.empty());
  EXPECT_EQ(find_includes({"// old line ends\r#include \\\r<a.h>\r"}, "-I" + folder.path()).files.size(), 1U);
}

TEST(Staging, OnlyRecordedPathsInDirectivesAreRedirected) {
  const StagedBuild staged{"", {}, {"/src/a.h"}, ""};
  EXPECT_EQ(staged.redirect("#include \"/src/a.h\"\n#define D /src\n#define H (x / 2) // /srcs\nint y = x /src;"),
            "#include \"src/a.h\"\n#define D src\n#define H (x / 2) // /srcs\nint y = x /src;");
}

TEST(Staging, NoNameLeadsOutOfTheFolder) {
  const ScratchFolder folder;
  EXPECT_EQ(stage_file(folder.path(), "../../x.h", ""), folder.file("x.h"));
}

TEST(BuildOptions, SplitOutsideQuotes) {
  EXPECT_EQ(options_text(parse_build_options("  -DA=\"1 + 2\"\t-I dir -D B -cl-opt-disable\n")),
            "-D A=\"1 + 2\" -I dir -D B -cl-opt-disable");
  EXPECT_EQ(parse_build_options("-DF(x)=x").at(0).macro_name(), "F");
}

}  // namespace
}  // namespace clr::layer
