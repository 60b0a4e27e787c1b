#include "replay/cli/comparing.hpp"

#include <cmath>
#include <future>
#include <thread>

#include "replay/report/json_report.hpp"
#include "replay/report/text_report.hpp"
#include "replay/text/terminal.hpp"
#include "trace/text.hpp"

namespace clr {

/// Each job keeps one or more drivers loaded, and a CPU driver starts a thread for every core.
constexpr unsigned most_default_jobs = 8;
constexpr double most_jobs = 256;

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

Options::Texts shape_option(Options& options) {
  return options.texts(
      "--shape", "[WHAT=]WxH[xC][@PITCH]",
      "A buffer is a picture of this width, height, channels and pitch in bytes; WHAT is as for --type");
}

ShapeOptions shapes_given(const std::vector<std::string>& texts) {
  ShapeOptions shapes;
  for (const std::string& text : texts) shapes.overrides.push_back(ShapeOverride::parse(text));
  return shapes;
}

JudgeOptions ComparingArguments::judge_options() const {
  if (exact && (ulp || relative || absolute)) throw Error("--exact cannot be combined with --ulp, --rel or --abs");
  if (exact && (integer || outliers)) throw Error("--exact cannot be combined with --int-abs or --outliers");
  if (outliers >= 1.0) throw Error("--outliers is a fraction below 1, such as 0.001 for one value in a thousand");
  JudgeOptions options{{{exact, ulp, relative, absolute, integer, outliers}, {}}, timeout_or_default(timeout)};
  for (const std::string& type : types) options.compare.types.push_back(TypeOverride::parse(type));
  return options;
}

std::unique_ptr<OpenTrace> open_verified(const std::string& path) {
  auto trace = std::make_unique<OpenTrace>(path);
  trace->file.verify();
  return trace;
}

std::unique_ptr<OpenTrace> open_for_one_pass(const std::string& path) {
  auto trace = std::make_unique<OpenTrace>(path);
  if (trace->file.size() <= largest_always_verified) trace->file.verify();
  return trace;
}

std::unique_ptr<OpenTrace> open_while_finding_device(const std::string& path, Catalog& catalog) {
  constexpr CommandNumber commands_worth_a_thread = 20'000;
  const TraceFile file(path);
  if (file.blocks().empty() || file.blocks().back().first_command < commands_worth_a_thread)
    return open_for_one_pass(path);
  auto opened = std::async(open_for_one_pass, path);
  StepReader reader(file);
  if (Step step; reader.next(step) && !reader.facts().devices.empty()) catalog.find_recorded(reader.facts().devices[0]);
  return opened.get();
}

int deliver(const Report& report, const Invocation& invocation) {
  print(invocation.json ? report_json(report) : report_text(report));
  print_warnings(report.warnings.all());
  return exit_status(report.verdict);
}

}  // namespace clr
