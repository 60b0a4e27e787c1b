#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/rewrite/copy.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct RepackArguments : Options {
  Text trace = positional("TRACE", "The trace to copy, which may be interrupted or cut short");
  Text output = text("-o,--output", "OUT", "The trace to write");
  Flag quick = flag("--quick", "Compress only as the recorder does");
};

int repack(const RepackArguments& arguments, const Invocation& invocation) {
  if (arguments.output.empty()) throw Error("repack needs -o OUT, the trace to write");
  require_writable_outputs({arguments.trace}, {arguments.output});
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  PendingFile output(arguments.output);
  Writer writer(output.create(), arguments.quick ? Effort::usual : Effort::utmost);
  copy_trace(*trace, trace->survey.facts, writer);
  const uint64_t size = TraceFile(output.draft_path()).size();
  output.commit();

  std::vector<std::string> warnings = trace->survey.warnings;
  for (std::string& warning : warnings) warning = json_string(warning);
  print(invocation.json
            ? formatted(R"({{"output": {}, "bytes": {}, "original_bytes": {}, "complete": {}, "warnings": [{}]}})",
                        json_string(arguments.output), size, trace->file.size(),
                        trace->file.ending() == Ending::complete, joined(warnings, ", ")) +
                  "\n"
            : formatted("wrote {} ({}, from {}): {}\n", arguments.output, byte_size(size),
                        byte_size(trace->file.size()), work_text(trace->survey)));
  print_warnings(trace->survey.warnings);
  return 0;
}

const CommandEntry repack_entry(114, "repack", repack, "Copy a trace as a whole file, as small as it can be",
                                "clreplay repack app.cltrace -o attachment.cltrace");

}  // namespace
}  // namespace clr
