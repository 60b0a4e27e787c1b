#include "replay/scrub/scrub.hpp"

#include <nlohmann/json.hpp>

#include "replay/cli/command_line.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/scrub/proof.hpp"
#include "replay/text/json.hpp"
#include "replay/text/suggestion.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct ScrubArguments {
  std::string trace;
  std::string output;
  std::string device;
  ScrubOptions options;
  bool no_check = false;
  std::optional<double> timeout;
};

struct ScrubReport {
  Scrubbed scrubbed;
  uint64_t size = 0;
  std::string device;
  std::optional<Proof> proof;
  Remarks warnings;
};

std::string proof_sentence(const ScrubReport& report) {
  if (!report.proof) return "It was not replayed, so nothing shows that its results are unchanged.";
  const Proof& proof = *report.proof;
  const std::string values =
      proof.readbacks > 0 ? formatted("gives the same bytes in {}", counted(proof.readbacks, "read-back"))
      : proof.errors > 0  ? formatted("gives the same {} of the compiler", counted(proof.errors, "error"))
                          : "has no read-back to compare";
  return formatted(
      "Replayed beside the original on {}, it {}{}.", report.device, values,
      proof.stop.empty() ? "" : formatted(", and {} as the original does; what follows is not proved", proof.stop));
}

std::string scrub_text(const ScrubReport& report, const std::string& output) {
  const Scrubbed& scrubbed = report.scrubbed;
  std::vector<std::string> removed;
  if (scrubbed.sources > 0) removed.push_back("the comments of " + counted(scrubbed.sources, "source"));
  if (scrubbed.masked_parts > 0) removed.push_back(counted(scrubbed.masked_parts, "name") + " of folders and files");
  if (scrubbed.logs > 0) removed.push_back(counted(scrubbed.logs, "driver log"));
  std::vector<std::vector<std::string>> rows{{"removed", removed.empty() ? "nothing" : joined(removed, ", ")}};
  if (!scrubbed.users.empty())
    rows.push_back({"hidden", one_line(some_of({scrubbed.users.begin(), scrubbed.users.end()}))});
  if (!scrubbed.names.empty())
    rows.push_back({"renamed", counted(scrubbed.names.size(), "identifier") + "; --json lists them"});
  rows.push_back({"kept", "the kernels' code, all data and arguments, and the names of the system and its devices"});
  return formatted("wrote {} ({})\n{}{}\n", output, byte_size(report.size), table(rows), proof_sentence(report));
}

std::string scrub_json(const ScrubReport& report, const std::string& output) {
  const Json result{{"output", output},
                    {"bytes", report.size},
                    {"proved", report.proof && report.proof->shows_anything()},
                    {"device", report.proof ? Json(report.device) : Json()},
                    {"readbacks", report.proof ? report.proof->readbacks : 0},
                    {"stop", report.proof && !report.proof->stop.empty() ? Json(report.proof->stop) : Json()},
                    {"hidden", report.scrubbed.users},
                    {"renamed", report.scrubbed.names},
                    {"remaining", report.scrubbed.remaining.all()},
                    {"warnings", report.warnings.all()}};
  return json_text(result);
}

int run_scrub(const ScrubArguments& arguments, const Invocation& invocation) {
  if (arguments.output.empty()) throw Error("scrub needs -o OUT, the trace to write");
  const double timeout = timeout_or_default(arguments.timeout);
  if (arguments.no_check && !arguments.device.empty())
    throw Error("--device is for the replay that --no-check leaves out");
  require_writable_outputs({arguments.trace}, {arguments.output});
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  PendingFile output(arguments.output);
  ScrubReport report{scrub(*trace, arguments.options, output.create())};
  report.warnings.add(trace->survey.warnings);
  const OpenTrace copy(output.draft_path());
  report.size = copy.file.size();
  if (!arguments.no_check) {
    Catalog catalog;
    const Configuration device{chosen_or_recorded(arguments.device, trace->survey, catalog, report.warnings)};
    report.device = device.label();
    report.proof = prove_same_results(*trace, copy, device, timeout, catalog, report.warnings);
  }
  find_remains(copy, report.scrubbed);
  for (const std::string& remains : report.scrubbed.remaining.all())
    report.warnings.add("the copy still holds " + remains);
  output.commit();
  print((invocation.json ? scrub_json : scrub_text)(report, arguments.output));
  print_warnings(report.warnings.all());
  return 0;
}

void declare_scrub(Options& options, ScrubArguments& arguments) {
  options.positional("TRACE", arguments.trace, "The trace to copy");
  options.text("-o,--output", "OUT", arguments.output, "The trace to write");
  options.flag("--rename", arguments.options.renames, "Also give identifiers, kernels and files meaningless names");
  options.texts("--hide", "WORD", arguments.options.hidden, "Also take this word out, as a user's name would be");
  options.texts("--keep", "NAME", arguments.options.kept, "Do not rename this identifier");
  options.flag("--keep-strings", arguments.options.keeps_strings,
               "Leave paths and names in the source's string literals");
  options.text("--device", "D", arguments.device,
               "The device that proves the results unchanged (default: the recorded one)");
  options.flag("--no-check", arguments.no_check, "Write the copy without replaying it");
  declare_timeout(options, arguments.timeout);
}

const CommandEntry scrub_entry(112, {"scrub", "Copy a trace without users' names, paths and comments",
                                     "clreplay scrub app.cltrace -o public.cltrace\n"
                                     "clreplay scrub app.cltrace -o public.cltrace --rename --hide acme",
                                     with_arguments(declare_scrub, run_scrub)});

}  // namespace
}  // namespace clr
