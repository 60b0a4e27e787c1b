#include "replay/text/terminal.hpp"

#include <filesystem>

#include "tests/support/harness.hpp"
#include "trace/opencl.hpp"
#include "trace/writer.hpp"

namespace clr::test {
namespace {

class AtTheTerminal : public EndToEnd {
 protected:
  /// As the first lines of the help list them.
  Words command_names() {
    const std::string help = clreplay({"--help"}).out;
    const size_t start = help.find("Subcommands:\n");
    Words names;
    for (const std::string& line : split(help.substr(start, help.find("\n\n", start) - start), '\n')) {
      if (line.starts_with("  ") && line[2] != ' ') names.push_back(split(line, ' ')[0]);
    }
    return names;
  }

  void expect_nothing_raw(const Words& arguments) {
    for (const Words& form : {Words{}, Words{"--json"}}) {
      const Result result = clreplay(arguments + form);
      const std::string all = result.out + result.err;
      EXPECT_EQ(all.find_first_of("\x1b\x07\x9b\r\b"), std::string::npos) << joined(arguments, " ") << printable(all);
      if (form.empty()) shown += all;
    }
  }

  std::string shown;
};

TEST(Printable, EscapesWhatATerminalWouldActOn) {
  EXPECT_EQ(printable("a\x1b[2J\r\n\tb\rc\x7f"), "a\\x1b[2J\n\tb\\x0dc\\x7f");
  EXPECT_EQ(printable("\x9b \xc2\x9b \xc0\x9b \xe2\x80\xae \xe2\x80"), "\\x9b \\u009b \\xc0\\x9b \\u202e \\xe2\\x80");
  EXPECT_EQ(printable("\xc3\x9b \xe2\x82\xac"), "\xc3\x9b \xe2\x82\xac");
  EXPECT_EQ(one_line("a\nb"), "a\\nb");
}

TEST_F(AtTheTerminal, NoTextOfATraceArrivesRawOrBecomesAPath) {
  const std::string odd = "\x1b]0;title\x07\x9b\r\b\n/../../escaped";
  {
    Writer writer(File::claim(file(trace)).value());
    writer.append(Origin{odd, odd, odd, {{odd, odd}}});
    writer.append(Device{2, odd, odd, odd, odd, odd, odd, odd});
    writer.append(Note{NoteKind::warning, odd});
    writer.append(Note{NoteKind::output, odd});
    const Blob text = Blob::holding(bytes_of("#error \x1b[31m in the log\n"));
    writer.append(Command(CreateContext{1, {2}}));
    writer.append(Command(CreateQueue{3, 1, 2}));
    writer.append(Command(CreateProgram{4, 1, ProgramForm::source, text}));
    const CommandNumber build =
        writer.append(Command(Build{4, false, "-DA=\x1b", {}, {{"/a/" + odd, text}, {"/a/../../b", text}}, "/a"}));
    writer.append(Outcome{build, 0, odd});
    const CommandNumber kernel = writer.append(Command(CreateKernel{5, 4, odd}));
    writer.append(Signature{kernel, {{odd, odd, CL_KERNEL_ARG_ADDRESS_PRIVATE}}});
    writer.append(Command(SetArg{5, 0, ArgKind::value, 0, 0, {1}}));
    writer.append(Command(Launch{{3}, 5, 1, {}, {1, 0, 0}}));
    writer.append(Command(FailedCall{odd, -1}));
    writer.seal(Ending::complete);
  }
  for (const Words& arguments : {Words{"info", trace},
                                 {"dump", trace},
                                 {"dump", trace, "--kernel", "x"},
                                 {"extract", trace, "-o", "deep/out", "--sources", "--binaries"},
                                 {"replay", trace},
                                 {"replay", trace, "--set-arg", "x=1"},
                                 {"diff", trace, trace},
                                 {"trim", trace, "--launch", "1", "-o", "trimmed.cltrace"},
                                 {"export", trace, "-o", "exported"},
                                 {"diagnose", trace}})
    expect_nothing_raw(arguments);
  EXPECT_TRUE(has(shown, "\\x1b]0;title\\x07\\x9b"));
  EXPECT_EQ(split(clreplay({"dump", trace}).out, '\n').size(), 8U);
  for (const auto& entry : std::filesystem::recursive_directory_iterator(file("deep"))) {
    EXPECT_TRUE(entry.path().string().starts_with(file("deep/out")));
    EXPECT_EQ(one_line(entry.path().string()), entry.path().string());
  }
  EXPECT_FALSE(std::filesystem::exists(file("b")) || std::filesystem::exists(file("escaped")));
}

TEST_F(AtTheTerminal, WhatKernelsPrintIsEscapedUnderAWrapperToo) {
  record(program("given_source",
                 {"kernel void bump(global uint* d) { if (get_global_id(0) == 0) printf(\"\\033[2J\\n\"); }"}));
  for (const Words& options : {Words{}, Words{"--wrap", "env"}}) {
    shown.clear();
    expect_nothing_raw(Words{trace} + options);
    EXPECT_TRUE(has(shown, "\\x1b[2J"));
  }
}

TEST_F(AtTheTerminal, ColourIsOnlyForATerminalThatWantsIt) {
  if (run({"sh", "-c", "script -qec true /dev/null"}).status() != 0) GTEST_SKIP() << "script cannot make a terminal";
  record(program("typed_values"));
  const Words on_terminal{"sh", "-c",
                          "script -qec '" + built("bin/clreplay") + " diff t.cltrace t.cltrace' /dev/null </dev/null"};
  EXPECT_TRUE(
      has(run(on_terminal, {{"TERM", "xterm"}, {"NO_COLOR", std::nullopt}}).out, "\x1b[1;32midentical\x1b[0m: "));
  EXPECT_TRUE(run(on_terminal, {{"TERM", "xterm"}, {"NO_COLOR", "1"}}).out.starts_with("identical: "));
  EXPECT_TRUE(
      clreplay({"diff", trace, trace}, {{"TERM", "xterm"}, {"NO_COLOR", std::nullopt}}).out.starts_with("identical: "));
}

TEST_F(AtTheTerminal, AMistypedWordGetsASuggestion) {
  record(program("reads_what_nothing_wrote"));
  for (const auto& [arguments, meant] : {std::pair<Words, std::string>{{"dumb", trace}, "dump"},
                                         {{trace, "--devise", "cpu"}, "--device"},
                                         {{"dump", "--kernal=k"}, "--kernel"},
                                         {{trace, "--device", "pcol"}, "pocl"}}) {
    const Result result = clreplay(arguments);
    EXPECT_EQ(result.status(), 2);
    EXPECT_TRUE(has(result.err, "did you mean \"" + meant + "\"?"));
  }
  EXPECT_FALSE(contains(clreplay({"zebra"}).err, "did you mean"));
}

TEST_F(AtTheTerminal, EveryCommandHasExamplesAPageAndCompletion) {
  ASSERT_EQ(run({"cmake", "--install", built(""), "--prefix", file("prefix")}).status(), 0);
  const auto completed = [&](const std::string& words) {
    return run({"bash", "-c",
                "source prefix/share/bash-completion/completions/clreplay; COMP_WORDS=(prefix/bin/clreplay " + words +
                    "); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _clreplay; echo \"${COMPREPLY[*]}\""})
        .out;
  };
  const Words names = command_names();
  EXPECT_GE(names.size(), 9U);
  for (const std::string& name : names) {
    EXPECT_TRUE(has(clreplay({name, "--help"}).out, "Examples:\n  clreplay "));
    EXPECT_TRUE(
        has(read_whole_file(file("prefix/share/man/man1/clreplay-" + name + ".1")).value_or(""), ".SH EXAMPLES"));
    EXPECT_TRUE(has(completed(name.substr(0, 3)), name));
  }
  write("app.cltrace", "");
  write("app.txt", "");
  EXPECT_EQ(completed("dump ap"), "app.cltrace\n");
  EXPECT_EQ(completed("dump --ke"), "--kernel\n");
  EXPECT_EQ(completed("app.cltrace --set"), "--set-arg\n");
  EXPECT_EQ(completed("app.cltrace --device = po"), "pocl\n");
  EXPECT_EQ(completed("record --via p"), "preload\n");
}

}  // namespace
}  // namespace clr::test
