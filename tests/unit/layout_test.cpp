#include <gtest/gtest.h>

#include "replay/source/tokens.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

std::vector<std::string> token_texts(std::string_view source) {
  std::vector<std::string> texts;
  for (const Token& token : tokenise(source)) texts.push_back(token.text);
  return texts;
}

std::string tidied(std::string_view source) {
  Tokens tokens = tokenise(source);
  respace(tokens);
  return laid_out(tokens);
}

TEST(Tokens, FollowTheLanguage) {
  EXPECT_EQ(token_texts("a>>=1e+3f/*;*/.5-x.s0 // \\\n more\n\"a\\\";\"'}'"),
            (std::vector<std::string>{"a", ">>=", "1e+3f", ".5", "-", "x", ".", "s0", "\"a\\\";\"", "'}'"}));
  EXPECT_EQ(token_texts(" #pragma a \\\r\n b\r\nc"), (std::vector<std::string>{"#pragma a \\\r\n b", "c"}));
}

TEST(Tokens, EndWithTheTextWhateverIsLeftOpen) {
  for (const char* source : {"/*", "/* a", "\"a\\", "'", "#", "//", "1e", "}}){("})
    EXPECT_EQ(token_texts(tidied(source)), token_texts(source)) << source;
}

TEST(Layout, MakesOneLongLineReadable) {
  EXPECT_EQ(tidied("typedef struct{int a;}pair;kernel void k(global pair*p,int n){int t[2]={1,-2};for(int i=0;i<n;i++)"
                   "{if(i&1){p[i].a=(int)t[0]*-n;}else p->a=max(n,(n+1)*2);}do{n--;}while(n);}"),
            "typedef struct {\n  int a;\n} pair;\nkernel void k(global pair* p, int n) {\n  int t[2] = {1, -2};\n"
            "  for (int i = 0; i < n; i++) {\n    if (i & 1) {\n      p[i].a = (int)t[0] * -n;\n"
            "    } else p->a = max(n, (n + 1) * 2);\n  }\n  do {\n    n--;\n  } while (n);\n}\n");
}

TEST(Layout, KeepsEveryTokenAndWrapsAtAHundredColumns) {
  std::string source = "int f(int a, int* p) { return - -a + + +a / *p";
  for (int term = 0; term < 80; ++term) source += "^a";
  source += ";\n#pragma unroll\n}";
  for (const std::string& text : {tidied(source), laid_out(tokenise(source))}) {
    EXPECT_EQ(token_texts(text), token_texts(source));
    for (const std::string& line : split(text, '\n')) EXPECT_LE(line.size(), 100U);
  }
}

}  // namespace
}  // namespace clr
