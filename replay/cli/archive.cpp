#include <filesystem>

#include "replay/archive/admit.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/os/output_folder.hpp"
#include "replay/report/json_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct ArchiveArguments : Options {
  Text trace = positional("TRACE", "The trace to keep");
  Text output = text("-o,--output", "OUT", "The archive's folder, or a new .cltrace file in it");
  Text reference = text("--reference", "D", "The device whose values are right; a reduced trace needs none");
  Text device = text("--device", "D", "The device that goes wrong (default: the recorded one)");
  Text description = text("--description", "TEXT", "What the trace guards against");
  ComparingArguments comparing{*this};
};

/// A name without the extension is a folder, since a check would not find such a file.
std::string archived_path(const ArchiveArguments& arguments) {
  if (arguments.output.empty()) throw Error("archive needs -o OUT: the archive's folder, or a .cltrace file in it");
  std::filesystem::path path = arguments.output;
  if (lower_case(path.extension().string()) != ".cltrace")
    path /= std::filesystem::path(arguments.trace).filename().replace_extension(".cltrace");
  for (const std::string& file : {path.generic_string(), sidecar_path(path.generic_string())}) {
    std::error_code absent;
    if (std::filesystem::exists(std::filesystem::symlink_status(file, absent)))
      throw Error(formatted("{} exists, and an archive's entries are never replaced; choose another name", file));
  }
  return path.generic_string();
}

std::string admission_text(const Admission& admission, const std::string& path) {
  std::string text =
      formatted("wrote {} and {}, with the values of {}\n", path, sidecar_path(path), admission.values_from);
  if (const auto& known = admission.known_failure) {
    text += formatted("It is listed as a known failure{} on {}. On any other driver or version, a check has to pass.\n",
                      known->verdict.empty() ? "" : " (" + known->verdict + ")", admission.suspect);
  } else if (!admission.suspect.empty()) {
    text += formatted("No fault shows on {}, so no known failure is listed.\n", admission.suspect);
  }
  return text;
}

std::string admission_json(const Admission& admission, const std::string& path) {
  std::vector<std::string> warnings = admission.warnings.all();
  for (std::string& warning : warnings) warning = json_string(warning);
  return formatted(
             R"({{"trace": {}, "sidecar": {}, "reference": {}, "suspect": {}, "known_failure": {}, "warnings": [{}]}})",
             json_string(path), json_string(sidecar_path(path)), json_string(admission.values_from),
             json_string(admission.suspect), admission.known_failure.has_value(), joined(warnings, ", ")) +
         "\n";
}

int run_archive(const ArchiveArguments& arguments, const Invocation& invocation) {
  const ComparingArguments& comparing = arguments.comparing;
  AdmitOptions options{arguments.reference, arguments.device, comparing.judge_options()};
  const std::string path = archived_path(arguments);
  const std::unique_ptr<OpenTrace> trace = open_verified(arguments.trace);
  inherit_comparing(options.judge, *trace);
  // It removes the folders that it has made, unless the entry gets written.
  const std::string parent = std::filesystem::path(path).parent_path().string();
  OutputFolder folder(parent.empty() ? "." : parent, OutputFolder::Existing::replace);
  PendingFile output(path);
  const Admission admission = admit_trace(*trace, options, output.create());

  Sidecar sidecar{printable(arguments.description), options.judge.compare.tolerance, comparing.types,
                  comparing.timeout};
  if (admission.known_failure) sidecar.known_failures.push_back(*admission.known_failure);
  write_output(sidecar_path(path), sidecar_text(sidecar));
  output.commit();
  folder.commit();
  print((invocation.json ? admission_json : admission_text)(admission, path));
  print_warnings(admission.warnings.all());
  return 0;
}

const CommandEntry archive_entry(120, "archive", run_archive, "Add a trace to an archive, with a reference's values",
                                 "clreplay archive bug.cltrace --reference cpu -o archive\n"
                                 "clreplay archive reduced.cltrace -o archive/lost-store.cltrace --description "
                                 "'A store in a loop is dropped'");

}  // namespace
}  // namespace clr
