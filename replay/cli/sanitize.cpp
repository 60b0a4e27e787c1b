#include "replay/sanitize/sanitize.hpp"

#include <filesystem>

#include "replay/cli/comparing.hpp"
#include "replay/cli/editing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/page/pages.hpp"
#include "replay/record/record.hpp"
#include "replay/report/sanitization_text.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct SanitizeArguments : Options {
  Texts subject = positionals("TRACE", "The trace to check; or, after \"--\", an application to record and then check");
  Text device = text("--device", "D", "Where the kernels run (default: the recorded device, or else the CPU)");
  Text checks =
      text("--checks", "CAUSE,...",
           "Any of out-of-bounds, race, barrier-divergence, uninitialized, undefined and host-sync (default: all)");
  Text launches = text("--launch", "N[-M]", "Check only these launches");
  Text kernel = text("--kernel", "NAME", "Check only this kernel");
  Text suppress = text("--suppress", "FILE", "Do not report the faults that this file lists");
  Text write_suppressions = text("--write-suppressions", "FILE", "Write such a file, which lists every finding");
  Text sarif = text("--sarif", "FILE", "Write the findings as SARIF, for tools that review code");
  Text html = html_option(*this);
  Text output = text("-o,--output", "FILE", "Keep the application's trace here");
  ExaminedEdits edits{*this};
  Number timeout = timeout_option(*this);
};

SanitizeOptions options_of(const SanitizeArguments& arguments) {
  SanitizeOptions options{.selection = {.kernel = arguments.kernel}};
  options.judge.timeout = timeout_or_default(arguments.timeout);
  if (!arguments.launches.empty()) options.selection.launches = NumberRange::parse("--launch", arguments.launches);
  if (!arguments.checks.empty()) options.checks.clear();
  for (const std::string& name : split(arguments.checks, ','))
    options.checks.insert(cause_named(trimmed(name), sanitized_causes, "sanitize"));
  if (options.checks.empty()) throw Error("--checks names no cause");
  return options;
}

/// A trace for each of its processes. What it prints must not get into JSON.
std::vector<std::string> record(const std::vector<std::string>& application, const std::string& file,
                                const Invocation& invocation, Remarks& remarks) {
  const Recorded recorded = record_application(application, {.file = file, .prefer_source = true},
                                               invocation.json ? ApplicationOutput::to_errors : ApplicationOutput::own);
  const std::string& name = application[0];
  if (recorded.traces.empty())
    throw Error(formatted("{} {}, and left no OpenCL work to check", name,
                          recorded.exit.succeeded() ? "has ended" : recorded.exit.text()));
  if (!recorded.exit.succeeded()) remarks.add(formatted("{} {}", name, recorded.exit.text()));
  return recorded.traces;
}

int run_sanitizer(const SanitizeArguments& arguments, const Invocation& invocation) {
  const bool records = !invocation.after_dashes.empty();
  if (arguments.subject.size() != (records ? 0 : 1))
    throw Error("name one trace, or an application after \"--\", as in: clreplay sanitize -- ./app");
  if (!records && !arguments.output.empty()) throw Error("-o is for the trace of an application that follows \"--\"");
  const SanitizeOptions options = options_of(arguments);
  require_writable_outputs(invocation.with_rest({records ? "" : arguments.subject[0], arguments.suppress}),
                           {arguments.write_suppressions, arguments.sarif, arguments.html, arguments.output});
  Suppressions suppressions(arguments.suppress);
  Catalog catalog;
  if (!arguments.device.empty()) catalog.choose(arguments.device);

  const ScratchFolder scratch;
  Remarks remarks;
  const std::string file = arguments.output.empty() ? scratch.file("application.cltrace") : arguments.output;
  Sanitization result;
  std::optional<EditedTrace> shown;
  for (const std::string& path :
       records ? record(invocation.after_dashes, file, invocation, remarks) : arguments.subject) {
    EditedTrace versions = arguments.edits.applied_to(open_verified(path), remarks);
    const Target device = chosen_or_recorded(arguments.device, versions.edited().survey, catalog, remarks);
    const bool had_fault = result.diagnosis.has_fault();
    result.add(sanitize(versions.edited(), device, catalog, options, suppressions));
    if (!had_fault) shown.emplace(std::move(versions));
  }
  if (result.diagnosis.launches == 0 && !options.selection.is_all()) options.selection.refuse();
  if (result.diagnosis.launches == 0) throw Error("no kernel was launched, so there is nothing to check");
  result.diagnosis.warnings.add(remarks.all());
  if (arguments.checks.empty() && arguments.kernel.empty() && arguments.launches.empty())
    result.diagnosis.warnings.add(suppressions.unused());

  if (!arguments.write_suppressions.empty()) write_output(arguments.write_suppressions, suppressions_text(result));
  if (!arguments.sarif.empty()) write_output(arguments.sarif, sanitization_sarif(result));
  if (!arguments.html.empty()) write_output(arguments.html, sanitization_page(result, shown->edited()));
  print(invocation.json ? sanitization_json(result) : sanitization_text(result));
  print_warnings(sanitization_warnings(result).all());
  return result.diagnosis.exit_status();
}

const CommandEntry sanitize_entry(35, "sanitize", run_sanitizer,
                                  "Check every work-item for overruns, races and undefined values, on the device",
                                  "clreplay sanitize -- ./app --size 4096\n"
                                  "clreplay sanitize app.cltrace --device gpu --checks race --suppress known.txt");

}  // namespace
}  // namespace clr
