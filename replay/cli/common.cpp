#include "replay/cli/common.hpp"

#include <cmath>
#include <filesystem>
#include <thread>

#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/sandbox/settings.hpp"
#include "replay/text/terminal.hpp"
#include "trace/build_options.hpp"
#include "trace/descriptions.hpp"
#include "trace/text.hpp"

namespace clr {

/// Each job keeps one or more drivers loaded, and a CPU driver starts a thread for every core.
constexpr unsigned most_default_jobs = 8;
constexpr double most_jobs = 256;

Options::Text html_option(Options& options) {
  return options.text("--html", "FILE",
                      "Also write the report as one page, with the source and pictures of the values");
}

Options::Number timeout_option(Options& options) {
  return options.number("--timeout", "SECONDS",
                        formatted("Call one command hung after this long (default {})", default_timeout));
}

double seconds_of(std::string_view option, std::optional<double> given, double usual) {
  if (given == 0) throw Error(formatted("{} must be more than 0 seconds", option));
  return given.value_or(usual);
}

Options::Number jobs_option(Options& options, const char* what) {
  return options.number("--jobs", "N",
                        formatted("{} at once (default: one for each core, up to {})", what, most_default_jobs));
}

size_t jobs_or_default(std::optional<double> given) {
  const double jobs = given.value_or(std::clamp(std::thread::hardware_concurrency(), 1U, most_default_jobs));
  if (jobs < 1 || jobs > most_jobs || jobs != std::floor(jobs))
    throw Error(formatted("--jobs must be a whole number from 1 to {}", most_jobs));
  return static_cast<size_t>(jobs);
}

JudgeOptions ComparingArguments::judge_options() const {
  if (exact && (ulp || relative || absolute)) throw Error("--exact cannot be combined with --ulp, --rel or --abs");
  JudgeOptions options{{{exact, ulp, relative, absolute}, {}}, timeout_or_default(timeout)};
  for (const std::string& type : types) options.compare.types.push_back(TypeOverride::parse(type));
  return options;
}

std::string anchored(const std::vector<std::string>& flags) {
  std::vector<BuildOption> options = parse_build_options(joined(flags, " "));
  for (BuildOption& option : options) {
    if (option.flag == "-I" && !option.value.empty() && !unquoted(option.value).starts_with('/'))
      option.value = (std::filesystem::current_path() / "").string() + option.value;
    if (option.flag == "-I" || option.flag == "-include") open_to_sandbox(unquoted(option.value));
  }
  return options_text(options);
}

std::unique_ptr<OpenTrace> open_verified(const std::string& path) {
  auto trace = std::make_unique<OpenTrace>(path);
  trace->file.verify();
  return trace;
}

Target chosen_or_recorded(const std::string& name, const Survey& survey, Catalog& catalog, Remarks& remarks) {
  if (!name.empty()) return catalog.choose(name);
  const Device* wanted = survey.suspected_device();
  if (wanted == nullptr) return catalog.choose("cpu");
  if (const auto recorded = catalog.find_recorded(*wanted)) return *recorded;
  remarks.add(formatted("the {} device, {}, is not here, so the CPU is used",
                        survey.facts.fault_summary ? "suspected" : "recorded", device_label(*wanted)));
  return catalog.choose("cpu");
}

int deliver(const Report& report, const Invocation& invocation) {
  print(invocation.json ? report_json(report) : report_text(report));
  print_warnings(report.warnings.all());
  return exit_status(report.verdict);
}

void require_writable_outputs(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs) {
  std::set<std::filesystem::path> taken;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    for (const std::string& input : inputs) refuse_to_overwrite(input, output);
    const PendingFile writable(output);
    if (!taken.insert(std::filesystem::weakly_canonical(std::filesystem::absolute(output))).second)
      throw Error(formatted("{} is named for two outputs; give each its own file", output));
  }
}

void write_output(const std::string& path, const std::string& content) {
  PendingFile output(path);
  output.create().write_at(0, bytes_of(content));
  output.commit();
}

}  // namespace clr
