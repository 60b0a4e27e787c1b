#include "replay/scrub/scrub.hpp"

#include <nlohmann/json.hpp>

#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/scrub/proof.hpp"
#include "replay/text/json.hpp"
#include "replay/text/suggestion.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct ScrubArguments : Options {
  Text trace = positional("TRACE", "The trace to copy");
  Text output = text("-o,--output", "OUT", "The trace to write");
  Flag renames = flag("--rename", "Also give identifiers, kernels and files meaningless names");
  Texts hidden = texts("--hide", "WORD", "Also take this word out, as a user's name would be");
  Texts kept = texts("--keep", "NAME", "Do not rename this identifier");
  Flag keeps_strings = flag("--keep-strings", "Leave paths and names in the source's string literals");
  Text device = text("--device", "D", "The device that proves the results unchanged (default: the recorded one)");
  Flag no_check = flag("--no-check", "Write the copy without replaying it");
  Number timeout = timeout_option(*this);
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
  return json_text({{"output", output},
                    {"bytes", report.size},
                    {"proved", report.proof && report.proof->shows_anything()},
                    {"device", report.proof ? Json(report.device) : Json()},
                    {"readbacks", report.proof ? report.proof->readbacks : 0},
                    {"stop", report.proof && !report.proof->stop.empty() ? Json(report.proof->stop) : Json()},
                    {"hidden", report.scrubbed.users},
                    {"renamed", report.scrubbed.names},
                    {"remaining", report.scrubbed.remaining.all()},
                    {"warnings", report.warnings.all()}});
}

int run_scrub(const ScrubArguments& arguments, const Invocation& invocation) {
  if (arguments.output.empty()) throw Error("scrub needs -o OUT, the trace to write");
  const double timeout = timeout_or_default(arguments.timeout);
  if (arguments.no_check && !arguments.device.empty())
    throw Error("--device is for the replay that --no-check leaves out");
  require_writable_outputs({arguments.trace}, {arguments.output});
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  PendingFile output(arguments.output);
  const ScrubOptions options{arguments.renames, arguments.keeps_strings, arguments.hidden, arguments.kept};
  ScrubReport report{scrub(*trace, options, output.create())};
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

const CommandEntry scrub_entry(112, "scrub", run_scrub, "Copy a trace without users' names, paths and comments",
                               "clreplay scrub app.cltrace -o public.cltrace\n"
                               "clreplay scrub app.cltrace -o public.cltrace --rename --hide acme");

}  // namespace
}  // namespace clr
