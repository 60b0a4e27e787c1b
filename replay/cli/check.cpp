// check and merge, which deliver the same report.

#include "replay/archive/check.hpp"

#include <filesystem>

#include "replay/archive/formats.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "replay/text/users_text.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

struct CheckOutputs : Options {
  explicit CheckOutputs(const Options& options) : Options(options) {}

  Text junit = text("--junit", "FILE", "Also write the results as JUnit XML");
  Text html = text("--html", "FILE", "Also write the results as one page");

  int deliver(const ArchiveReport& report, const Invocation& invocation) const {
    if (!junit.empty()) write_output(junit, archive_junit(report));
    if (!html.empty()) write_output(html, archive_page(report));
    if (invocation.json) {
      print(archive_json(report));
    } else {
      print_archive_report(report);
    }
    print_warnings(report.warnings);
    if (invocation.json && !report.missing_shards.empty()) print_to_stderr("clreplay: " + report.sentence() + "\n");
    return report.exit_status();
  }
};

struct CheckArguments : Options {
  Texts paths = positionals("PATH", "Traces, or folders to search for *.cltrace");
  Texts devices =
      texts("--device", "D",
            "A device to check; give versions of a driver oldest first (default: each trace's own, or the CPU)");
  Text reference = text("--reference", "D", "Take the expected values from this device instead of from each trace");
  Texts flags = texts("--flags", "F", "Add build options on every --device");
  Number jobs = jobs_option(*this, "Entries to run");
  Text shard = text("--shard", "I/N", "Check only part I of N, counting from 1");
  CheckOutputs outputs{*this};
  ComparingArguments comparing{*this};
};

/// In a folder, a damaged trace is a failure of the archive. Named on its own, it is input that cannot be read.
bool judged_no_named_file(const std::vector<std::string>& paths, const ArchiveReport& report) {
  const auto is_folder = [](const std::string& path) { return std::filesystem::is_directory(path); };
  const auto is_error = [](const EntryResult& result) { return result.verdict == error_verdict; };
  return std::ranges::none_of(paths, is_folder) && std::ranges::all_of(report.results, is_error);
}

int run_check(const CheckArguments& arguments, const Invocation& invocation) {
  const std::vector<std::string> paths = invocation.with_rest(arguments.paths);
  if (paths.empty()) throw Error("check needs a trace, or a folder of them; see clreplay check --help");
  const ComparingArguments& comparing = arguments.comparing;
  const Tolerance tolerance = comparing.judge_options().compare.tolerance;
  CheckOptions options{arguments.devices, arguments.reference, tolerance, comparing.types, comparing.timeout};
  if (!arguments.shard.empty()) options.shard = Shard::parse(arguments.shard);
  options.flags = joined(arguments.flags, " ");
  options.jobs = jobs_or_default(arguments.jobs);

  Remarks warnings;
  const std::vector<ArchivedTrace> traces = list_archive(paths, warnings);
  std::vector<std::string> inputs;
  for (const ArchivedTrace& trace : traces) inputs.insert(inputs.end(), {trace.path, sidecar_path(trace.path)});
  require_writable_outputs(inputs, {arguments.outputs.junit, arguments.outputs.html});
  const ArchiveReport report = check_archive(traces, options, std::move(warnings));
  const int status = arguments.outputs.deliver(report, invocation);
  return arguments.shard.empty() && judged_no_named_file(paths, report) ? 2 : status;
}

struct MergeArguments : Options {
  Texts files = positionals("FILE", "What \"clreplay check --shard I/N --json\" printed, for each shard");
  CheckOutputs outputs{*this};
};

int run_merge(const MergeArguments& arguments, const Invocation& invocation) {
  const std::vector<std::string> files = invocation.with_rest(arguments.files);
  if (files.empty()) throw Error("merge needs the files that \"clreplay check --shard I/N --json\" printed");
  require_writable_outputs(files, {arguments.outputs.junit, arguments.outputs.html});
  std::vector<std::pair<std::string, ArchiveReport>> parts;
  for (const std::string& file : files) {
    const std::optional<std::string> text = read_whole_file(file);
    if (!text) throw Error(formatted("{} is not a file that can be read", file));
    parts.emplace_back(file, parse_archive_json(users_text(*text, file), file));
  }
  return arguments.outputs.deliver(merge_reports(parts), invocation);
}

const CommandEntry check_entry(130, "check", run_check, "Replay an archive of traces on each of several devices",
                               "clreplay check archive --device gpu --device cpu --junit results.xml\n"
                               "clreplay check archive --device old/vendor.icd --device new/vendor.icd\n"
                               "clreplay check archive --device gpu --shard 2/8 --json > shard-2.json");

const CommandEntry merge_entry(140, "merge", run_merge, "Join the shards of a check into one report",
                               "clreplay merge shard-*.json --junit results.xml --html results.html",
                               {CommonOption::no_sandbox});

}  // namespace
}  // namespace clr
