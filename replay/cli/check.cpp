// check and merge, which deliver the same report.

#include "replay/archive/check.hpp"

#include <cmath>
#include <filesystem>
#include <thread>

#include "replay/archive/formats.hpp"
#include "replay/cli/command_line.hpp"
#include "replay/cli/comparing.hpp"
#include "replay/cli/outputs.hpp"
#include "trace/text.hpp"

namespace clr {
namespace {

/// Each job loads a driver, and a CPU driver starts a thread for every core.
constexpr unsigned most_default_check_jobs = 8;
constexpr double most_check_jobs = 256;

struct CheckOutputs {
  std::string junit;
  std::string html;

  void declare(Options& options) {
    options.text("--junit", "FILE", junit, "Also write the results as JUnit XML");
    options.text("--html", "FILE", html, "Also write the results as one page");
  }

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

struct CheckArguments {
  std::vector<std::string> paths;
  CheckOptions options;
  std::optional<double> jobs;
  std::string shard;
  ComparingArguments comparing;
  CheckOutputs outputs;
};

/// In a folder, a damaged trace is a failure of the archive. Named on its own, it is input that cannot be read.
bool judged_no_named_file(const std::vector<std::string>& paths, const ArchiveReport& report) {
  const auto is_folder = [](const std::string& path) { return std::filesystem::is_directory(path); };
  const auto is_error = [](const EntryResult& result) { return result.verdict == error_verdict; };
  return std::ranges::none_of(paths, is_folder) && std::ranges::all_of(report.results, is_error);
}

int run_check(CheckArguments arguments, const Invocation& invocation) {
  std::vector<std::string>& paths = arguments.paths;
  paths.insert(paths.end(), invocation.after_dashes.begin(), invocation.after_dashes.end());
  if (paths.empty()) throw Error("check needs a trace, or a folder of them; see clreplay check --help");
  CheckOptions& options = arguments.options;
  options.tolerance = arguments.comparing.judge_options().compare.tolerance;
  options.types = arguments.comparing.types;
  options.timeout = arguments.comparing.timeout;
  if (!arguments.shard.empty()) options.shard = Shard::parse(arguments.shard);
  const double jobs =
      arguments.jobs.value_or(std::clamp(std::thread::hardware_concurrency(), 1U, most_default_check_jobs));
  if (jobs < 1 || jobs > most_check_jobs || jobs != std::floor(jobs))
    throw Error(formatted("--jobs must be a whole number from 1 to {}", most_check_jobs));
  options.jobs = static_cast<size_t>(jobs);

  Remarks warnings;
  const std::vector<ArchivedTrace> traces = list_archive(paths, warnings);
  std::vector<std::string> inputs;
  for (const ArchivedTrace& trace : traces) inputs.insert(inputs.end(), {trace.path, sidecar_path(trace.path)});
  require_writable_outputs(inputs, {arguments.outputs.junit, arguments.outputs.html});
  const ArchiveReport report = check_archive(traces, options, std::move(warnings));
  const int status = arguments.outputs.deliver(report, invocation);
  return arguments.shard.empty() && judged_no_named_file(paths, report) ? 2 : status;
}

void declare_check(Options& options, CheckArguments& arguments) {
  options.positionals("PATH", arguments.paths, "Traces, or folders to search for *.cltrace");
  options.texts("--device", "D", arguments.options.devices,
                "A device to check; give versions of a driver oldest first (default: each trace's own, or the CPU)");
  options.text("--reference", "D", arguments.options.reference,
               "Take the expected values from this device instead of from each trace");
  options.number("--jobs", "N", arguments.jobs,
                 formatted("Entries to run at once (default: one for each core, up to {})", most_default_check_jobs));
  options.text("--shard", "I/N", arguments.shard, "Check only part I of N, counting from 1");
  arguments.outputs.declare(options);
  arguments.comparing.declare(options);
}

struct MergeArguments {
  std::vector<std::string> files;
  CheckOutputs outputs;
};

int run_merge(MergeArguments arguments, const Invocation& invocation) {
  std::vector<std::string>& files = arguments.files;
  files.insert(files.end(), invocation.after_dashes.begin(), invocation.after_dashes.end());
  if (files.empty()) throw Error("merge needs the files that \"clreplay check --shard I/N --json\" printed");
  require_writable_outputs(files, {arguments.outputs.junit, arguments.outputs.html});
  std::vector<std::pair<std::string, ArchiveReport>> parts;
  for (const std::string& file : files) {
    const std::optional<std::string> text = read_whole_file(file);
    if (!text) throw Error(formatted("{} is not a file that can be read", file));
    parts.emplace_back(file, parse_archive_json(*text, file));
  }
  return arguments.outputs.deliver(merge_reports(parts), invocation);
}

void declare_merge(Options& options, MergeArguments& arguments) {
  options.positionals("FILE", arguments.files, "What \"clreplay check --shard I/N --json\" printed, for each shard");
  arguments.outputs.declare(options);
}

const CommandEntry check_entry(130, {"check", "Replay an archive of traces on each of several devices",
                                     "clreplay check archive --device gpu --device cpu --junit results.xml\n"
                                     "clreplay check archive --device old/vendor.icd --device new/vendor.icd\n"
                                     "clreplay check archive --device gpu --shard 2/8 --json > shard-2.json",
                                     with_arguments(declare_check, run_check)});

const CommandEntry merge_entry(140, {"merge",
                                     "Join the shards of a check into one report",
                                     "clreplay merge shard-*.json --junit results.xml --html results.html",
                                     with_arguments(declare_merge, run_merge),
                                     {CommonOption::no_sandbox}});

}  // namespace
}  // namespace clr
