#include "replay/export/export.hpp"

#include "replay/cli/comparing.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct ExportArguments : Options {
  Text trace = positional("TRACE", "The trace to export, reduced or whole");
  Text output = text("-o,--output", "DIR", "The folder to write, which has to be new or empty");
  Text reference = text("--reference", "D", "Take the expected values from this device instead of from the trace");
  Flag python = flag("--python", "Write a PyOpenCL script instead of C");
  ComparingArguments comparing{*this};
};

std::string export_summary(const Exported& exported, const std::string& folder) {
  std::string text =
      formatted("wrote {} and REPORT.md in {}: {}, {} checked\n", exported.program, folder,
                counted(exported.launches, "launch", "launches"), counted(exported.compared, "read-back"));
  if (exported.compared > 0) {
    text += exported.expected_origin;
    text += exported.confirmed ? "\n" : " --reference takes them from another device.\n";
  }
  return text + formatted("To run it (what a stranger's trace exports is a stranger's code):\n  cd {} && {}\n",
                          shell_word(folder), exported.command);
}

int run_export(const ExportArguments& arguments, const Invocation&) {
  ExportOptions options{arguments.output, arguments.python, std::nullopt, arguments.comparing.judge_options()};
  if (arguments.output.empty()) throw Error("export needs -o DIR, the folder to write");
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  inherit_comparing(options.judging, *trace);
  Catalog catalog;
  if (!arguments.reference.empty()) options.reference = catalog.choose(arguments.reference);
  const Exported exported = export_trace(*trace, options, catalog);
  print(export_summary(exported, arguments.output));
  print_warnings(exported.warnings);
  return 0;
}

const CommandEntry export_entry(60, "export", run_export,
                                "Write a trace as a C program that stands alone, with a bug report",
                                "clreplay export bug.cltrace -o bug\n"
                                "clreplay export app.cltrace --reference cpu --python -o bug",
                                {CommonOption::json});

}  // namespace
}  // namespace clr
